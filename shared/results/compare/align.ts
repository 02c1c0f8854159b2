/** Lines runs up for a comparison: finds the metrics that they share, and pairs their rows. */
import type { Usage } from "../../models/model.ts";
import type { Scale } from "../../stats/scale.ts";
import { Refusal } from "../../util/errors.ts";
import { rowCountOf, type StoredResult } from "../rows.ts";
import type { NotCompared } from "./comparison.ts";
import { type Both, both, type Pairing, pairRows } from "./pairing.ts";
import { declaredGroup, rowKeyCandidates, type RowKeys } from "./row-keys.ts";
import { mismatchOf } from "./same-dataset.ts";
import { Fingerprints, readScores, type ScoreTable } from "./score-table.ts";

export interface AlignOptions {
  /** Only these; default: all that the runs share. */
  metrics?: string[];
  /** The columns that identify a row, in place of `id` or the inputs. */
  pairBy?: string[];
  /** A column whose equal values mark rows that are not independent. Default: the runs' `group_by`. */
  groupBy?: string;
}

export interface Aligned {
  rowKeys: RowKeys;
  groupBy: string | undefined;
  tables: ScoreTable[];
  /** Each candidate's pairing with the baseline. */
  pairings: Pairing[];
}

/** One metric's scores in two runs, by row. */
export interface PairedMetric {
  name: string;
  scale: Scale;
  scores: Both<Float64Array>;
}

/** The part of a summary that says how a run's metrics score. */
export interface RunSignatures {
  run: { id: string; usage?: Pick<Usage, "model_versions"> };
  statistics: Record<string, { signature: string; module_hash?: string }>;
}

export type SharedMetrics = { common: string[]; notCompared: NotCompared[] };

/** The metrics that two runs score in the same way, and why the others cannot be compared. */
export function commonMetrics(summaries: Both<RunSignatures>, only?: string[]): SharedMetrics {
  const names = new Set(only ?? summaries.flatMap(({ statistics }) => Object.keys(statistics)));
  const notCompared = [...names].flatMap((metric): NotCompared[] => {
    const lacking = summaries.find(({ statistics }) => !Object.hasOwn(statistics, metric));
    if (lacking)
      return [{ metric, code: "missing_metric", reason: `run ${lacking.run.id} does not have it` }];
    const [before, after] = both(summaries, ({ statistics }) => statistics[metric]!.signature);
    if (before === after) return codeChange(summaries, metric) ?? versionChange(summaries, metric, before);
    const reason = `its signatures differ: ${partsOnlyIn(before, after)} against ${partsOnlyIn(after, before)}`;
    return [{ metric, code: "different_signature", reason }];
  });
  for (const { metric } of notCompared) names.delete(metric);
  return { common: [...names], notCompared };
}

/** A signature has only a custom metric's own function, and not those that it calls. */
function codeChange(summaries: Both<RunSignatures>, metric: string): NotCompared[] | undefined {
  const [before, after] = both(summaries, ({ statistics }) => statistics[metric]!.module_hash);
  if (!before || !after || before === after) return undefined;
  const reason = `the settings module or a file that it imports has changed (if the scores have not, keep the metric comparable from now on with a \`version\`)`;
  return [{ metric, code: "different_version", reason }];
}

/** A signature has only a model's name, and another version may have answered to it. */
function versionChange(summaries: Both<RunSignatures>, metric: string, signature: string): NotCompared[] {
  const model = /\|(?:judge|model):([^|]+)/.exec(signature)?.[1];
  if (model === undefined) return [];
  const [before, after] = both(summaries, ({ run }) =>
    run.usage?.model_versions?.[model]?.toSorted().join(" and "),
  );
  if (!before || !after || before === after) return [];
  const reason = `different versions of ${model} scored it: ${before} against ${after}`;
  return [{ metric, code: "different_version", reason }];
}

export function noCommonMetric([baseline, candidate]: Both<RunSignatures>, reasons: NotCompared[]): Refusal {
  const why = reasons.map(({ metric, reason }) => `${metric}: ${reason}`).join("; ");
  return new Refusal(
    "no_common_metric",
    `runs ${baseline.run.id} and ${candidate.run.id} have no metric that can be compared (${why})`,
  );
}

export function requireRows(result: StoredResult): void {
  if (rowCountOf(result) > 0) return;
  const { id, error } = result.summary.run;
  throw new Refusal("empty_result", `run ${id} has no rows${error ? `: ${error.message}` : ""}`);
}

/** Reads the runs' scores, and pairs every candidate's rows with those of the first run. */
export async function align(
  results: StoredResult[],
  metrics: string[],
  options: AlignOptions & { withSlices?: boolean },
): Promise<Aligned> {
  const ways = await rowKeyCandidates(results, options.pairBy);
  const groupBy = options.groupBy ?? declaredGroup(results);
  let mismatch: string | undefined;
  for (const rowKeys of ways) {
    const tables: ScoreTable[] = [];
    for (const result of results) {
      tables.push(
        await readScores(result, metrics, rowKeys, new Fingerprints(results), { ...options, groupBy }),
      );
    }
    if (options.groupBy !== undefined && tables[0]!.groups?.every((group) => group === 0)) {
      throw new Refusal(
        "missing_column",
        `the baseline has no column ${JSON.stringify(options.groupBy)} to group by`,
      );
    }
    const pairings: Pairing[] = [];
    for (const table of tables.slice(1)) pairings.push(await pairRows([tables[0]!, table], rowKeys));
    // Datasets that are known to differ may still share a few inputs by chance.
    const least = mismatch ? Math.min(...results.map(rowCountOf)) / 2 : 0;
    if (pairings.some(({ paired }) => paired <= least)) continue;
    const differing = options.pairBy?.length ? undefined : pairings.map(mismatchOf).find(Boolean);
    if (differing === undefined) return { rowKeys, groupBy, tables, pairings };
    mismatch ??= `paired by ${rowKeys.columns.join(" and ")}, ${differing}`;
  }
  if (mismatch) {
    throw new Refusal(
      "different_datasets",
      `the runs are of different datasets: ${mismatch}; if they are the same cases, name the columns that ` +
        "identify a row with --pair-by or `gate.pair_by`",
    );
  }
  const tried = ways.map(({ columns }) => columns.join(" and "));
  throw new Refusal(
    "no_pairs",
    `a candidate shares no row with the baseline, going by ${tried.join(", or by ")}; ` +
      "give each row an `id` that is the same in every run",
  );
}

export function pairedMetricOf({ tables }: Pairing, name: string): PairedMetric {
  const { range, better } = tables[0].result.summary.statistics[name]!;
  return {
    name,
    scale: { range: range ?? undefined, better },
    scores: both(tables, ({ scores }) => scores.get(name)!),
  };
}

function partsOnlyIn(signature: string, other: string): string {
  const others = other.split("|");
  return (
    signature
      .split("|")
      .filter((part) => !others.includes(part))
      .join(", ") || "the default"
  );
}
