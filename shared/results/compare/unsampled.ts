/** Tells the baseline's rows that a sampled candidate did not take from those that its dataset lacks. */
import { GroupedValues, varianceOf } from "../../stats/clusters.ts";
import { Numbering } from "../../util/numbering.ts";
import { rowCountOf } from "../rows.ts";
import { shareOf } from "../sample.ts";
import type { Pairing } from "./pairing.ts";

/** New cases in the candidate's dataset make the estimate noisy, and that noise must not count as lost rows. */
const STANDARD_ERRORS = 3;

/**
 * The share of the baseline's dataset that the dataset of a sampled candidate lacks, at the least. It follows from
 * the datasets' sizes, and from how many of the baseline's rows a row of the sample pairs with.
 */
export function lackingShare({ tables, caseOf, sizes }: Pairing): number {
  const [baseline, candidate] = tables.map(({ result }) => result.summary.run.sample);
  if (shareOf(candidate) === 1) return 0;
  const { keys, groups } = tables[1];
  const isBaselineWhole = shareOf(baseline) === 1;
  const partners = new GroupedValues();
  const numbering = new Numbering(keys.length);
  caseOf[1].forEach((at, row) => {
    // Against a sampled baseline, a row without a partner says nothing.
    if (isBaselineWhole || sizes[0][at]! > 0)
      partners.add(sizes[0][at]! / sizes[1][at]!, numbering.numberOf(groups?.[row] || keys[row]!));
  });
  const sample = partners.sample();
  const most = sample.center + STANDARD_ERRORS * Math.sqrt(varianceOf(sample) || 0);
  return Math.max(0, 1 - (most * candidate!.of) / (baseline?.of ?? rowCountOf(tables[0].result)));
}

/**
 * For each case, 1 if the candidate has no row of it only because it is a sample. The sample cannot tell which rows
 * its dataset lacks, so its share of them is spread evenly over the baseline's unpaired cases.
 */
export function unsampledCases(pairing: Pairing): Uint8Array {
  const { tables, cases, sizes } = pairing;
  const unsampled = new Uint8Array(cases);
  if (shareOf(tables[1].result.summary.run.sample) === 1) return unsampled;
  const unpaired = sizes[0].reduce((rows, size, at) => rows + (sizes[1][at] === 0 ? size : 0), 0);
  const share = lackingShare(pairing);
  const lacking = ((rowCountOf(tables[0].result) - unpaired) * share) / (1 - share);
  let due = 0.5;
  for (let at = 0; at < cases; at++) {
    if (sizes[1][at]! > 0 || sizes[0][at] === 0) continue;
    due += lacking / unpaired;
    if (due >= 1) due--;
    else unsampled[at] = 1;
  }
  return unsampled;
}
