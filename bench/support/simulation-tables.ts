// The score distributions that the statistical benchmarks simulate, and the tables that they print.
import { passRate, ratings, type Scores, skewed, UNBOUNDED } from "../../test/stats/simulation.ts";
import { checkGoal, percent, sized } from "./measure.ts";

const SIZES = [30, 200, 2000];
const MIDDLING = ratings(10, 20, 40, 20, 10);
export const GOOD = ratings(2, 3, 10, 35, 50);
const EXCELLENT = ratings(2, 1, 1, 6, 90);
export const MID_SCALE: Scores[] = [passRate(0.5), MIDDLING, skewed(1.5)];
export const ALL = [
  ...MID_SCALE,
  ...[0.85, 0.95, 0.99, 0.999].map(passRate),
  GOOD,
  EXCELLENT,
  skewed(9),
  UNBOUNDED,
];
export const FALLS: [Scores, Scores][] = [
  [passRate(0.85), passRate(0.8)],
  [passRate(0.85), passRate(0.7)],
  [passRate(0.99), passRate(0.95)],
  [GOOD, ratings(4, 6, 15, 35, 40)],
  [skewed(3), skewed(4)],
];

export const trials = (count: number): number => sized(count, 2);
export const trialsAt = (rows: number): number => trials(rows > 200 ? 4000 : 10_000);

export function goal(met: boolean, text: string): string {
  return checkGoal(met) ? text : `${text} MISSED`;
}

export const coverage = (value: number): string => goal(value >= 0.93, percent(value));

export function table<Case>(
  title: string,
  cases: Case[],
  nameOf: (item: Case) => string,
  cell: (item: Case, size: number) => string,
  sizes = SIZES,
): void {
  console.log(`\n${title}`);
  const rowOf = (item: Case): object => Object.fromEntries(sizes.map((size) => [size, cell(item, size)]));
  console.table(Object.fromEntries(cases.map((item) => [nameOf(item), rowOf(item)])));
}

export const nameOf = ({ name }: Scores): string => name;
export const fallName = ([from, to]: [Scores, Scores]): string => `${from.name} to ${to.mean}`;
