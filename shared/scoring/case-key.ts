/** Says which case a row belongs to. A case is one input, and its rows are its trials. */
import { aliasesOf } from "../dataset/rows/aliases.ts";
import { cellText } from "../dataset/rows/cell-text.ts";
import type { Row } from "../dataset/rows/row.ts";
import { variablesOf } from "../dataset/rows/template.ts";
import type { Spec } from "../spec/spec.ts";
import { hashOf } from "../util/hash.ts";
import { remembered } from "../util/process-state.ts";

/** The column that numbers a case's trials. */
export const TRIAL = "trial";
/** The key of a row that nothing identifies. Each such row is a case of its own. */
export const NO_CASE_KEY = 0;

/** The columns that hold what a system was asked. */
export const QUESTIONS = ["prompt", "source", "history"];
/** A number with a fraction is taken for a measurement, such as a cost, and not for an input. */
export const MEASUREMENT = /^-?\d+\.\d+$/;
/** Logs, which hold both the question and the response. */
const LOG = /^(messages|contents|request)$/i;
/** What a system produces, and metrics' columns, with their slash. */
const OUTPUT =
  /^(baseline_)?((model_)?response|prediction|predicted_trajectory|latency_in_seconds|cost_usd|(in|out)put_tokens)$|\//i;

type Role = "id" | "question" | "log" | "input" | "output";

/** What the names of a row's cells tell. Looking up a column that a row lacks would be slower. */
interface Layout {
  names: readonly string[];
  hasId: boolean;
  hasQuestion: boolean;
  /** In order of name. */
  inputs: { name: string; role: Role }[];
}

/**
 * Returns the function that gives a row's case key: a 53-bit hash that does not depend on the row's place or its
 * file's format. It is of the `group_by` value, else of the `id`, else of all the inputs if they hold a question.
 * `outputs` are further columns that are no inputs.
 */
export function caseKeysFor(spec: Spec, outputs: string[] = []): (row: Row) => number {
  const roles = new Map<string, Role>(outputs.map((name) => [name, "output"]));
  const roleOf = (name: string): Role => roles.get(name) ?? remembered(roles, name, () => roleIn(spec, name));
  // Nearly every row has the columns of the one before.
  let layout = layoutOf([], roleOf);
  return (row) => {
    const group = spec.group_by === undefined ? "" : cellText(row, spec.group_by).trim().normalize();
    if (group !== "") return hashOf(["group", group]);
    if (!areSame(row.names, layout.names)) layout = layoutOf(row.names, roleOf);
    const id = layout.hasId ? cellText(row, "id") : "";
    if (id !== "") return hashOf(["id", id]);
    // A model may add columns that differ from trial to trial, but a row's trials stand together.
    if (spec.trials !== undefined && row.has(TRIAL))
      return hashOf(["row", String(Math.floor(row.index / spec.trials))]);
    return layout.hasQuestion || spec.model !== undefined ? keyOfInputs(row, layout) : NO_CASE_KEY;
  };
}

const CASE_COLUMNS = ["task_id", "case_id", "problem_id", "question_id"];

/**
 * The column that names the cases of a dataset that numbers its trials: with `trial`, it tells all these rows apart.
 * Trials that were counted as independent rows would give too narrow an interval.
 */
export function caseColumnOf(rows: Row[]): string | undefined {
  if (!rows.every((row) => row.has(TRIAL))) return undefined;
  return CASE_COLUMNS.find(
    (column) =>
      rows.every((row) => row.has(column)) &&
      new Set(rows.map((row) => hashOf([cellText(row, column), cellText(row, TRIAL)]))).size === rows.length,
  );
}

function layoutOf(names: readonly string[], roleOf: (name: string) => Role): Layout {
  const columns = names.toSorted().map((name) => ({ name, role: roleOf(name) }));
  return {
    names,
    hasId: columns.some(({ role }) => role === "id"),
    hasQuestion: columns.some(({ role }) => role === "question" || role === "log"),
    inputs: columns.filter(({ role }) => role !== "output" && role !== "id"),
  };
}

function areSame(a: readonly string[], b: readonly string[]): boolean {
  return a.length === b.length && a.every((name, i) => name === b[i]);
}

function keyOfInputs(row: Row, { names, inputs }: Layout): number {
  const texts: string[] = [];
  const response = names.includes("response") ? "response" : row.pathOf("response");
  for (const { name, role } of inputs) {
    if (name === response) continue;
    const text = role === "log" ? cellText(row, "history") + cellText(row, "prompt") : cellText(row, name);
    // A log that holds no prompt says nothing about what was asked.
    if (role === "log" && text === "") return NO_CASE_KEY;
    const isMeasured = role === "input" && name !== "reference" && MEASUREMENT.test(text);
    if (text !== "" && !isMeasured) texts.push(name, text);
  }
  return texts.length > 0 ? hashOf(texts) : NO_CASE_KEY;
}

function roleIn(spec: Spec, name: string): Role {
  const is = (column: string): boolean => holds(name, spec.columns?.[column] ?? column);
  if (is("id") || is("custom_id")) return "id";
  if (LOG.test(name) || is("messages")) return "log";
  const variables = variablesOf(spec.prompt_template ?? "").map((variable) => variable.name);
  if ([...QUESTIONS, ...aliasesOf("prompt"), ...variables].some(is)) return "question";
  return isOutputColumn(name, spec) ? "output" : "input";
}

/** True of a column that can differ between the trials of one case. */
export function isOutputColumn(name: string, { columns, metrics = [] }: Spec): boolean {
  const scores = metrics.filter(({ metric }) => metric === "column").map(({ column }) => String(column));
  const trajectories = ["predicted_trajectory", ...aliasesOf("predicted_trajectory")];
  const paths = ["response", "baseline_model_response", ...trajectories, ...scores].map(
    (column) => columns?.[column] ?? column,
  );
  return name === TRIAL || OUTPUT.test(name) || LOG.test(name) || paths.some((path) => holds(name, path));
}

/** Whether a column's name or path leads into the cell of this name. */
function holds(name: string, path: string): boolean {
  return [path, path.split(/[.[]/)[0]!].some((start) => start.toLowerCase() === name.trim().toLowerCase());
}

/** Where a row keeps the prompt that it had before any template. */
export function promptColumn(row: Row, spec: Spec): string {
  return spec.prompt_template !== undefined || "original_prompt" in row.cells ? "original_prompt" : "prompt";
}
