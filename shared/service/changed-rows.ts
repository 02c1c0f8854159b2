/** Filters, sorts and reads every pair of rows of a comparison, on the two runs' row indexes. */
import {
  align,
  commonMetrics,
  noCommonMetric,
  type PairedMetric,
  pairedMetricOf,
  requireRows,
} from "../results/compare/align.ts";
import { type ChangedPairs, changedPairs, describeChange } from "../results/compare/changed-pairs.ts";
import type { Change } from "../results/compare/comparison.ts";
import { NO_ROW } from "../results/compare/lost-rows.ts";
import { type Both, both } from "../results/compare/pairing.ts";
import { slicedColumns } from "../results/compare/score-table.ts";
import type { FoundResult } from "../results/folder.ts";
import { parseCondition } from "../results/query/conditions.ts";
import { sortedRange } from "../results/query/order.ts";
import type { RowFilter, RowSet } from "../results/query/row-set.ts";
import { columnsOf, rowCountOf, storedRow } from "../results/rows.ts";
import type { Runtime } from "../scoring/runtime.ts";
import { remembered } from "../util/process-state.ts";
import { rowsOfResult } from "./rows.ts";

/** Pairing reads both tables whole, so the latest few lists are kept. They hold numbers only. */
const MAX_KEPT = 3;
const keptPairs = (): Map<string, Promise<Paired>> => new Map();

type Paired = ChangedPairs & { metric: PairedMetric };

export interface ChangeOptions {
  /** Default: the first that the runs share. */
  metric?: string;
  pairBy?: string[];
}

const changeOf = (gain: number): Change =>
  gain === -Infinity ? "lost" : gain < 0 ? "worse" : gain > 0 ? "better" : "level";

/** Pairs are known by their number, as a `RowSet`'s rows are. */
export class ChangedRows {
  readonly #results: Both<FoundResult>;
  readonly #sets: Both<RowSet>;
  readonly #pairs: Paired;

  private constructor(runtime: Runtime, results: Both<FoundResult>, pairs: Paired) {
    this.#results = results;
    this.#sets = both(results, (result) => rowsOfResult(runtime, result, { storesIndex: true }));
    this.#pairs = pairs;
  }

  static async open(
    runtime: Runtime,
    results: Both<FoundResult>,
    options: ChangeOptions,
  ): Promise<ChangedRows> {
    const kept = runtime.state.get(keptPairs);
    const key = JSON.stringify([results.map(({ file }) => file), options]);
    const pairs = remembered(kept, key, () => pairsOf(results, options));
    if (kept.size > MAX_KEPT) kept.delete(kept.keys().next().value!);
    pairs.catch(() => kept.delete(key));
    return new ChangedRows(runtime, results, await pairs);
  }

  /**
   * Without `change`, the pairs that are not level. `id`, `position` and slices are the baseline's, other conditions
   * the candidate's, and `search` looks at both.
   */
  async select({
    change,
    id,
    position,
    search,
    where = [],
  }: RowFilter & { change?: Change }): Promise<Uint32Array> {
    const { gains } = this.#pairs;
    const slicing = slicedColumns(this.#results[0].summary).length > 0 ? 0 : 1;
    const conditions = Map.groupBy(where, (text) => (parseCondition(text).isSlice ? slicing : 1));
    const tests = [(pair: number) => (change ? changeOf(gains[pair]!) === change : gains[pair] !== 0)];
    if (id ?? position ?? conditions.has(0))
      tests.push(await this.#test(0, { id, position, where: conditions.get(0) }));
    if (conditions.has(1)) tests.push(await this.#test(1, { where: conditions.get(1) }));
    if (search) {
      const [before, after] = await Promise.all([this.#test(0, { search }), this.#test(1, { search })]);
      tests.push((pair) => before(pair) || after(pair));
    }
    return Uint32Array.from(gains.keys().filter((pair) => tests.every((test) => test(pair))));
  }

  /** `sort` is `change`, which puts lost rows and then the largest falls first, or a column of the candidate. */
  async sorted(pairs: Uint32Array, sort = "change", from = 0, to = pairs.length): Promise<Uint32Array> {
    const { gains, rows } = this.#pairs;
    if (/^(-?change)?$/.test(sort)) {
      const finite = gains.map((gain) => Math.max(gain, -Number.MAX_VALUE));
      return sortedRange(pairs, finite, sort.startsWith("-"), from, to);
    }
    const set = this.#sets[1];
    const places = new Float64Array(rowCountOf(this.#results[1]));
    (await set.sorted(await set.select(), sort)).forEach((row, place) => (places[row] = place));
    return sortedRange(
      pairs,
      Float64Array.from(rows[1], (row) => places[row] ?? NaN),
      false,
      from,
      to,
    );
  }

  /** Each pair as the JSON of a `ChangedRow` with its `change`. No text is cut. */
  async lines(pairs: Uint32Array): Promise<string[]> {
    const { rows, gains, metric } = this.#pairs;
    const specs = both(this.#results, ({ summary }) => summary.run.spec);
    const [before, after] = await Promise.all(
      both(this.#sets, async (set, side) => {
        const positions = Array.from(pairs, (pair) => rows[side][pair]!).filter((row) => row !== NO_ROW);
        const lines = await set.lines(positions);
        return new Map(positions.map((row, i) => [row, storedRow(lines[i]!, row, columnsOf(specs[side]))]));
      }),
    );
    return Array.from(pairs, (pair) => {
      const row = describeChange([before.get(rows[0][pair]!)!, after.get(rows[1][pair]!)], specs[0], metric);
      return JSON.stringify({ ...row, change: changeOf(gains[pair]!) });
    });
  }

  async #test(side: 0 | 1, filter: RowFilter): Promise<(pair: number) => boolean> {
    const matches = new Uint8Array(rowCountOf(this.#results[side]));
    for (const row of await this.#sets[side].select(filter)) matches[row] = 1;
    return (pair) => matches[this.#pairs.rows[side][pair]!] === 1;
  }
}

async function pairsOf(
  results: Both<FoundResult>,
  { metric: wanted, pairBy }: ChangeOptions,
): Promise<Paired> {
  results.forEach(requireRows);
  const summaries = both(results, ({ summary }) => summary);
  const {
    common: [name],
    notCompared,
  } = commonMetrics(summaries, wanted === undefined ? undefined : [wanted]);
  if (name === undefined) throw noCommonMetric(summaries, notCompared);
  const pairing = (await align([...results], [name], { pairBy })).pairings[0]!;
  const metric = pairedMetricOf(pairing, name);
  return { ...changedPairs(pairing, metric), metric };
}
