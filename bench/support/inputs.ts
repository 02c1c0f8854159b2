/** Benchmark inputs: any number of distinct rows, grown from a folder of real ones. */
import { createWriteStream, existsSync, mkdirSync, readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { stringify } from "csv-stringify/sync";
import { randomAt } from "../../shared/stats/random.ts";

export const CACHE = join(import.meta.dirname, "../../.cache/bench");

const SOURCES = {
  sentences: ["mt-de-en", "mt-en-de"],
  long: ["summaries-long"],
  chinese: ["mt-en-zh"],
  tools: ["tools"],
  // Not looked at while tuning.
  russian: ["mt-en-ru"],
  news: ["summaries-news"],
};

export type Kind = keyof typeof SOURCES;

/** Files of different editions have no text in common. */
export async function inputFile(
  data: string,
  kind: Kind,
  rows: number,
  { format = "jsonl", edition = 0 } = {},
) {
  const path = join(CACHE, `${kind}-${rows}${edition ? `-${edition}` : ""}.${format}`);
  if (existsSync(path)) return path;
  mkdirSync(CACHE, { recursive: true });
  const real = SOURCES[kind].flatMap((name) =>
    readFileSync(join(data, `${name}.jsonl`), "utf8")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line)),
  );
  function* lines() {
    for (let id = 0; id < rows; id++) {
      const { response, reference } = real[id % real.length];
      const serial = 2 * (id + edition * 1e6);
      const row = { id, response: varied(response, serial), reference: varied(reference, serial + 1) };
      yield format === "jsonl" ? `${JSON.stringify(row)}\n` : stringify([row], { header: id === 0 });
    }
  }
  const draft = `${path}.${process.pid}`;
  await pipeline(lines, createWriteStream(draft));
  renameSync(draft, path);
  return path;
}

/** Puts a word of its own into each text, so that no cache of whole texts can help anyone. */
function varied(value: any, serial: number) {
  const word = `w${serial.toString(36)}`;
  if (typeof value !== "string") return { ...value, content: word };
  const at = value.indexOf(" ", Math.floor(randomAt(serial) * value.length));
  return at < 0 ? `${value} ${word}` : `${value.slice(0, at)} ${word}${value.slice(at)}`;
}
