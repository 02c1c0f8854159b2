/** Exports a result as JSONL that BigQuery can load, with its schema. */
import type { StoredResult } from "../rows.ts";
import { MemberReader, textOf } from "./members.ts";

/** `LONG` is an integer that a float cannot hold. */
type Kind = "BOOLEAN" | "INTEGER" | "LONG" | "FLOAT" | "STRING";

interface Field {
  name: string;
  type: Exclude<Kind, "LONG">;
  /** The table's own name for it. */
  column: string;
}

const RUN_ID = "evalweir_run_id";
/** BigQuery allows 300 characters, and a repeated name needs room for its number. */
const MAX_NAME = 290;
const MAX_DESCRIPTION = 250;
/** A fast path for most scores. The general test gives the same answer. */
const PLAIN_FLOAT = /^0\.\d{1,17}$/;

/** The rows and their schema. Reads the table twice, since a column's type depends on all its values. */
export async function bigquery(result: StoredResult): Promise<[rows: AsyncIterable<string>, schema: string]> {
  const reader = new MemberReader(result);
  const fields = await fieldsOf(reader, Object.keys(result.summary.statistics));
  return [rowsText(reader, fields, result.summary.run.id), schemaText(fields)];
}

/** One field for each column, of the narrowest type that holds all its values digit for digit. */
async function fieldsOf(reader: MemberReader, metrics: string[]): Promise<Field[]> {
  const kinds: (Kind | undefined)[] = [];
  // The metrics' columns come first and have fixed types, so that all runs of one spec fit one table.
  for (const name of metrics) {
    kinds[reader.indexOf(`${name}/score`)] = "FLOAT";
    kinds[reader.indexOf(`${name}/status`)] = "STRING";
    kinds[reader.indexOf(`${name}/reason`)] = "STRING";
  }
  await reader.forEach((row) =>
    row.forEach((json, index) => {
      if (kinds[index] !== "STRING") kinds[index] = widen(kinds[index], kindOf(json!));
    }),
  );
  const taken = new Set([RUN_ID]);
  return reader.columns.map((column, index) => {
    const kind = kinds[index] ?? "STRING";
    return { name: freeName(column, taken), type: kind === "LONG" ? "INTEGER" : kind, column };
  });
}

function schemaText(fields: Field[]): string {
  const schema = [{ name: RUN_ID, type: "STRING", column: "The run's id" }, ...fields].map(
    ({ name, type, column }) => {
      const description = column.slice(0, MAX_DESCRIPTION).toWellFormed();
      return { name, type, mode: "NULLABLE", description };
    },
  );
  return `${JSON.stringify(schema, null, 2)}\n`;
}

async function* rowsText(reader: MemberReader, fields: Field[], runId: string): AsyncGenerator<string> {
  const opening = `{"${RUN_ID}":${JSON.stringify(runId)}`;
  const keys = fields.map(({ name }) => `,"${name}":`);
  for await (const rows of reader.rows()) {
    let text = "";
    for (const row of rows) {
      text += opening;
      row.forEach((json, index) => {
        if (json !== "null") text += keys[index] + valueText(json!, fields[index]!.type);
      });
      text += "}\n";
    }
    yield text;
  }
}

function valueText(json: string, type: Field["type"]): string {
  // BigQuery asks for integers beyond 2^53 as strings.
  if (type !== "STRING") return type === "INTEGER" && kindOf(json) === "LONG" ? `"${json}"` : json;
  // Only a \u escape can be half of a surrogate pair, which BigQuery rejects.
  return json.startsWith('"') && !json.includes("\\u") ? json : JSON.stringify(textOf(json));
}

function kindOf(json: string): Kind | undefined {
  if (json === "null") return undefined;
  if (json === "true" || json === "false") return "BOOLEAN";
  if (PLAIN_FLOAT.test(json)) return "FLOAT";
  if (/^-?\d+$/.test(json)) {
    if (Number.isSafeInteger(Number(json))) return "INTEGER";
    return json.length <= 20 && BigInt.asIntN(64, BigInt(json)) === BigInt(json) ? "LONG" : "STRING";
  }
  if (!/^[-\d]/.test(json) || !Number.isFinite(Number(json))) return "STRING";
  return json.replace(/^[-0.]+|e.*|\./gi, "").length <= 17 ? "FLOAT" : "STRING";
}

function widen(a: Kind | undefined, b: Kind | undefined): Kind | undefined {
  if (a === undefined || b === undefined || a === b) return a ?? b;
  const other = a === "INTEGER" ? b : b === "INTEGER" ? a : undefined;
  return other === "LONG" || other === "FLOAT" ? other : "STRING";
}

/** A valid, unused field name. BigQuery ignores case in names, and its reserved prefixes start with an underscore. */
function freeName(column: string, taken: Set<string>): string {
  const stem = column
    .replace(/\W/gu, "_")
    .replace(/^(?![a-z])/i, "c_")
    .slice(0, MAX_NAME);
  let name = stem;
  for (let number = 2; taken.has(name.toLowerCase()); number++) name = `${stem}_${number}`;
  taken.add(name.toLowerCase());
  return name;
}
