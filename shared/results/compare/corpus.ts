/** Compares corpus scores, such as corpus BLEU, by a paired bootstrap. */
import type { Row } from "../../dataset/rows/row.ts";
import { TextCells } from "../../dataset/rows/text-cells.ts";
import type { ComputedMetric } from "../../metrics/metric.ts";
import { planOf } from "../../scoring/plan.ts";
import type { Settings } from "../../spec/settings.ts";
import { addCorpusPair, compareCorpus, newCorpusPairs } from "../../stats/bootstrap.ts";
import { randomAt } from "../../stats/random.ts";
import { Refusal, unlessFailed } from "../../util/errors.ts";
import { columnsOf, storedRow } from "../rows.ts";
import type { Summary } from "../summary.ts";
import { pairedFigures } from "./case-scores.ts";
import type { MetricDifference } from "./comparison.ts";
import type { Both, Pairing } from "./pairing.ts";

type CorpusMetric = ComputedMetric & Required<Pick<ComputedMetric, "corpus">>;

interface Counted {
  rows: number;
  counts: number[];
}

/**
 * The limit on pairs whose n-grams are counted again. A result does not store the counts, and they are slow to make.
 */
const MAX_RECOUNTED_PAIRS = 10_000;

/** The run's metrics that have a corpus score, where this process still scores as the run did. */
export function corpusMetrics(
  summary: Summary,
  names: string[],
  settings: Settings,
): Map<string, CorpusMetric> {
  const { spec } = summary.run;
  const metrics = spec.metrics?.filter(
    ({ metric, name = metric }) => names.includes(name) && summary.statistics[name]!.corpus !== undefined,
  );
  const found = new Map<string, CorpusMetric>();
  try {
    for (const { name, signature, metric } of planOf({ metrics }, settings).metrics) {
      const isSame = signature === summary.statistics[name]!.signature;
      if (isSame && metric.kind === "computed" && metric.corpus) found.set(name, metric as CorpusMetric);
    }
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
  }
  return found;
}

/** Counts the n-grams of paired rows again, for the bootstrap. */
export class CorpusCounts {
  readonly #pairing: Pairing;
  readonly #metrics: Map<string, CorpusMetric>;
  readonly #share: number;
  /** By metric, side and case. */
  readonly #counted: Map<string, Both<Map<number, Counted>>>;

  constructor(pairing: Pairing, metrics: Map<string, CorpusMetric>) {
    this.#pairing = pairing;
    this.#metrics = metrics;
    this.#share = metrics.size === 0 ? 0 : MAX_RECOUNTED_PAIRS / pairing.paired;
    this.#counted = new Map(metrics.keys().map((name) => [name, [new Map(), new Map()]]));
  }

  wants(side: 0 | 1, index: number): boolean {
    const { caseOf, sizes } = this.#pairing;
    const at = caseOf[side][index]!;
    // Sample with negative seeds. The bootstrap assigns blocks by `randomAt(group)`, so reusing those would fill few
    // blocks.
    return randomAt(-1 - at) < this.#share && sizes[0][at]! > 0 && sizes[1][at]! > 0;
  }

  add(side: 0 | 1, row: Row): void {
    const at = this.#pairing.caseOf[side][row.index]!;
    const columns = columnsOf(this.#pairing.tables[side].result.summary.run.spec);
    const fromCsv = (): Row =>
      storedRow(new TextCells(Object.keys(row.cells), columns).json(row.cells), row.index, columns);
    for (const [name, metric] of this.#metrics) {
      const stored = row.cells[`${name}/score`];
      // A result of version 0.1.0 has a CSV file's lists as text.
      const counts =
        recount(metric, row, stored) ?? (typeof stored === "number" && recount(metric, fromCsv(), stored));
      if (!counts) continue;
      const byCase = this.#counted.get(name)![side];
      const { rows = 0, counts: earlier = [] } = byCase.get(at) ?? {};
      byCase.set(at, { rows: rows + 1, counts: counts.map((count, i) => count + (earlier[i] ?? 0)) });
    }
  }

  compare(name: string, comparisons: number): MetricDifference["corpus"] {
    const [before, after] = this.#counted.get(name) ?? [];
    if (!before || !after) return undefined;
    const state = newCorpusPairs();
    for (const [at, baseline] of before) {
      const candidate = after.get(at);
      if (!candidate) continue;
      const times = Math.min(baseline.rows, candidate.rows);
      const group = this.#pairing.groupOf?.[at];
      for (let i = 0; i < times; i++) addCorpusPair(state, perRow(baseline), perRow(candidate), group);
    }
    const found = compareCorpus(state, this.#metrics.get(name)!, comparisons);
    return found ? { ...pairedFigures(found), sampled: this.#share < 1 } : undefined;
  }
}

/** A row's n-gram counts, if scoring it again gives its stored score. */
function recount(metric: CorpusMetric, row: Row, stored: unknown): readonly number[] | undefined {
  if (typeof stored !== "number") return undefined;
  const verdict = unlessFailed(() => metric.score(row));
  const isSame = typeof verdict === "object" && verdict.status === "scored" && verdict.score === stored;
  return isSame ? verdict.counts : undefined;
}

function perRow({ rows, counts }: Counted): number[] {
  return counts.map((count) => count / rows);
}
