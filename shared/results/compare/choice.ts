/** Chooses which variant of a matrix to ship, from the ranking of their comparison. */
import { badnessOf } from "../../metrics/metric.ts";
import { isNearlyEqual } from "../../stats/moments.ts";
import { count, decimal, plural } from "../../util/number-text.ts";
import { sampleText } from "../sample.ts";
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
  const variantOf = (index: number): Summary => variants.find(({ run }) => run.id === runs[index]!.id)!;
  // Failed rows count at the worst score, or failing on hard rows would raise a variant's mean of quality.
  const badness = (name: string, index: number): number => {
    const { failed = 0, bounds } = variantOf(index).statistics[name] ?? {};
    const means = failed > 0 && quality.includes(name) ? (bounds ?? [null]) : [meanOf(name, index)];
    const better = metrics[name]?.better ?? "higher";
    return Math.max(...means.map((mean) => (mean === null ? Infinity : badnessOf(mean, better))));
  };
  const by = (order: string[]) => (a: number, b: number) =>
    order
      .map((name) => {
        const [one, other] = [badness(name, a), badness(name, b)];
        return Number.isFinite(one - other) && isNearlyEqual(one, other) ? 0 : one - other;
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
  const { failed_rows, sample } = variantOf(best).run;
  const basis = [
    `${first} ${decimal(meanOf(first, best))}`,
    sampleText(sample) && `on ${sampleText(sample)}`,
    failed_rows > 0 && `with ${plural(failed_rows, "failed row")}`,
  ];
  const lines = [
    `Ship ${list([nameOf(best)])}: ${basis.filter(Boolean).join(", ")}.`,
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
