/** Benchmark inputs: any number of distinct rows, grown from a folder of real ones. */
import { createWriteStream, existsSync, globSync, mkdirSync, readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { stringify } from "csv-stringify/sync";
import { randomAt } from "../../shared/stats/random.ts";

export const CACHE = join(import.meta.dirname, "../../.cache/bench");
/** How many traces the files in `traces/` hold together. */
export const TRACES_IN_A_COPY = 70;

/** Makes the row with this index. Each text of a file has a serial number, and a row may use this one and the next. */
type RowMaker = (index: number, serial: number) => object;
type Source = [files: string[], grow: (real: any[]) => RowMaker];

const SOURCES = {
  sentences: [["mt-de-en", "mt-en-de"], pairs],
  long: [["summaries-long"], pairs],
  chinese: [["mt-en-zh"], pairs],
  tools: [["tools"], pairs],
  russian: [["mt-en-ru"], pairs],
  news: [["summaries-news"], pairs],
  digests: [["summaries-news"], digests],
  chats: [["chat"], chats],
  agents: [["agent-airline-1", "agent-airline-2"], agentRuns],
  "top-10": [["retrieval-dl19", "retrieval-dl19-b"], rankings(10, 5)],
  "top-100": [["retrieval-dl19", "retrieval-dl19-b"], rankings(100, 20)],
  gsm8k: [["math-gsm8k"], solutions],
  math: [["math-boxed"], solutions],
  choices: [["choice-mmlu-pro"], solutions],
  trials: [["math-gsm8k"], trials],
  groups: [["rag-ragtruth"], groups],
} satisfies Record<string, Source>;

export type Kind = keyof typeof SOURCES | "traces";

/** Files of different editions have no text in common. Traces come in whole copies, so `rows` is rounded up. */
export async function inputFile(
  data: string,
  kind: Kind,
  rows: number,
  { format = "jsonl", edition = 0 } = {},
) {
  const path = join(CACHE, `${kind}-${rows}${edition ? `-${edition}` : ""}.${format}`);
  if (existsSync(path)) return path;
  mkdirSync(CACHE, { recursive: true });
  function* lines([files, grow]: Source) {
    const texts = files.flatMap((name) =>
      readFileSync(join(data, `${name}.jsonl`), "utf8")
        .trim()
        .split("\n"),
    );
    const rowAt = grow(texts.map((line) => JSON.parse(line)));
    for (let index = 0; index < rows; index++) {
      const row = rowAt(index, 2 * (index + edition * 1e6));
      yield format === "jsonl" ? `${JSON.stringify(row)}\n` : stringify([row], { header: index === 0 });
    }
  }
  const draft = `${path}.${process.pid}`;
  await pipeline(kind === "traces" ? traces(data, rows) : lines(SOURCES[kind]), createWriteStream(draft));
  renameSync(draft, path);
  return path;
}

function pairs(real: any[]): RowMaker {
  return (id, serial) => {
    const { response, reference } = real[id % real.length];
    return { id, response: varied(response, serial), reference: varied(reference, serial + 1) };
  };
}

/** Three summaries in one text, a line for each: about 200 words. */
function digests(real: any[]): RowMaker {
  const joined = (at: number, column: string) =>
    [0, 1, 2].map((next) => real[(at + 7 * next) % real.length][column]).join("\n");
  return pairs(
    real.map((_, at) => ({ response: joined(at, "response"), reference: joined(at, "reference") })),
  );
}

/** Logs of two turns. The first answer stands in for a reference, since the second mostly revises it. */
function chats(real: any[]): RowMaker {
  return (id, serial) => {
    const { category, messages } = real[id % real.length];
    const own = messages.map((message: any) => ({ ...message, content: varied(message.content, serial) }));
    return { id, category, messages: own, reference: varied(messages[1].content, serial + 1) };
  };
}

/** tau-bench's own rows, with each copy's tasks under new ids. */
function agentRuns(real: any[]): RowMaker {
  return (index) => {
    const row = real[index % real.length];
    return { ...row, task_id: row.task_id + real.length * Math.floor(index / real.length) };
  };
}

/** Rankings cut to `depth`, with up to `judged` of their judgements, and ids that no other row has. */
function rankings(depth: number, judged: number) {
  return (real: any[]): RowMaker => {
    const grades = real.map(({ relevance }) => Object.entries(relevance));
    return (index) => {
      const own = (id: string) => `d${(Number(id) + index * 7919) % 1e7}`;
      const all = grades[index % real.length]!;
      const start = Math.floor(randomAt(index) * Math.max(0, all.length - judged));
      return {
        id: `q${index}`,
        retrieved_ids: real[index % real.length].retrieved_ids.slice(0, depth).map(own),
        relevance: Object.fromEntries(
          all.slice(start, start + judged).map(([id, grade]) => [own(id), grade]),
        ),
      };
    };
  };
}

/** Solutions in prose. Their answers repeat, which helps only math-verify, since it caches what it has parsed. */
function solutions(all: any[]): RowMaker {
  const real = all.filter(({ reference }) => !/\d[a-z]/.test(reference));
  return (index) => {
    const { response, reference } = real[index % real.length];
    return { id: `q${index}`, response: `w${index.toString(26).replace(/\d/g, "z")} ${response}`, reference };
  };
}

/** Five solutions under each id. */
function trials(real: any[]): RowMaker {
  const solutionAt = solutions(real);
  return (index, serial) => ({ ...solutionAt(index, serial), id: `q${Math.floor(index / 5)}` });
}

/** Several models' labelled answers to each question, with each copy's questions under new ids. */
function groups(real: any[]): RowMaker {
  return (id) => {
    const { source_id, model, prompt, human_grounded } = real[id % real.length];
    return { id, source_id: `${source_id}-${Math.floor(id / real.length)}`, model, prompt, human_grounded };
  };
}

/** Every export in `traces/`, repeated under new ids. */
function* traces(data: string, count: number) {
  const exported = globSync(join(data, "traces/*.jsonl"))
    .map((name) => readFileSync(name, "utf8"))
    .join("");
  for (let copy = 0; copy * TRACES_IN_A_COPY < count; copy++)
    yield exported.replaceAll(/("traceId": ?")\w{6}/g, `$1${copy.toString(16).padStart(6, "0")}`);
}

/** Puts a word of its own into each text, so that no cache of whole texts can help anyone. */
function varied(value: any, serial: number) {
  const word = `w${serial.toString(36)}`;
  if (typeof value !== "string") return { ...value, content: word };
  const at = value.indexOf(" ", Math.floor(randomAt(serial) * value.length));
  return at < 0 ? `${value} ${word}` : `${value.slice(0, at)} ${word}${value.slice(at)}`;
}
