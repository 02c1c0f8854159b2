/** Refuses a plan whose columns the dataset lacks, or has in a way that would give wrong scores. */
import { aliasesOf } from "../dataset/rows/aliases.ts";
import { columnsLine } from "../dataset/rows/path.ts";
import { Row } from "../dataset/rows/row.ts";
import { inferenceTargets, isOwnModel } from "../spec/inference.ts";
import { likelyPaths } from "../spec/likely-columns.ts";
import { slicedMetricName } from "../stats/score-band.ts";
import { MAX_SLICES } from "../stats/totals.ts";
import { Refusal, unlessFailed } from "../util/errors.ts";
import { TRIAL } from "./case-key.ts";
import { adviceFor, columnNames, mappingHint, pathsIn } from "./column-advice.ts";
import type { Plan } from "./plan.ts";
import { sliceValueOf } from "./totals-builder.ts";

export function checkColumns(plan: Plan, rows: Row[]): void {
  refuseGivenResponses(plan, rows);
  refuseMissing(plan, rows);
  refuseUnseenContext(plan, rows);
  refuseAmbiguous(plan, rows);
  for (const { metric } of plan.metrics) if (metric.kind === "computed") metric.checkRows?.(rows);
  const crowded = slicedColumns(plan).find(
    (column) => new Set(rows.map((row) => sliceValueOf(row, column))).size > MAX_SLICES,
  );
  if (crowded)
    throw new Refusal("too_many_slices", `slice_by: ${crowded} has more than ${MAX_SLICES} values`);
}

/** The entries of `slice_by` that name no metric's score. */
function slicedColumns({ spec, metrics }: Plan): string[] {
  return (spec.slice_by ?? []).filter(
    (entry) =>
      spec.columns?.[entry] !== undefined || !metrics.some(({ name }) => name === slicedMetricName(entry)),
  );
}

/** True if the response is under another tool's name. Those tools' datasets keep that column before a model has run. */
function hasForeignResponse(row: Row, { spec }: Plan): boolean {
  const path = row.pathOf("response");
  return (
    spec.columns?.response === undefined && path !== "prediction" && aliasesOf("response").includes(path)
  );
}

function refuseGivenResponses(plan: Plan, rows: Row[]): void {
  const isIn = (row: Row, column: string): boolean =>
    row.has(column) &&
    !(column === "response" && hasForeignResponse(row, plan)) &&
    // A log that cannot be read fails its own row, and may well have no response.
    row.failureIn(column)?.code !== "unknown_shape";
  const isGiven = (column: string): boolean => rows.some((row) => isIn(row, column));
  const clash = plan.inference?.generates.find((column) => column.endsWith("response") && isGiven(column));
  if (clash) {
    // A mapping to a column that no row has hides the rows' own, in a log too.
    const hidden = columnsLine(Object.entries({ ...plan.spec.columns, [clash]: `new_${clash}` }));
    throw new Refusal(
      "bad_spec",
      `the rows already have a ${clash}; to generate a new one in its place, write ${hidden}, and to score theirs, drop the model from the spec`,
    );
  }
  if (plan.spec.trials !== undefined && isGiven(TRIAL)) {
    throw new Refusal(
      "bad_spec",
      `the rows already have a ${TRIAL}; drop that column, or \`trials\` from the spec`,
    );
  }
}

function refuseMissing(plan: Plan, rows: Row[]): void {
  const { spec, metrics, inference } = plan;
  const isUnanswered = (row: Row): boolean =>
    hasForeignResponse(row, plan) && unlessFailed(() => row.get("response")) === "";
  const isGiven = (column: string): boolean =>
    rows.some((row) => row.has(column) && !(column === "response" && isUnanswered(row)));
  const generated = [...(inference?.generates ?? []), ...(spec.trials === undefined ? [] : [TRIAL])];
  const isThere = (column: string): boolean =>
    generated.includes(column) || inference?.mayReport(column) || isGiven(column);
  const unmet = [
    ...[
      ...(inference?.inputs ?? []).map((column) => ({ column, by: "the prompt" })),
      ...(spec.group_by === undefined ? [] : [{ column: spec.group_by, by: "group_by" }]),
    ].filter(({ column }) => !isGiven(column)),
    ...[
      ...metrics.flatMap(({ name, metric }) => metric.inputs.map((column) => ({ column, by: name }))),
      ...slicedColumns(plan).map((column) => ({ column, by: "slice_by" })),
    ].filter(({ column }) => !isThere(column)),
  ];
  const lack = `which the first rows lack (they have ${columnNames(rows)})`;
  if (unmet[0]) {
    const advice = adviceFor([...new Set(unmet.map(({ column }) => column))], rows, spec);
    throw new Refusal(
      "missing_column",
      `${unmet[0].by} needs the column ${unmet[0].column}, ${lack}; ${advice}`,
    );
  }
  for (const { name, metric } of metrics) {
    if (!metric.eitherInput || metric.eitherInput.some(isThere)) continue;
    const advice = adviceFor(metric.eitherInput.slice(-1), rows, spec);
    throw new Refusal(
      "missing_column",
      `${name} needs the column ${metric.eitherInput.join(" or ")}, ${lack}; ${advice}`,
    );
  }
}

/** A judge of groundedness needs no `context` if the prompt holds it, but it must not overlook one under another name. */
function refuseUnseenContext({ spec, inference }: Plan, rows: Row[]): void {
  const judge = spec.metrics?.find(({ metric }) => /^(pairwise_)?groundedness$/.test(metric));
  if (!judge || spec.columns?.context !== undefined || rows.some((row) => row.has("context"))) return;
  if (spec.prompt_template !== undefined || inference?.generates.includes("context")) return;
  if (inferenceTargets(spec).some(isOwnModel)) return;
  const isUnseen = (row: Row, path: string): boolean => {
    const passages = unlessFailed(() => new Row(row.cells, 0, { context: path }).texts("context")) ?? [];
    const shown = ["prompt", "system_instruction", "history", "messages"].map((column) =>
      unlessFailed(() => row.get(column)),
    );
    const text = withoutSpace(shown);
    // A few words are a title or a label, and no passage.
    return passages.some(
      (passage) =>
        passage.split(/\s+/).length + passage.length / 10 > 5 && !text.includes(withoutSpace(passage)),
    );
  };
  const path = pathsIn(rows, (cells) => likelyPaths(cells, "context")).find((likely) => {
    const sample = rows.slice(0, 20);
    return sample.filter((row) => isUnseen(row, likely)).length > sample.length / 2;
  });
  if (path === undefined) return;
  throw new Refusal(
    "missing_column",
    `${judge.name ?? judge.metric} would judge without "${path}", as the rows have no context; write ` +
      `${columnsLine(Object.entries({ ...spec.columns, context: path }))}, or drop that column if it is none`,
  );
}

/** The letters and digits in a value, so that text is found again however a prompt lays it out. */
function withoutSpace(value: unknown): string {
  return JSON.stringify(value).replace(/\\.|[^\p{L}\p{N}]/gu, "");
}

/** Refuses a needed column whose header appears twice. That would fail every row. */
function refuseAmbiguous({ spec, metrics }: Plan, rows: Row[]): void {
  const read = [
    ...metrics.flatMap(({ metric }) => metric.inputs),
    ...[spec.slice_by ?? [], spec.group_by ?? []].flat(),
  ];
  for (const column of new Set(read)) {
    const first = rows.find((row) => row.has(column))?.failureIn(column);
    if (
      first?.code === "ambiguous_column" &&
      rows.every((row) => !row.has(column) || row.failureIn(column))
    ) {
      throw new Refusal(first.code, first.message);
    }
  }
}

/**
 * Refuses a mapping that matches no row, since an optional column would silently be left out. A column may be rare,
 * so `laterRows` are read until every mapping has matched.
 */
export async function checkMappings(
  plan: Plan,
  firstRows: Row[],
  laterRows: () => AsyncIterable<Row[]>,
): Promise<void> {
  const { spec, inference } = plan;
  const unmatchedIn = (rows: Row[], columns: string[]): string[] =>
    columns.filter((column) => !rows.some((row) => row.has(column)));
  let unmatched = unmatchedIn(firstRows, Object.keys(spec.columns ?? {})).filter(
    (column) => !inference?.generates.includes(column),
  );
  if (unmatched.length === 0) return;
  let searched = 0;
  for await (const rows of laterRows()) {
    searched += rows.length;
    unmatched = unmatchedIn(rows, unmatched);
    if (unmatched.length === 0) return;
  }
  const column = unmatched[0]!;
  const path = spec.columns![column]!;
  const isReversed =
    firstRows.some(({ cells }) => Object.hasOwn(cells, column)) && aliasesOf(path).length > 0;
  const hint = isReversed
    ? `; \`columns\` is the wrong way round: write ${columnsLine([[path, column]])}`
    : mappingHint(column, firstRows, spec) || "; correct the mapping, or remove it";
  throw new Refusal(
    "missing_column",
    `columns: ${column} is mapped to "${path}", which no row has (${searched} read, with ${columnNames(firstRows)})${hint}`,
  );
}
