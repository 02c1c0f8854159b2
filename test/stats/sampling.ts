// Seeded experiments on samples that grow, which the tests run briefly and bench/ runs in full.
import { lookAt } from "../../shared/results/gate/look.ts";
import type { RunInfo } from "../../shared/results/summary.ts";
import { chooseSample } from "../../shared/runs/sample/choose.ts";
import { GroupedValues } from "../../shared/stats/clusters.ts";
import { passesGate } from "../../shared/stats/fall.ts";
import { type Interval, meanInterval, type Range } from "../../shared/stats/interval.ts";
import { addPair, comparePairs, newPairs } from "../../shared/stats/paired.ts";
import { isWithin, wholePassesGate } from "../../shared/stats/sequential.ts";
import type { Random, Scores } from "./simulation.ts";

const UNTIL_GATE = { sample: { until: "gate" } } as const;

/** A file's rows: the case of each, and the rows of each round as a run takes them. */
export interface Layout {
  caseOf: number[];
  isGrouped: boolean;
  rounds: number[][];
}

/** The ids count up, after a prefix that makes each layout another sample. A group has 1 to 20 rows. */
export async function layoutOf(rows: number, isGrouped: boolean, random: Random): Promise<Layout> {
  const caseOf: number[] = [];
  for (let at = 0; caseOf.length < rows; at++) {
    const size = isGrouped ? 1 + Math.floor(20 * random() ** 2) : 1;
    for (let i = 0; i < size && caseOf.length < rows; i++) caseOf.push(at);
  }
  const prefix = Math.floor(1e6 * random());
  async function* file() {
    yield Buffer.from(caseOf.map((at) => `{"id":"${prefix}-${at}"}\n`).join(""));
  }
  const { roundOfRow, sizes } = await chooseSample(file(), UNTIL_GATE);
  const rounds = sizes.map((): number[] => []);
  roundOfRow.forEach((round, row) => rounds[round]!.push(row));
  return { caseOf, isGrouped, rounds };
}

export interface Systems {
  range: Range;
  before: ArrayLike<number>;
  after: ArrayLike<number>;
}

export interface Shape {
  /** The share of the rows that are equally hard for both systems. */
  alike?: number;
  /** The file goes from the hardest rows to the easiest, starting at a random row. */
  isSorted?: boolean;
}

/** The candidate's mean is lower by `fall`, as a share of the scale. Half of a case's rows have the case's own scores. */
export function systemsOf(
  { caseOf }: Layout,
  scores: Scores & { range: Range },
  fall: number,
  { alike = 0.8, isSorted }: Shape,
  random: Random,
): Systems {
  const rows = caseOf.length;
  const [before, after] = [new Float64Array(rows), new Float64Array(rows)];
  const start = random();
  let first = 0;
  for (let row = 0; row < rows; row++) {
    if (caseOf[row] !== caseOf[first]) first = row;
    if (first < row && random() < 0.5) {
      before[row] = before[first]!;
      after[row] = after[first]!;
      continue;
    }
    const quantile = isSorted ? (start + row / rows) % 1 : random();
    before[row] = scores.at(quantile);
    after[row] = scores.at(Math.max(0, (random() < alike ? quantile : random()) - fall));
  }
  return { range: scores.range, before, after };
}

/** The gate where a run with `until: gate` stops, and the gate on every row. */
export function untilGate({ caseOf, isGrouped, rounds }: Layout, systems: Systems, tolerated?: number) {
  const { range, before, after } = systems;
  const pairs = newPairs({ range });
  let stop: { rows: number; passed: boolean; interval: Interval } | undefined;
  for (const round of rounds) {
    for (const row of round) addPair(pairs, before[row]!, after[row]!, isGrouped ? caseOf[row] : undefined);
    if (stop) continue;
    const found = comparePairs(pairs, 1)!;
    const look = lookAt({ spec: UNTIL_GATE, sample: { rows: found.pairs, of: caseOf.length } } as RunInfo, 1);
    const whole = look && wholePassesGate(found, look, tolerated);
    if (look && whole === undefined) continue;
    const shown = look ? comparePairs(pairs, look.tests)! : found;
    const passed = passesGate(shown, tolerated);
    if (!look || whole === passed) stop = { rows: found.pairs, passed, interval: shown.adjusted! };
  }
  const whole = comparePairs(pairs, 1)!;
  return { ...stop!, agrees: stop!.passed === passesGate(whole, tolerated), whole };
}

/** The baseline's interval where a run with `within` stops. */
export function untilWithin(
  { caseOf, isGrouped, rounds }: Layout,
  { range, before }: Systems,
  within: number,
) {
  const values = new GroupedValues();
  let interval: Interval | null = null;
  for (const round of rounds) {
    for (const row of round) values.add(before[row]!, isGrouped ? caseOf[row]! : 0);
    interval = isGrouped ? values.interval(range) : meanInterval(values.moments, range);
    if (isWithin(within, interval, values.moments, range)) break;
  }
  return { rows: values.moments.n, interval: interval! };
}

/** The median rows, and the shares of the outcomes that agree with every row and that cover the true value. */
export function rates(outcomes: { rows: number; agrees?: boolean; interval: Interval }[], truth: number) {
  const shareOf = (holds: (outcome: (typeof outcomes)[0]) => unknown) =>
    outcomes.filter(holds).length / outcomes.length;
  return {
    rows: outcomes.map(({ rows }) => rows).sort((a, b) => a - b)[outcomes.length >> 1]!,
    agreement: shareOf(({ agrees }) => agrees),
    coverage: shareOf(({ interval: [low, high] }) => low <= truth && truth <= high),
  };
}
