/** Evaluates arithmetic on constants, in LaTeX or plain text: `\frac{3}{8}`, `2\sqrt{3}`, `1.5 \times 10^{3}`. */

const TOKEN = /(?:\d+(?:\.\d+)?|\.\d+)(?:e[-+]?\d+)?|\\[a-z]+|\S/gi;
/** A whole number and a fraction side by side are a sum, as in `2\frac{1}{2}` and `2 1/2`. */
const MIXED_NUMBER = /(?<![\d.^])(\d+)(?:\s*\\frac\{(\d+)\}\{(\d+)\}|\s+(\d+)\/(\d+))/g;
const CLOSERS = new Map([
  ["(", ")"],
  ["{", "}"],
]);
/** What multiplies the factor before it with no sign between them. */
const IMPLICIT_FACTORS = new Set(["\\sqrt", "\\pi", "\\frac", "("]);

/** NaN if the text is anything else, such as a formula with a variable. The caller bounds its length. */
export function calculate(text: string): number {
  const tokens = text
    // LaTeX takes one digit as an argument, so `\frac12` is a half.
    .replace(/\\frac\s*(\d|\{\d+\})\s*(\d|\{\d+\})/g, (_, top: string, bottom: string) =>
      `\\frac{${top}}{${bottom}}`.replace(/([{}])\1/g, "$1"),
    )
    .replace(MIXED_NUMBER, "($1+$2$4/$3$5)")
    .match(TOKEN);
  return new Parser(tokens ?? []).whole();
}

/** A recursive descent parser. Any error becomes NaN, which the arithmetic carries to the result. */
class Parser {
  readonly #tokens: string[];
  #at = 0;

  constructor(tokens: string[]) {
    this.#tokens = tokens;
  }

  whole(): number {
    const value = this.#sum();
    return this.#at === this.#tokens.length ? value : NaN;
  }

  #sum(): number {
    let value = this.#product();
    for (;;) {
      if (this.#take("+")) value += this.#product();
      else if (this.#take("-")) value -= this.#product();
      else return value;
    }
  }

  #product(): number {
    let value = this.#power();
    for (;;) {
      if (this.#take("/")) value /= this.#power();
      else if (this.#take("*") || IMPLICIT_FACTORS.has(this.#tokens[this.#at]!)) value *= this.#power();
      else return value;
    }
  }

  #power(): number {
    if (this.#take("-")) return -this.#power();
    this.#take("+");
    const base = this.#atom();
    // NaN ** 0 is 1, which would make `x^0` a number.
    return this.#take("^") && !Number.isNaN(base) ? base ** this.#power() : base;
  }

  #atom(): number {
    const token = this.#tokens[this.#at++] ?? "";
    const closer = CLOSERS.get(token);
    if (closer) return this.#sumUntil(closer);
    if (token === "\\pi") return Math.PI;
    if (token === "\\frac") return this.#atom() / this.#atom();
    if (token !== "\\sqrt") return Number.parseFloat(token);
    const degree = this.#take("[") ? this.#sumUntil("]") : 2;
    return degree === 3 ? Math.cbrt(this.#atom()) : this.#atom() ** (1 / degree);
  }

  #sumUntil(closer: string): number {
    const value = this.#sum();
    return this.#take(closer) ? value : NaN;
  }

  #take(token: string): boolean {
    if (this.#tokens[this.#at] !== token) return false;
    this.#at++;
    return true;
  }
}
