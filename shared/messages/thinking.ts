/** Separates a model's thinking from its answer, where both are in one text. */

export interface ThinkingAndAnswer {
  /** Undefined if the text has none. */
  thinking: string | undefined;
  /** Empty if the model never got past its thinking. */
  answer: string;
}

/** The marks that open and close thinking, in the chat templates of open models and in common prompts. */
const MARKS = [
  ["<think>", "</think>"],
  ["<thinking>", "</thinking>"],
  ["<thought>", "</thought>"],
  ["<reasoning>", "</reasoning>"],
  ["<seed:think>", "</seed:think>"],
  ["[THINK]", "[/THINK]"],
  ["◁think▷", "◁/think▷"],
  ["<|channel>thought", "<channel|>"],
] as const;

const MAY_OPEN = /^\s*(?:[<◁]|\[THINK\]|analysis\S)/;

const HARMONY_START = /^\s*(?:<\|start\|>assistant)?<\|channel\|>/;
const HARMONY_MESSAGE = /<\|channel\|>(\w*)(.*?)(?:<\|message\|>(.*?))?(?:<\|(?:end|return|call)\|>|$)/gs;
/** What is left of the harmony format when a server drops its special tokens. */
const BARE_HARMONY = /^analysis(\S.*?)assistantfinal/s;

/**
 * Only thinking at the start counts, so an answer that speaks of these marks stays whole. A text without thinking
 * comes back unchanged.
 */
export function splitThinking(text: string): ThinkingAndAnswer {
  const split = MAY_OPEN.test(text) ? (splitHarmony(text) ?? splitMarked(text)) : undefined;
  return split ?? splitUnopened(text) ?? { thinking: undefined, answer: text };
}

function splitMarked(text: string): ThinkingAndAnswer | undefined {
  const thoughts: string[] = [];
  let rest = text.trimStart();
  for (let marks; (marks = MARKS.find(([open]) => rest.startsWith(open)));) {
    const [open, close] = marks;
    const end = rest.indexOf(close);
    thoughts.push(rest.slice(open.length, end < 0 ? undefined : end).trim());
    rest = end < 0 ? "" : rest.slice(end + close.length).trimStart();
  }
  return thoughts.length > 0 ? { thinking: thoughts.join("\n\n"), answer: rest } : undefined;
}

/** OpenAI's open models think in the channel `analysis`. A message to a tool keeps its header, which names the tool. */
function splitHarmony(text: string): ThinkingAndAnswer | undefined {
  const bare = BARE_HARMONY.exec(text);
  if (bare) return { thinking: bare[1], answer: text.slice(bare[0].length) };
  if (!HARMONY_START.test(text)) return undefined;
  const thoughts: string[] = [];
  const answers: string[] = [];
  for (const [whole, channel, header = "", body = ""] of text.matchAll(HARMONY_MESSAGE)) {
    if (header.includes("to=")) answers.push(whole);
    else (channel === "final" ? answers : thoughts).push(body);
  }
  return { thinking: thoughts.join("\n\n"), answer: answers.join("\n") };
}

/**
 * Some chat templates end the prompt with `<think>`, so the reply only closes it. A tag that is quoted, in
 * mid-sentence or inside JSON is the answer's own text.
 */
function splitUnopened(text: string): ThinkingAndAnswer | undefined {
  const end = text.indexOf("</think>");
  if (end < 0) return undefined;
  const [before, after] = [text.slice(0, end), text.slice(end + "</think>".length)];
  if (before.includes("<think>") || /^\s*(?:\{\s*"|\[\s*["{]|```)/.test(before)) return undefined;
  const endsThinking = /(?:^|[\n.!?。])$/.test(before.slice(-1)) || /^\r?\n/.test(after);
  return endsThinking ? { thinking: before.trim(), answer: after.trimStart() } : undefined;
}
