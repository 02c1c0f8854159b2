import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { PairTable } from "../../../shared/metrics/text/pair-table.ts";
import { Vocabulary } from "../../../shared/metrics/text/tokens/vocabulary.ts";
import { bleuTokenizers, clippedMatches, lcsPlaces, unionLcsHits } from "./naive.ts";
import { countsOf, score } from "./scoring.ts";

const seeded = { seed: 1, numRuns: 200 };

// Few distinct words make many ties; the lengths straddle the kernels' strips and segments.
const words = (maxLength: number) =>
  fc
    .constantFrom("ab", "abcd", "abcdefghijkl")
    .chain((letters) => fc.array(fc.constantFrom(...letters.split("")), { maxLength, size: "max" }));
const references = fc.array(words(140), { minLength: 1, maxLength: 3 });
const lines = fc.oneof(
  fc.array(words(90), { maxLength: 4 }),
  fc.array(words(5), { maxLength: 30, size: "max" }),
);
const asLine = (line: string[]) => line.join(" ");
const asText = (text: string[][]) => text.map(asLine).join("\n");
const f1 = (hits: number, ours: number, theirs: number) => hits && (2 * hits) / (ours + theirs);

describe("the kernels equal the definitions", () => {
  test("BLEU's matches", async () => {
    const property = fc.property(words(140), references, (response, theirs) => {
      const counts = countsOf("bleu", asLine(response), theirs.map(asLine));
      for (const order of [1, 2, 3, 4])
        expect(counts[2 * order]).toBe(clippedMatches(response, theirs, order));
    });
    await fc.assert(property, seeded);
  });

  test("ROUGE-N", async () => {
    const property = fc.property(
      words(140),
      references,
      fc.integer({ min: 1, max: 9 }),
      (response, theirs, n) => {
        const scores = theirs.map((reference) =>
          f1(clippedMatches(response, [reference], n), response.length - n + 1, reference.length - n + 1),
        );
        expect(score(`rouge_${n}`, asLine(response), theirs.map(asLine))).toBe(Math.max(...scores));
      },
    );
    await fc.assert(property, seeded);
  });

  test("ROUGE-L", async () => {
    const property = fc.property(words(140), references, (response, theirs) => {
      const scores = theirs.map((reference) =>
        f1(lcsPlaces(response, reference).length, response.length, reference.length),
      );
      expect(score("rouge_l", asLine(response), theirs.map(asLine))).toBe(Math.max(...scores));
    });
    await fc.assert(property, seeded);
  });

  test("ROUGE-Lsum, ties included", async () => {
    const property = fc.property(lines, lines, (response, reference) => {
      const expected = f1(unionLcsHits(response, reference), response.flat().length, reference.flat().length);
      expect(score("rouge_l_sum", asText(response), asText(reference))).toBe(expected);
    });
    await fc.assert(property, seeded);
  });

  test("ROUGE-Lsum on a grid too large to keep whole", async () => {
    const line = async (length: number, seed: number) =>
      (await fc.sample(fc.nat(400), { seed, numRuns: length })).map(String);
    const [short, other] = [await line(1000, 1), await line(1000, 2)];
    const reference = [await line(900, 3), await line(1100, 4)];
    // Repeats add columns to the grid, but nothing to the union.
    const response = [other, ...Array.from({ length: 199 }, () => short)];
    const union = reference.flatMap((theirs) =>
      [...new Set([...lcsPlaces(short, theirs), ...lcsPlaces(other, theirs)])].map((place) => theirs[place]!),
    );
    const hits = clippedMatches(union, [response.flat()], 1);
    expect(score("rouge_l_sum", asText(response), asText(reference))).toBe(f1(hits, 200_000, 2000));
  });

  const characters = Array.from("ab12.,-$' \n\x1f\xa0\ufeff½٣“河😀𝟓𐄀").concat("\ud800");
  const oddText = fc.string({ unit: fc.constantFrom(...characters), maxLength: 30, size: "max" });

  test.each(Object.entries(bleuTokenizers))("the %s tokenizer", async (tokenizer, tokenize) => {
    const property = fc.property(oddText, (text) => {
      const tokens = tokenize(text);
      const reference = asLine(tokens);
      const counts = countsOf("bleu", text, reference, { tokenizer });
      expect(counts[1]).toBe(tokens.length);
      expect(counts[4]).toBe(clippedMatches(tokens, [tokenize(reference)], 2));
    });
    await fc.assert(property, { ...seeded, numRuns: 500 });
  });

  test("on ASCII, the default tokenizers equal intl and ascii", async () => {
    const ascii = fc.string({ unit: "binary-ascii", maxLength: 40, size: "max" });
    const property = fc.property(ascii, ascii, (start, rest) => {
      const texts = [start + rest, rest] as const;
      expect(score("bleu", ...texts)).toBe(score("bleu", ...texts, { tokenizer: "intl" }));
      expect(score("rouge", ...texts)).toBe(score("rouge", ...texts, { tokenizer: "ascii" }));
    });
    await fc.assert(property, seeded);
  });
});

describe("tables", () => {
  test("words with the same hash keep their own ids", () => {
    const vocabulary = new Vocabulary();
    vocabulary.append("ebb low ebb dam low");
    expect([0, 4, 8, 12, 16].map((start) => vocabulary.idOf(start, start + 3, 7))).toEqual([1, 2, 1, 3, 2]);
  });

  test("ids survive growth, and none survives clearing", () => {
    const table = new PairTable();
    const ids = Array.from({ length: 5000 }, (_, at) => at + 1);
    expect(ids.map((id) => table.idOf(id, -id))).toEqual(ids);
    expect(ids.map((id) => table.idOf(id, -id))).toEqual(ids);
    table.clear();
    expect(table.idOf(5000, -5000)).toBe(1);
  });

  test("stems stay right when the stemmer's memory is emptied", () => {
    for (let round = 0; round < 4; round++) {
      const filler = String(round).repeat(600_000);
      expect(score("rouge_1", `${filler} locks opened`, "opening lock", { use_stemmer: true })).toBe(0.8);
    }
  });
});

describe("long texts", () => {
  const numbered = (length: number) => Array.from({ length }, (_, at) => `w${at}`);

  test.each(["bleu", "chrf", "token_f1", "rouge_9"])("%s takes 100,000 words", (name) => {
    const text = asLine(numbered(100_000));
    expect(score(name, text, text)).toBe(1);
  });

  test("an endless pile of accents is compared as it stands, not sorted", () => {
    const pile = (marks: string) => `a${marks.repeat(5000)}`;
    expect(score("rouge_1", pile("\u0301\u0323"), pile("\u0323\u0301"))).toBe(0);
  });

  test("ROUGE-L follows a subsequence through hundreds of strips", () => {
    const all = numbered(10_000);
    const half = asLine(all.filter((_, at) => at % 2 === 0));
    expect(score("rouge_l", asLine(all), half)).toBe(2 / 3);
    expect(score("rouge_l_sum", all.join("\n"), half)).toBe(2 / 3);
  });

  test.each(["rouge_l", "rouge_l_sum"])("%s fails a row past its limit, and scores the next", (name) => {
    const text = "a\n".repeat(500_001);
    expect(() => score(name, text, text)).toThrow(expect.objectContaining({ code: "text_too_long" }));
    expect(score(name, "a\nb", "a\nc")).toBe(0.5);
  });
});
