/**
 * Checks the text metrics against scores from sacreBLEU and rouge-score.
 * docs/text-metrics.md describes the folder.
 */
import { Row } from "../../shared/dataset/rows/row.ts";
import type { ComputedMetric, Scored } from "../../shared/metrics/metric.ts";
import { messageOf } from "../../shared/util/errors.ts";
import { create } from "../metrics/scoring.ts";
import { readJson, readJsonl } from "./outside.ts";

type Cells = Record<string, unknown>;

const TOLERANCE = 1e-6;
const NON_LATIN = ["mt-en-zh", "mt-en-ja", "mt-en-ru"];
const UNSPACED = ["edge", "mt-en-zh", "mt-en-ja"];
const SPACED = ["mt-de-en", "mt-en-de", "mt-en-de-b", "mt-en-ru", "summaries-news", "summaries-long"];
const ROUGES = ["rouge_1", "rouge_2", "rouge_l", "rouge_l_sum"];

let compared = 0;
let faults = 0;

function expect(holds: boolean, fault: string): void {
  compared++;
  if (!holds && ++faults <= 50) console.error(`MISMATCH ${fault}`);
}

function expectClose(actual: number, expected: unknown, where: string): void {
  const isClose = typeof expected === "number" && Math.abs(actual - expected) <= TOLERANCE;
  expect(isClose, `${where}: got ${actual}, expected ${String(expected)}`);
}

function score(metric: ComputedMetric, cells: Cells): Pick<Scored, "score" | "counts"> {
  const verdict = metric.score(new Row(cells));
  return typeof verdict === "number" ? { score: verdict } : (verdict as Scored);
}

/** Our metric for each column of a file's expected values. */
function metricsFor(file: string): [column: string, metric: ComputedMetric][] {
  const tokenizers = UNSPACED.includes(file) ? ["13a", "intl", "zh", "char"] : ["13a", "intl"];
  return Object.entries({
    exact_match: create("exact_match"),
    chrf: create("chrf"),
    ...Object.fromEntries([
      ...tokenizers.map((tokenizer) => [`bleu_${tokenizer}`, create("bleu", { tokenizer })]),
      ...ROUGES.map((name) => [name, create(name, { tokenizer: "ascii" })]),
      ...ROUGES.map((name) => [`${name}_stem`, create(name, { tokenizer: "ascii", use_stemmer: true })]),
    ]),
  });
}

function checkNamedTokenizers(file: string, rows: Cells[], expected: Cells[]): void {
  const summary = readJson<{ means: Cells; corpus: Cells }>(`data/expected/${file}.summary.json`);
  for (const [column, metric] of metricsFor(file)) {
    let total = 0;
    const sums: number[] = [];
    for (const [at, row] of rows.entries()) {
      const outcome = score(metric, row);
      expectClose(outcome.score, expected[at]?.[column], `${file} ${String(row.id)} ${column}`);
      total += outcome.score;
      outcome.counts?.forEach((count, place) => (sums[place] = (sums[place] ?? 0) + count));
    }
    expectClose(total / rows.length, summary.means[column], `${file} mean ${column}`);
    if (metric.corpus) expectClose(metric.corpus(sums), summary.corpus[column], `${file} corpus ${column}`);
  }
}

function checkDefaultsOnAscii(file: string, rows: Cells[], expected: Cells[]): void {
  for (const name of ["bleu", ...ROUGES]) {
    const metric = create(name);
    for (const [at, row] of rows.entries()) {
      if (/\P{ASCII}/u.test(String(row.response) + String(row.reference))) continue;
      const theirs = expected[at]?.[name === "bleu" ? "bleu_intl" : name];
      expectClose(score(metric, row).score, theirs, `${file} ${String(row.id)} default ${name}`);
    }
  }
}

/** A text scores 1 against itself, and high against itself less a character; real translations seldom get 0. */
function checkDefaultsOnOtherScripts(file: string, rows: Cells[]): void {
  const references = rows.map((row) => String(row.reference)).filter((text) => /\p{L}/u.test(text));
  for (const name of ["bleu", "token_f1", "rouge_1", "rouge_l", "rouge_l_sum"]) {
    const metric = create(name);
    let close = 0;
    for (const reference of references) {
      expectClose(
        score(metric, { response: reference, reference }).score,
        1,
        `${file} ${name} of ${reference}`,
      );
      close +=
        score(metric, { response: reference.replace(/\p{L}/u, ""), reference }).score / references.length;
    }
    const zeros = rows.filter((row) => score(metric, row).score === 0).length;
    expect(close > 0.8, `${file} ${name}: close texts average ${close}`);
    expect(zeros < 0.05 * rows.length, `${file} ${name}: ${zeros} rows score 0`);
    console.log(`  default ${name}: close texts average ${close.toFixed(3)}; ${zeros} rows score 0`);
  }
}

for (const file of [...UNSPACED, ...SPACED]) {
  try {
    const rows = readJsonl<Cells>(`data/${file}.jsonl`);
    const expected = readJsonl<Cells>(`data/expected/${file}.jsonl`);
    console.log(`${file}: ${rows.length} rows`);
    expect(rows.length === expected.length, `${file}: ${expected.length} rows of expected values`);
    checkNamedTokenizers(file, rows, expected);
    checkDefaultsOnAscii(file, rows, expected);
    if (NON_LATIN.includes(file)) checkDefaultsOnOtherScripts(file, rows);
  } catch (error) {
    expect(false, `${file}: ${messageOf(error)}`);
  }
}
console.log(`${compared} values compared, ${faults} mismatches`);
process.exitCode = faults === 0 ? 0 : 1;
