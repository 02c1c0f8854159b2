/** The paired bootstrap that compares corpus-level scores, such as corpus BLEU, between two runs. */
import type { Estimate } from "./interval.ts";
import { momentsOf, sampleStd } from "./moments.ts";
import { randomAt } from "./random.ts";
import type { Scale } from "./scale.ts";
import { addCounts } from "./tally.ts";
import { concludeDifference, type Difference } from "./verdict.ts";

type Counts = readonly number[];

/** Two runs' per-row counts, summed into blocks. Blocks that no row has reached are null. */
export interface CorpusPairs {
  pairs: number;
  /** True once there are more rows or groups than blocks, so that they share blocks. */
  shared: boolean;
  blocks: (Block | null)[];
}

interface Block {
  baseline: number[];
  candidate: number[];
}

export interface CorpusScore extends Pick<Scale, "better"> {
  corpus(counts: Counts): number;
}

export interface CorpusDifference extends Difference {
  /** The corpus scores over the paired rows. */
  baseline: number;
  candidate: number;
}

/**
 * Up to this many rows or groups each have a block, which is the ordinary bootstrap. With more, each joins
 * a block at random; sums of independent rows are independent, so resampling them gives the same spread.
 */
const MAX_BLOCKS = 2048;
const RESAMPLES = 4000;

export function newCorpusPairs(): CorpusPairs {
  return { pairs: 0, shared: false, blocks: Array.from({ length: MAX_BLOCKS }, () => null) };
}

/** Rows that are not independent share a `group`, numbered from 0. Give one for every pair or for none. */
export function addCorpusPair(state: CorpusPairs, baseline: Counts, candidate: Counts, group?: number): void {
  const unit = group ?? state.pairs;
  if (unit >= MAX_BLOCKS && !state.shared) {
    // Reassign the earlier rows at random too. Exactly one in each block would understate the variance.
    const own = state.blocks;
    state.blocks = newCorpusPairs().blocks;
    state.shared = true;
    own.forEach((block, earlier) => {
      if (block) addToBlock(state, earlier, block.baseline, block.candidate);
    });
  }
  addToBlock(state, unit, baseline, candidate);
  state.pairs++;
}

function addToBlock(state: CorpusPairs, unit: number, baseline: Counts, candidate: Counts): void {
  const place = state.shared ? Math.floor(randomAt(unit) * MAX_BLOCKS) : unit;
  const block = (state.blocks[place] ??= { baseline: [], candidate: [] });
  addCounts(block.baseline, baseline);
  addCounts(block.candidate, candidate);
}

/** Seeded, so it gives the same answer every time. Null without pairs. */
export function compareCorpus(
  state: CorpusPairs,
  score: CorpusScore,
  comparisons: number,
): CorpusDifference | null {
  const blocks = state.blocks.filter((block) => block !== null);
  if (blocks.length === 0) return null;
  const { better = "higher" } = score;
  const measure = (counts: Counts): number =>
    typeof better === "object" ? Math.abs(score.corpus(counts) - better.near) : score.corpus(counts);

  const total = sumOf(blocks, new Uint16Array(blocks.length).fill(1));
  const baseline = measure(total.baseline);
  const candidate = measure(total.candidate);
  const difference = candidate - baseline;
  const changed = blocks.filter((block) => String(block.baseline) !== String(block.candidate)).length;
  const estimate: Estimate | null =
    blocks.length < 2 || changed === 1
      ? null
      : {
          center: difference,
          standardError: changed === 0 ? 0 : standardError(blocks, measure),
          // Only the blocks that differ give information about the variance.
          degrees: Math.max(1, changed - 1),
        };
  const evidence = {
    pairs: state.pairs,
    difference,
    anyChanged: changed > 0,
    higherIsBetter: better === "higher",
  };
  return { ...concludeDifference({ ...evidence, estimate }, comparisons), baseline, candidate };
}

function standardError(blocks: Block[], measure: (counts: Counts) => number): number {
  const size = blocks.length;
  // Start beyond any row's index in the random sequence, so that the draws are independent of the block assignment.
  let place = 2 ** 31;
  const differences = Float64Array.from({ length: RESAMPLES }, () => {
    const times = new Uint16Array(size);
    for (let draw = 0; draw < size; draw++) times[Math.floor(randomAt(place++) * size)]!++;
    const { baseline, candidate } = sumOf(blocks, times);
    return measure(candidate) - measure(baseline);
  });
  return sampleStd(momentsOf(differences))! * Math.sqrt(size / (size - 1));
}

function sumOf(blocks: Block[], times: Uint16Array): Block {
  const total: Block = { baseline: [], candidate: [] };
  blocks.forEach((block, place) => {
    if (times[place] === 0) return;
    addCounts(total.baseline, block.baseline, times[place]!);
    addCounts(total.candidate, block.candidate, times[place]!);
  });
  return total;
}
