/** Prompt templates, whose `{variables}` are filled from a row's columns. */
import { embedsMedia } from "../../messages/media.ts";
import { notText } from "../../messages/message.ts";
import { RowFailure } from "../../util/errors.ts";
import { columnAsText } from "./column-text.ts";
import type { Row } from "./row.ts";

/** `{name}` is a variable and `{name?}` an optional one. All other braces are plain text. */
const VARIABLE = /\{([_a-zA-Z]\w*)(\?)?\}/g;

export interface Variable {
  name: string;
  optional: boolean;
}

/** Each variable once, in the order of first use. */
export function variablesOf(template: string): Variable[] {
  const variables = new Map<string, Variable>();
  for (const [, name = "", mark] of template.matchAll(VARIABLE)) {
    variables.set(name, { name, optional: mark === "?" && variables.get(name)?.optional !== false });
  }
  return [...variables.values()];
}

/** Text in braces that is not a valid variable, such as `{my column}` or `{ response }`. */
function lookalikesOf(template: string): string[] {
  const names = new Set(variablesOf(template).map(({ name }) => name));
  return [...template.matchAll(/\{([^{}\n?]+)\??\}/g)]
    .map(([, text]) => text!.trim())
    .filter((text) => !names.has(text));
}

export function requiredVariablesOf(template: string): string[] {
  return variablesOf(template).flatMap(({ name, optional }) => (optional ? [] : [name]));
}

/** The values of all variables. Fails the row if braces name one of its columns but are not a valid variable. */
export function readTemplate(row: Row, template: string): Map<string, string> {
  if (embedsMedia(template)) throw notText("the template");
  const column = lookalikesOf(template).find((name) => row.has(name));
  if (column === undefined) return readVariables(row, variablesOf(template));
  throw new RowFailure(
    "bad_template",
    `the template cannot show the column "${column}": in braces, write only ASCII letters, digits and _, and map such a name to it under \`columns\``,
  );
}

/** The row's values for a template, as a model should read them. Optional ones count only if not blank. */
export function readVariables(row: Row, variables: readonly Variable[]): Map<string, string> {
  const values = new Map<string, string>();
  for (const { name, optional } of variables) {
    if (optional && !row.has(name)) continue;
    const text = columnAsText(row, name);
    if (!optional || text.trim() !== "") values.set(name, text);
  }
  return values;
}

/**
 * Fills in the values, which are never expanded themselves. A paragraph whose variables all lack a value is left
 * out, so that a missing optional variable takes its heading with it.
 */
export function fillTemplate(template: string, values: ReadonlyMap<string, string>): string {
  return template
    .split(/(?<=\n\r?\n)/)
    .filter((paragraph) => {
      const variables = variablesOf(paragraph);
      return variables.length === 0 || variables.some(({ name }) => values.has(name));
    })
    .join("")
    .replace(VARIABLE, (_, name: string) => values.get(name) ?? "");
}
