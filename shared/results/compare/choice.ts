/** Chooses which variant of a matrix to ship, from the ranking of their comparison. */
import { badnessOf } from "../../metrics/metric.ts";
import { isNearlyEqual } from "../../stats/moments.ts";
import { count, decimal } from "../../util/number-text.ts";
import type { Choice, Summary } from "../summary.ts";
import type { Comparison } from "./comparison.ts";

const list = (names: string[]): string => names.map((name) => `"${name}"`).join(", ");
const noChoice = (reason: string): Choice => ({ ship: null, tied: [], text: `No choice: ${reason}.` });

/**
 * Each metric of quality, in the spec's order, drops the variants that are clearly worse than others still left. Those
 * that remain are tied, and their means decide. Cost and latency come last, so noise in quality never buys a worse mean.
 */
export function choiceOf(variants: Summary[], comparison: Comparison | null): Choice {
  const stopped = variants.filter(({ run }) => run.error);
  if (stopped.length > 0)
    return noChoice(`${count(stopped.length)} of ${count(variants.length)} variants did not finish`);
  if (!comparison) return noChoice("the variants could not be compared");
  const { runs, metrics } = comparison;
  const passed = new Set(variants.filter(({ gate }) => gate?.passed !== false).map(({ run }) => run.id));
  if (passed.size === 0) return noChoice("no variant passed the gate");

  const names = Object.keys(variants[0]!.statistics);
  const amounts = ["cost", "latency"].flatMap((kind) =>
    names.filter((name) => metrics[name]?.measures === kind),
  );
  const quality = names.filter((name) => !amounts.includes(name));
  const deciding = quality.length > 0 ? quality : names;
  const [first] = deciding as [string];
  const rankOf = (name: string, index: number): number | undefined =>
    metrics[name]?.ranking.find((place) => place.index === index)?.rank ?? undefined;
  const meanOf = (name: string, index: number): number | null => runs[index]!.metrics[name]?.mean ?? null;

  let left = [...runs.keys()].filter(
    (index) => passed.has(runs[index]!.id) && rankOf(first, index) !== undefined,
  );
  if (left.length === 0) {
    const why = metrics[first]?.ranking.find(({ unranked }) => unranked)?.unranked ?? "not compared";
    return noChoice(`the variants have no rank in ${first} (${why})`);
  }
  const unranked = passed.size - left.length;
  for (const name of deciding) {
    const ranks = left.map((index) => rankOf(name, index) ?? Infinity);
    left = left.filter((_, i) => ranks[i] === Math.min(...ranks));
  }
  const by = (order: string[]) => (a: number, b: number) =>
    order
      .map((name) => {
        const [one, other] = [a, b].map((index) => {
          const mean = meanOf(name, index);
          return mean === null ? Infinity : badnessOf(mean, metrics[name]?.better ?? "higher");
        }) as [number, number];
        return isNearlyEqual(one, other) ? 0 : one - other;
      })
      .find(Boolean) ?? 0;
  const [best, ...tied] = left.toSorted(by([...deciding, ...amounts])) as [number, ...number[]];

  const nameOf = (index: number): string => runs[index]!.name;
  const thrifty = amounts.flatMap((name) => {
    const [least] = [best, ...tied].toSorted(by([name])) as [number];
    const isClear = (rankOf(name, least) ?? Infinity) < (rankOf(name, best) ?? 0);
    const means = `${decimal(meanOf(name, least))} against ${decimal(meanOf(name, best))}`;
    return isClear ? `Of these, ${list([nameOf(least)])} has the lowest ${name}: ${means}.` : [];
  });
  const lines = [
    `Ship ${list([nameOf(best)])}: ${first} ${decimal(meanOf(first, best))}.`,
    tied.length > 0
      ? `Tied with it, as these rows show no clear difference: ${list(tied.map(nameOf))}.`
      : "No other variant is tied with it.",
    ...thrifty,
    passed.size < variants.length &&
      `Left out for failing the gate: ${count(variants.length - passed.size)}.`,
    unranked > 0 && `Left out for failed or too few rows: ${count(unranked)}.`,
  ];
  return {
    ship: runs[best]!.id,
    tied: tied.map((index) => runs[index]!.id),
    text: lines.filter(Boolean).join("\n"),
  };
}
