/** Finds the places where a response states its answer, as in "The answer is …" and "Final answer: …". */

export interface Statement<Answer> {
  answer: Answer;
  /** Where the words that announce it begin. */
  index: number;
  /** True if the response calls it final. */
  isFinal: boolean;
}

const LEAD = new RegExp(
  [
    String.raw`\b(final[ _])?(?:answer|(?:correct|best|right) (?:option|choice))[*_"]{0,3}` +
      String.raw`(?: (?:to (?:the|this) \w+ )?(?:is|(?:would|should|must) be)\b| ?[:：=>]|[ *]{0,3}\n)`,
    "答案[是为：:]",
  ].join("|"),
  "gi",
);
/** Punctuation and words that may stand between the announcement and the answer. */
const FILLER =
  /^(?:[\s:：*_"'`…]|\.{3}|\b(?:option|choice|letter|therefore|thus|approximately|about|(?:most )?likely)\b)*/i;
/** Words before an announcement by which the response does not commit to it. */
const DISCLAIMER = /\b(?:(?:if|whether|suppose|assume|assuming) (?:that )?(?:the )?|(?:wrong|incorrect) )$/i;
/** A model without a stop sequence often goes on to invent the next question, and answers that too. */
const NEXT_QUESTION = /^(?:Q|Question|Problem):/gm;
/** How much of the text after an announcement is read. */
const LOOK_AHEAD = 400;

/** `read` takes the text that follows an announcement, and returns undefined unless it begins with an answer. */
export function statementsIn<Answer>(
  text: string,
  read: (following: string) => Answer | undefined,
): Statement<Answer>[] {
  const statements: Statement<Answer>[] = [];
  let end = Infinity;
  for (const { 0: lead, 1: final, index } of text.matchAll(LEAD)) {
    if (index > end) break;
    if (DISCLAIMER.test(text.slice(Math.max(0, index - 20), index))) continue;
    const start = index + lead.length;
    const answer = read(text.slice(start, start + LOOK_AHEAD).replace(FILLER, ""));
    if (answer === undefined) continue;
    if (statements.length === 0) {
      NEXT_QUESTION.lastIndex = start;
      end = NEXT_QUESTION.exec(text)?.index ?? Infinity;
    }
    statements.push({ answer, index, isFinal: final !== undefined });
  }
  return statements;
}
