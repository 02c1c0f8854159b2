/** Normalizes labels, phrases and column names for comparison. */

/** Applies Unicode normal form C, so that `é` is the same in one code point or two, and optionally folds case. */
export function foldText(text: string, ignoreCase: boolean): string {
  if (!/[\x80-\uffff]/.test(text)) return ignoreCase ? text.toLowerCase() : text;
  // Upper-casing first equates ß with ss. Lower-casing has a separate sigma for the end of a word, so undo that.
  return (ignoreCase ? text.toUpperCase().toLowerCase().replaceAll("ς", "σ") : text).normalize();
}
