/** Finds a `\boxed{}` answer, and removes the LaTeX that changes only how an answer looks. */

const BOX = /\\(?:boxed|fbox)\b\s*/g;

/** The content of the last box. Undefined if there is none, or if it is empty or cut off. */
export function lastBox(text: string): string | undefined {
  const opening = text.matchAll(BOX).reduce<RegExpExecArray | undefined>((_, match) => match, undefined);
  if (!opening) return undefined;
  const start = opening.index + opening[0].length;
  if (text[start] !== "{") return /^[^\s$]+/.exec(text.slice(start))?.[0];
  for (let at = start, depth = 0; at < text.length; at++) {
    if (text[at] === "\\") at++;
    else if (text[at] === "{") depth++;
    else if (text[at] === "}" && --depth === 0) return text.slice(start + 1, at).trim() || undefined;
  }
  return undefined;
}

/** Drops math delimiters, sizes, spacing and fonts. The content of `\text{}` stays, between spaces. */
export function withoutStyle(latex: string): string {
  return latex
    .replace(/\\\\|\\[()[\]!]|\\?\$|\\(?:left|right|displaystyle)(?![a-z])/g, (mark) =>
      mark === "\\\\" ? mark : "",
    )
    .replace(/(?<!\\)\\(?:[,;: ]|q?quad)|~/g, " ")
    .replace(/\\[dtc]frac/g, "\\frac")
    .replace(
      /\\(?:text(?:bf|it|rm|normal)?|math(?:bf|rm|it)|mbox)\s*\{((?:[^{}]|(?<=\^)\{-?\d\})*)\}/g,
      " $1 ",
    )
    .replace(/\s+/g, " ")
    .trim();
}

/** LaTeX's thousands marks. A bare comma is none, since `(1,250)` is a pair. */
const THOUSANDS = /(?<=\d)(?:\{,\}|,\\! ?)(?=\d{3}(?!\d))/g;
/** A closing degree or percent sign, which a problem's question usually implies. */
const SIGN = /(?<=[\d}])(?:\^\\circ|\^\{\\circ\}|°|\\?%)$/;

/** One spelling of an answer, so that `\dfrac{a + 1}{2}` equals `\frac{a+1}{2}`, and `48^\circ` equals `48`. */
export function tidyLatex(latex: string): string {
  return withoutStyle(latex.replace(THOUSANDS, ""))
    .replace(/(?<![\p{L}\p{N}]) | (?![\p{L}\p{N}])/gu, "")
    .replace(SIGN, "");
}
