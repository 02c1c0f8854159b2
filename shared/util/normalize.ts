/** The form in which labels, phrases and column names are compared: `é` is the same in one code point or two. */
export function foldText(text: string, ignoreCase: boolean): string {
  if (!/[\x80-\uffff]/.test(text)) return ignoreCase ? text.toLowerCase() : text;
  // Going through upper case equates ß with ss; lower-casing picks a sigma by its place in the word.
  return (ignoreCase ? text.toUpperCase().toLowerCase().replaceAll("ς", "σ") : text).normalize();
}
