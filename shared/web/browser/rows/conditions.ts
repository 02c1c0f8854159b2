/** Writes the `where` conditions that lead from a figure to its rows. */

/** A name or a value is quoted unless it is plain, so that no text can read as an operator. */
const quoted = (text: string): string => (/^[\w*][\w./-]*$/.test(text) ? text : JSON.stringify(text));

export function condition(
  name: string,
  operator: "=" | "!=" | "<" | "<=" | ">" | ">=",
  value: string | number,
): string {
  return quoted(name) + operator + (typeof value === "number" ? value : quoted(value));
}

/** The rows that the summary counts in this slice. */
export const inSlice = (column: string, value: string): string => `slice:${condition(column, "=", value)}`;

/** `*` stands for any metric. */
export const withStatus = (metric: string, status: "scored" | "failed" | "not_applicable"): string =>
  condition(`${metric}/status`, "=", status);

export const withFailure = (metric: string, code: string): string =>
  condition(`${metric}/failure`, "=", code);
