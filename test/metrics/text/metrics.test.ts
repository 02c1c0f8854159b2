import { describe, expect, test } from "vitest";
import { Row } from "../../../shared/dataset/rows/row.ts";
import { textMetrics } from "../../../shared/metrics/registry.ts";
import { corpusScore, countsOf, create, score } from "./scoring.ts";

const ALL = textMetrics.map(({ name }) => name);
const BY_WORDS = ["bleu", "token_f1", "rouge_1", "rouge_2", "rouge_l", "rouge_l_sum"];

describe("known values", () => {
  // The first four BLEU and first three ROUGE scores are Vertex AI's own; the rest are the libraries'.
  test.each([
    ["Hello, how are you?", "Hello, how are you?", 1, 1],
    ["I'm good", "I am good", 0.189959, 0.666667],
    ["The cat lay on the mat.", "The cat sat on the mat.", 0.488923, 0.833333],
    [
      "The quick brown fox jumps over the lazy dog",
      "A fast brown fox leaps across the sleeping dog",
      0.113395825,
      0.444444,
    ],
    ["the cat sat down", "The Cat sat down", 0.319472, 1],
    ["It costs $3.50, in 2024.", "It costs $3.50 in 2024.", 0.488923, 1],
    ["Paris", "Paris", 0, 1],
  ])("%s", (response, reference, bleu, rouge) => {
    expect(score("bleu", response, reference, { use_effective_order: false })).toBeCloseTo(bleu, 6);
    expect(score("rouge", response, reference)).toBeCloseTo(rouge, 6);
  });

  test("a short right answer has a BLEU of 1", () => {
    expect(score("bleu", "Paris", "Paris")).toBe(1);
  });

  test("13a reads numbers and markup its own way", () => {
    const options = { tokenizer: "13a" };
    expect(score("bleu", "It costs $3.50, in 2024.", "It costs $3.50 in 2024.", options)).toBeCloseTo(0.5, 6);
    expect(score("bleu", "a &amp;lt; b<skipped> lo-\nck &quot;", 'a < b lock "', options)).toBe(1);
  });

  test("zh splits ideographs and curly quotes, but not kana or the rarer ideographs", () => {
    const length = (text: string) => countsOf("bleu", text, "", { tokenizer: "zh" })[1];
    expect(["河水", "“ebb”", "みず", "𠮷𩸽", " .5"].map(length)).toEqual([2, 3, 1, 1, 1]);
  });

  test("chrF averages over the orders that both texts have, and ignores spaces", () => {
    const recall = (2 / 3 + 1 / 2) / 2;
    expect(score("chrf", "a b", "abc")).toBeCloseTo((5 * recall) / (4 + recall), 12);
  });

  test("exact_match neither trims nor folds", () => {
    expect(["ebb", "ebb ", "Ebb"].map((response) => score("exact_match", response, "ebb"))).toEqual([
      1, 0, 0,
    ]);
  });

  test.each([
    ["The Lock-keeper!", "a lockkeeper", 1],
    ["the north gate", "gate", 2 / 3],
    ["it’s open", "it's open", 1],
    ["año", "ño", 0],
    ["A.", "a", 1],
    ["", "A", 0],
    ["+", "-", 0],
  ])("token_f1 of %j against %j", (response, reference, expected) => {
    expect(score("token_f1", response, reference)).toBe(expected);
  });
});

describe("other scripts", () => {
  test.each([
    ["河水今天很高", "河水今天很低"],
    ["नदी में पानी है", "नदी में पानी था"],
    ["шлюз открыт с утра", "шлюз открыт с вечера"],
    ["วันนี้น้ำในคลองสูง", "วันนี้น้ำในคลองต่ำ"],
    ["ボートはもう出ました", "ボートはもう来ました"],
  ])("%s scores 1 against itself and high against a close text", (text, close) => {
    for (const name of [...BY_WORDS, "chrf"]) {
      expect(score(name, text, text)).toBe(1);
      expect(score(name, text, close)).toBeGreaterThan(0.5);
      expect(score(name, text, close)).toBeLessThan(1);
    }
  });

  test("rouge_1 takes whole words, in any case", () => {
    expect(score("rouge_1", "шлюз открыт", "ШЛЮЗ Открыт")).toBe(1);
    expect(score("rouge_1", "año", "a o")).toBe(0);
    expect(score("rouge_1", "año", "a o", { tokenizer: "ascii" })).toBe(1);
  });

  test.each(BY_WORDS)("%s takes composed and decomposed spellings as equal", (name) => {
    const text = "écluse fermée 수문 ゲート";
    expect(score(name, text.normalize("NFD"), text)).toBe(1);
  });

  test.each(["?!", "❤️"])("%s has no words for ROUGE, but matches itself elsewhere", (text) => {
    expect(score("rouge_1", text, text)).toBe(0);
    for (const name of ["exact_match", "token_f1", "bleu", "chrf"]) expect(score(name, text, text)).toBe(1);
  });
});

describe("lines and sentences", () => {
  const splitting = { split_summaries: true };

  test("only rouge_l_sum forgives swapped lines", () => {
    const texts = ["the gate opened\nthe water fell", "the water fell\nthe gate opened"] as const;
    expect(score("rouge_l", ...texts)).toBe(0.5);
    expect(score("rouge_l_sum", ...texts)).toBe(1);
  });

  test.each([
    ["Gates open. ", "Water falls. "],
    ['"Open it!" ', "Who asked? "],
    ["闸门开了。", "水位下降。"],
    ["पानी गिरा। ", "द्वार खुला। "],
  ])("split_summaries ends a sentence after %j", (first, second) => {
    expect(score("rouge_l_sum", first + second, second + first)).toBeLessThan(1);
    expect(score("rouge_l_sum", first + second, second + first, splitting)).toBe(1);
  });

  test.each(["Dr. ", "J. ", "e.g. ", "well... ", "3.", "line\n"])("and not after %j", (first) => {
    expect(score("rouge_l_sum", `${first}5`, `5 ${first}`, splitting)).toBeLessThan(1);
  });
});

describe("empty text", () => {
  test.each(ALL)("%s scores 0 for a blank response or reference", (name) => {
    for (const blank of ["", "   ", "\f"]) expect(score(name, blank, "open the gate")).toBe(0);
    expect(score(name, "open the gate", " ")).toBe(0);
  });

  test.each(["bleu", "chrf"])("corpus %s of nothing is 0", (name) => {
    expect(corpusScore(name, [["", ""]])).toBe(0);
  });

  test.each(ALL)("%s fails a row without a reference, however often it is asked", (name) => {
    const metric = create(name);
    const row = new Row({ response: "ebb" });
    const missing = expect.objectContaining({ code: "missing_column" });
    expect(() => metric.score(row)).toThrow(missing);
    expect(() => metric.score(row)).toThrow(missing);
  });
});

describe("several references", () => {
  test.each([...BY_WORDS, "exact_match", "chrf"])("%s finds the one that matches", (name) => {
    expect(score(name, "the lock is open", ["the gate is shut", "the lock is open"])).toBe(1);
  });

  test("BLEU pools their n-grams, but never joins them", () => {
    expect(countsOf("bleu", "a b c d", ["a b", "c d"])).toEqual([2, 4, 4, 3, 2, 2, 0, 1, 0]);
  });

  test("BLEU takes the nearest length, and the shorter of two", () => {
    expect(countsOf("bleu", "a b c", ["a", "a b c d", "a b"])[0]).toBe(2);
  });

  test("every row counts in corpus BLEU, whatever its number of references", () => {
    const corpus = corpusScore("bleu", [
      ["the lock is open", ["the gate is shut", "the lock is open"]],
      ["the tide is low", "the tide is high"],
      ["boats wait in line", ["no boats", "boats wait outside", "they stand in line"]],
    ]);
    expect(corpus).toBeCloseTo(((11 / 12) * (7 / 9) * (3 / 6) * (1 / 3)) ** 0.25, 12);
  });
});

describe("signatures", () => {
  test("rouge signs as the metric that it stands for", () => {
    expect(create("rouge").signature).toEqual(create("rouge_l_sum").signature);
    expect(create("rouge", { rouge_type: "rouge3", split_summaries: true }).signature).toEqual(
      create("rouge_3").signature,
    );
  });

  test.each([
    ["bleu", { tokenizer: "13a" }],
    ["bleu", { use_effective_order: false }],
    ["rouge", { rouge_type: "rougeL" }],
    ["rouge_1", { tokenizer: "ascii" }],
    ["rouge_1", { use_stemmer: true }],
    ["rouge_l_sum", { split_summaries: true }],
  ])("%s signs %j", (name, options) => {
    expect(create(name, options).signature).not.toEqual(create(name).signature);
  });
});

test("metrics with different options score one row independently", () => {
  const row = new Row({ response: "gates opened", reference: "gate opened" });
  const metrics = [create("rouge_l"), create("rouge_l", { use_stemmer: true }), create("rouge_1")];
  expect(metrics.map((metric) => metric.score(row))).toEqual([0.5, 1, 0.5]);
});
