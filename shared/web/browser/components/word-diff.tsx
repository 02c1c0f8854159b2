/** Shows two texts side by side, and marks in each the words that the other lacks. */
import { diffArrays } from "diff";
import type { ComponentChildren, VNode } from "preact";
import { foldText } from "../../../util/normalize.ts";
import { Field } from "./dialog.tsx";

const TIME_LIMIT_MS = 300;
const SPACE_SIGNS: Record<string, string> = { " ": "·", "\n": "↵\n", "\r": "␍", "\t": "→" };
/** Finds the words of scripts that are written without spaces, too. */
const segmenter = new Intl.Segmenter(undefined, { granularity: "word" });

export interface Labelled {
  label: string;
  text: string;
}

interface WordDiffProps {
  before: Labelled;
  after: Labelled;
  /** What the metrics overlook, and is therefore not marked: white space around the texts, and case. */
  trim?: boolean;
  ignoreCase?: boolean;
}

export function WordDiff({ before, after, trim = false, ignoreCase = false }: WordDiffProps): VNode {
  const fold = (text: string): string => (ignoreCase ? foldText(text, true) : text);
  const [oldText, newText] = [before, after].map(({ text }) => (trim ? text.trim() : text)) as [
    string,
    string,
  ];
  const differsInSpace =
    fold(oldText) !== fold(newText) && fold(squeezed(oldText)) === fold(squeezed(newText));
  // Beside a changed word, white space would only distract. Alone, it is what lost the match.
  const split = differsInSpace ? (text: string) => text.match(/\s|\S+/g) ?? [] : wordsOf;
  const keyOf = (word: string): string => fold(differsInSpace ? word : word.trim());
  const [oldWords, newWords] = [split(oldText), split(newText)];
  const changes = diffArrays(oldWords.map(keyOf), newWords.map(keyOf), { timeout: TIME_LIMIT_MS });
  const marked = (words: string[], others: "added" | "removed", Mark: "ins" | "del"): ComponentChildren =>
    changes
      ?.filter((change) => !change[others])
      .map(({ added, removed, count }) => {
        const text = words.splice(0, count).join("");
        if (!added && !removed) return text;
        if (differsInSpace)
          return <Mark>{text.replaceAll(/\s/g, (space) => SPACE_SIGNS[space] ?? "␣")}</Mark>;
        const { length } = text.trimEnd();
        return [<Mark>{text.slice(0, length)}</Mark>, text.slice(length)];
      });
  return (
    <>
      <div class="pair">
        <Field label={before.label}>{marked(oldWords, "added", "del") ?? before.text}</Field>
        <Field label={after.label}>{marked(newWords, "removed", "ins") ?? after.text}</Field>
      </div>
      {!changes && <p class="note">These texts differ in too many words to mark them.</p>}
      {differsInSpace && <p class="note">These texts differ only in white space.</p>}
    </>
  );
}

const squeezed = (text: string): string => text.trim().replaceAll(/\s+/g, " ");

/** Each word keeps the spaces behind it, so that a run of changed words is marked as one. */
function wordsOf(text: string): string[] {
  const words: string[] = [];
  for (const { segment } of segmenter.segment(text)) {
    if (words.length > 0 && segment.trim() === "") words[words.length - 1] += segment;
    else words.push(segment);
  }
  return words;
}
