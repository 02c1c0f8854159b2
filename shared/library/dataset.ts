/** Turns each form of the library's `dataset` argument into files that a run can read. */
import { fileURLToPath } from "node:url";
import { failureLine } from "../dataset/jsonl/lines.ts";
import type { Backend } from "../ports/backend.ts";
import type { ObjectInfo } from "../ports/bucket.ts";
import { localDataset, withTempFile } from "../service/local-files.ts";
import { messageOf, Refusal } from "../util/errors.ts";
import { type Cells, isObject, stringifyExact } from "../util/json.ts";

type Path = string | URL;
type Rows = Iterable<object> | AsyncIterable<object>;
type Columns = Record<string, ArrayLike<unknown>>;

/** Rows, an object of columns, a document whose list the option `rows` names, or files and folders. */
export type Dataset = Rows | Columns | Cells | Path | readonly Path[];

const CHUNK_LENGTH = 1 << 18;
const EXPECTED = "`dataset` must be rows, an object of columns, a path or a list of paths";

/** Iterators and streams that have been read. Reading one again would silently give fewer rows. */
const spent = new WeakSet<object>();

/** Calls `use` with the dataset's files. Rows in memory become a temporary file, and come with a name to show. */
export async function withSources<T>(
  backend: Backend,
  dataset: Dataset,
  { signal, rows }: { signal: AbortSignal | undefined; rows: string | undefined },
  use: (sources: ObjectInfo[], names?: string[]) => Promise<T>,
): Promise<T> {
  const paths: unknown[] = Array.isArray(dataset) ? dataset : [dataset];
  if (paths.length > 0 && paths.every(isPath)) {
    return use((await Promise.all(paths.map((path) => localDataset(backend, localPath(path))))).flat());
  }
  const jsonl = jsonlOf(rowsOf(dataset, rows !== undefined), signal);
  return withTempFile(backend, "rows.jsonl", jsonl, (file) => use([file], ["rows in memory"]));
}

function isPath(value: unknown): value is Path {
  return typeof value === "string" || value instanceof URL;
}

function localPath(path: Path): string {
  const scheme = /^(\w+):\/\//.exec(String(path))?.[1];
  if (scheme === undefined) return String(path);
  if (scheme === "file") return fileURLToPath(path);
  throw new Refusal(
    "usage",
    `the library reads only this machine's files; download the ${scheme}:// dataset`,
  );
}

function rowsOf(dataset: unknown, isDocument: boolean): Rows {
  if (typeof dataset !== "object" || dataset === null) throw new Refusal("usage", EXPECTED);
  if (dataset instanceof Promise) throw new Refusal("usage", `${EXPECTED}; await it first`);
  if (!(Symbol.iterator in dataset || Symbol.asyncIterator in dataset)) {
    return isDocument ? [dataset] : transpose(dataset as Columns);
  }
  if (spent.has(dataset)) {
    throw new Refusal("usage", "an iterator or a stream can be evaluated only once; pass an array or a file");
  }
  if ("next" in dataset || "pipe" in dataset || dataset instanceof ReadableStream) spent.add(dataset);
  return dataset as Rows;
}

function* transpose(dataset: Columns): Generator<object> {
  const columns = Object.entries(dataset);
  const rows = columns[0]?.[1]?.length ?? 0;
  for (const [name, cells] of columns) {
    if (!Array.isArray(cells) && !ArrayBuffer.isView(cells)) {
      throw new Refusal("usage", `${EXPECTED}, and the column ${name} is not a list`);
    }
    if (cells.length !== rows) {
      throw new Refusal(
        "usage",
        `the column ${name} has ${cells.length} values, and ${columns[0]![0]} has ${rows}`,
      );
    }
  }
  for (let row = 0; row < rows; row++)
    yield Object.fromEntries(columns.map(([name, cells]) => [name, cells[row]]));
}

/** The rows as JSONL. NaN is written as null, and so counts as a missing value. */
async function* jsonlOf(rows: Rows, signal: AbortSignal | undefined): AsyncGenerator<string> {
  // Writing bigints takes a replacer, which is three times slower; it is used from the first row that needs it.
  let stringify: (row: unknown) => string = JSON.stringify;
  const lineOf = (row: unknown): string => {
    try {
      const line = stringify(isObject(row) ? row : null);
      // `JSON.stringify` writes a map or a set as an empty object.
      return stringify !== stringifyExact && line.includes("{}") ? stringifyExact(row) : line;
    } catch (error) {
      if (stringify === stringifyExact)
        return failureLine("unreadable_line", messageOf(error).slice(0, 200), "");
      stringify = stringifyExact;
      return lineOf(row);
    }
  };

  let chunk = "";
  for await (const row of rows) {
    signal?.throwIfAborted();
    chunk += `${lineOf(row)}\n`;
    if (chunk.length < CHUNK_LENGTH) continue;
    yield chunk;
    chunk = "";
  }
  yield chunk;
}
