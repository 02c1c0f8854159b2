/** Checks that paired rows are the same cases. Ids that only number the rows would pair any two datasets. */
import { count } from "../../util/number-text.ts";
import type { Pairing } from "./pairing.ts";
import { FINGERPRINTED_COLUMNS } from "./score-table.ts";

/** Fewer prompts could fail to match by chance. */
const MIN_PROMPTS = 20;
/** A prompt is more like its partner than like another's: nearly always if it was reworded, by chance half the time. */
const MIN_RESEMBLING = 0.75;

/** Says how the pairs differ, if they seem to be of different datasets. */
export function mismatchOf(pairing: Pairing): string | undefined {
  const findings = FINGERPRINTED_COLUMNS.flatMap((column) => {
    const { checked, differing } = countMismatches(pairing, column);
    return differing > checked / 2
      ? `the ${column} differs in ${count(differing)} of ${count(checked)} pairs checked`
      : [];
  });
  return findings.length > 0 ? findings.join(", and ") : unrelatedPrompts(pairing);
}

/** For runs that the user paired by name, and so vouches for. */
export function mismatchWarning(pairing: Pairing): string | undefined {
  const mismatch = mismatchOf(pairing);
  return mismatch && `The runs may be of different datasets: ${mismatch}.`;
}

function countMismatches(
  { tables, caseOf }: Pairing,
  column: string,
): { checked: number; differing: number } {
  const before = new Map<number, Set<number>>();
  for (const [row, hash] of tables[0].fingerprints.hashes.get(column)!) {
    const at = caseOf[0][row]!;
    before.set(at, (before.get(at) ?? new Set<number>()).add(hash));
  }
  const matches = [...tables[1].fingerprints.hashes.get(column)!].flatMap(
    ([row, hash]) => before.get(caseOf[1][row]!)?.has(hash) ?? [],
  );
  return { checked: matches.length, differing: matches.filter((isSame) => !isSame).length };
}

/** The prompt is often what is being tested, so it need only resemble its partner. */
function unrelatedPrompts({ tables, caseOf, sizes }: Pairing): string | undefined {
  const before = new Map(
    tables[0].fingerprints.words.entries().map(([row, words]) => [caseOf[0][row]!, words]),
  );
  const pairs = [...tables[1].fingerprints.words].flatMap(([row, words]) => {
    const at = caseOf[1][row]!;
    return before.has(at) && sizes[0][at] === 1 && sizes[1][at] === 1
      ? [[before.get(at)!, words] as const]
      : [];
  });
  const resembling = pairs.flatMap(([first, second], i) => {
    const [otherFirst, otherSecond] = pairs[(i + 1) % pairs.length]!;
    // A prompt that the next row has too says nothing about its own.
    if (overlap(first, otherFirst) === 1 || overlap(second, otherSecond) === 1) return [];
    return overlap(first, second) > overlap(first, otherSecond);
  });
  const unlike = resembling.filter((resembles) => !resembles).length;
  if (resembling.length < MIN_PROMPTS || unlike <= (1 - MIN_RESEMBLING) * resembling.length) return undefined;
  return `the prompts are no more alike in a pair than across pairs (${count(resembling.length)} checked)`;
}

/** Jaccard's index. */
function overlap(a: Set<string>, b: Set<string>): number {
  const shared = a.intersection(b).size;
  return shared / (a.size + b.size - shared);
}
