/** Words the spec lines that would give a dataset the columns that it seems to lack. */
import { rowsLine, survey } from "../dataset/formats/json-lists.ts";
import { atPath, columnsLine } from "../dataset/rows/path.ts";
import { Row } from "../dataset/rows/row.ts";
import { answerPaths, conversationPaths, likelyPaths } from "../spec/likely-columns.ts";
import type { Spec } from "../spec/spec.ts";
import { type Cells, isObject } from "../util/json.ts";
import { didYouMean } from "../util/validate.ts";

const SAMPLED_ROWS = 20;
const PLACEHOLDER = "YOURS";

/** By our column, the paths that may hold it. */
type Guesses = Map<string, string[]>;

/** The end of a refusal: what to write in the spec so that the rows have the `missing` columns. */
export function adviceFor(missing: string[], rows: Row[], spec: Spec): string {
  const { columns = {} } = spec;
  const sample = rows.slice(0, SAMPLED_ROWS);
  const nested = nestedRowsAdvice(missing, sample, spec);
  if (nested) return nested;

  const [first = ""] = missing;
  const reversed = namesIn(rows).find((name) => columns[name] === first);
  if (reversed) return `\`columns\` is the wrong way round: write ${columnsLine([[first, reversed]])}`;
  if (Object.hasOwn(columns, first))
    return `it is mapped to "${columns[first]}"${mappingHint(first, sample, spec)}`;

  if (first === "predicted_trajectory" && spec.model !== undefined)
    return `${spec.model} runs no tools, so name your agent as a \`custom:\` or \`http:\` model, or name only metrics of the response`;

  const guesses = guess(missing, sample);
  const model = guesses.get("response")?.length === 0 ? ", or name a `model` to generate the response" : "";
  const isGuessed = [...guesses.values()].some((paths) => paths.length > 0);
  const isOpenLog = first === "response" && sample.some((row) => row.has("conversation"));
  const whole = isOpenLog
    ? "the logs do not end with an answer, so use a metric that reads them whole, such as task_success, or "
    : "";
  return `${whole}${isGuessed ? "if these are meant, write" : "map yours with"} ${mappingOf(guesses, spec)}${model}`;
}

/** What a mapping that matches no row may have meant, to follow a message. Empty if nothing is likely. */
export function mappingHint(column: string, rows: Row[], { columns = {} }: Spec): string {
  const path = columns[column]!;
  const [start = ""] = path.split(/[.[]/);
  const names = namesIn(rows);
  const near = names.includes(start) ? "" : didYouMean(start, names);
  const [likely] = pathsIn(rows, (cells) => likelyPaths(cells, column));
  return (
    near ||
    (likely && likely !== path ? `; if "${likely}" is meant, write ${columnsLine([[column, likely]])}` : "")
  );
}

/** Advice for a document that was too large to read as one row, from its first characters. */
export function largeDocumentAdvice(row: Row): string {
  const { unreadable_line: start } = JSON.parse(row.origin!.json) as { unreadable_line: string };
  if (!start.trimStart().startsWith("{")) return "";
  const [path = "PATH"] = listsIn(start);
  return `; if it is a document with a list of rows, write ${rowsLine(path)}`;
}

/** Advice if the rows are documents, and a list inside them holds the real rows. */
function nestedRowsAdvice(missing: string[], rows: Row[], spec: Spec): string | undefined {
  const [document] = rows;
  if (!document?.origin || document.has("response") || document.has("reference")) return undefined;
  const choices = listsIn(document.origin.json).map((path) => {
    const items = [atPath(document.cells, `${path}[*]`, JSON.parse)].flat().filter(isObject);
    const inner = items.slice(0, SAMPLED_ROWS).map((cells) => new Row(cells, 0, spec.columns));
    const lacking = missing.filter((column) => !inner.some((row) => row.has(column)));
    const guesses = guess(lacking, inner);
    return { path, guesses, found: foundIn(guesses) + missing.length - lacking.length };
  });
  const [best] = choices.toSorted((a, b) => b.found - a.found);
  const here = foundIn(guess(missing, rows));
  const isLoneDocument = rows.length === 1 && here === 0 && !document.has("prompt");
  if (!best || (best.found <= here && !isLoneDocument)) return undefined;
  const path = spec.rows === undefined ? best.path : `${spec.rows.replace(/\[\*\]$/, "")}[*].${best.path}`;
  const mapping = best.guesses.size > 0 ? ` and ${mappingOf(best.guesses, spec)}` : "";
  return `if the rows are in the list "${best.path}", write ${rowsLine(path)}${mapping}`;
}

function listsIn(json: string): string[] {
  return survey(Buffer.from(json).toString("latin1")).lists;
}

function guess(missing: string[], rows: Row[]): Guesses {
  const taken = (path: string): boolean =>
    ["prompt", "response", "reference"].some((column) =>
      rows.some((row) => row.has(column) && row.pathOf(column) === path),
    );
  const free = (find: (cells: Cells) => string[]): string[] =>
    pathsIn(rows, find).filter((path) => !taken(path));
  const guesses: Guesses = new Map(
    missing.map((column) => [column, free((cells) => likelyPaths(cells, column))]),
  );
  const open = (...columns: string[]): string[] =>
    columns.filter((column) => guesses.get(column)?.length === 0);

  const conversations = rows.some((row) => row.has("messages")) ? [] : free(conversationPaths);
  const spoken = conversations.length > 0 ? open("prompt", "response", "history") : [];
  for (const column of spoken) guesses.delete(column);
  if (spoken.length > 0) guesses.set("messages", conversations);

  const [answer, other] = open("response", "reference");
  if (answer && !other)
    guesses.set(
      answer,
      free((cells) => answerPaths(cells, answer)),
    );
  return guesses;
}

function foundIn(guesses: Guesses): number {
  return [...guesses.values()].filter((paths) => paths.length > 0).length;
}

/** The whole `columns` entry, with what the spec maps already, and then the second guesses. */
function mappingOf(guesses: Guesses, { columns }: Spec): string {
  const best = Object.fromEntries([...guesses].map(([column, [path = PLACEHOLDER]]) => [column, path]));
  const others = [...guesses]
    .filter(([, paths]) => paths.length > 1)
    .map(([column, paths]) => `${column} may also be ${quoted(paths.slice(1, 4)).join(" or ")}`);
  const line = columnsLine(Object.entries({ ...columns, ...best }));
  return others.length > 0 ? `${line} (${others.join("; ")})` : line;
}

export function pathsIn(rows: Row[], find: (cells: Cells) => string[]): string[] {
  return [...new Set(rows.slice(0, SAMPLED_ROWS).flatMap((row) => find(row.cells)))];
}

function namesIn(rows: Row[]): string[] {
  return [...new Set(rows.flatMap((row) => row.names))];
}

function quoted(names: string[]): string[] {
  return names.map((name) => JSON.stringify(name.slice(0, 60)));
}

/** The rows' own columns, for a message. */
export function columnNames(rows: Row[]): string {
  return quoted(namesIn(rows).slice(0, 20)).join(", ") || "no columns";
}
