/** Shows two texts side by side, and marks in each the words that the other lacks. */
import { diffArrays } from "diff";
import type { ComponentChildren, VNode } from "preact";
import { Field } from "./dialog.tsx";

const TIME_LIMIT_MS = 300;
/** Finds the words of scripts that are written without spaces, too. */
const segmenter = new Intl.Segmenter(undefined, { granularity: "word" });

export interface Labelled {
  label: string;
  text: string;
}

export function WordDiff({ before, after }: { before: Labelled; after: Labelled }): VNode {
  const [oldWords, newWords] = [wordsOf(before.text), wordsOf(after.text)];
  const changes = diffArrays(oldWords.map(bare), newWords.map(bare), { timeout: TIME_LIMIT_MS });
  const marked = (words: string[], others: "added" | "removed", Mark: "ins" | "del"): ComponentChildren =>
    changes
      ?.filter((change) => !change[others])
      .map(({ added, removed, count }) => {
        const text = words.splice(0, count).join("");
        const { length } = text.trimEnd();
        return added || removed ? [<Mark>{text.slice(0, length)}</Mark>, text.slice(length)] : text;
      });
  return (
    <>
      <div class="pair">
        <Field label={before.label}>{marked(oldWords, "added", "del") ?? before.text}</Field>
        <Field label={after.label}>{marked(newWords, "removed", "ins") ?? after.text}</Field>
      </div>
      {!changes && <p class="note">These texts differ in too many words to mark them.</p>}
    </>
  );
}

const bare = (word: string): string => word.trim();

/** Each word keeps the spaces behind it, so that a run of changed words is marked as one. */
function wordsOf(text: string): string[] {
  const words: string[] = [];
  for (const { segment } of segmenter.segment(text)) {
    if (words.length > 0 && segment.trim() === "") words[words.length - 1] += segment;
    else words.push(segment);
  }
  return words;
}
