import { expect, test } from "vitest";
import { readSpecFile } from "../../shared/spec/spec-file.ts";
import { parseSpec } from "../../shared/spec/spec.ts";
import { MemoryBucket } from "../fakes/memory-backend.ts";

const TEXT = "experiment: café\nrun: 2\nslice_by: language\nmetrics:\n  - bleu\n  - rouge_l\ngate:\n";

async function read(content: string | Uint8Array) {
  const bucket = new MemoryBucket();
  await bucket.write("evalweir.yaml", content);
  return parseSpec(await readSpecFile(bucket, (await bucket.stat("evalweir.yaml"))!));
}

test.each([
  ["clean", TEXT],
  ["with a byte-order mark and CRLF", `\ufeff${TEXT.replaceAll("\n", "\r\n")}`],
  ["with CR", TEXT.replaceAll("\n", "\r")],
  ["in UTF-16, as PowerShell saves it", Buffer.from(`\ufeff${TEXT}`, "utf16le")],
  ["with its metrics on one line", TEXT.replace("\n  - bleu\n  -", " bleu,")],
])("a spec reads the same %s", async (_, content) => {
  const spec = await read(content);
  expect(spec).toEqual({
    experiment: "café",
    run: "2",
    slice_by: ["language"],
    metrics: [{ metric: "bleu" }, { metric: "rouge_l" }],
  });
  expect(parseSpec(JSON.parse(JSON.stringify(spec)))).toEqual(spec);
});

const aliases = Array.from({ length: 30 }, (_, i) => `a${i + 1}: &a${i + 1} [*a${i}, *a${i}]`);

test.each([
  ["a no-break space", "run:\u00a0v2\nmetrics: [bleu]", "run:<special space>v2"],
  ["a repeated key", "metrics: [bleu]\nmetrics: [chrf]", "line 2"],
  ["a bare condition", "gate:\n  require:\n    bleu: >= 0.3", 'in quotes, as in ">= 0.3"'],
  ["a bare strict condition", "gate:\n  require:\n    bleu: > 0.3", 'in quotes, as in "> 0.3"'],
  ["a bare condition in braces", "gate: { require: { bleu: >=0.3 } }", 'in quotes, as in ">=0.3"'],
  ["Latin-1", Buffer.from(TEXT, "latin1"), "not UTF-8"],
  ["a version that YAML reads as a number", "run: 1.10", "quote"],
  ["a percentage for a share", "max_failed: 5", "from 0 to 1"],
  ["aliases that explode", ["a0: &a0 [x]", ...aliases].join("\n"), "alias"],
  ["endless nesting", `metrics: ${"[".repeat(100_000)}`, "evalweir.yaml"],
  ["an alias inside its own anchor", "metrics: &a [{ metric: json_schema, schema: *a }]", "nested"],
  [
    "deep options",
    `metrics: [{ metric: json_schema, schema: ${"[".repeat(200)}${"]".repeat(200)} }]`,
    "nested",
  ],
])("%s is refused with its cause", async (_, content, cause) => {
  await expect(read(content)).rejects.toMatchObject({
    code: "bad_spec",
    message: expect.stringContaining(cause),
  });
});

test("a number that stands for text keeps its digits", async () => {
  const spec = await read(`
budget_usd: 2.50
metrics:
  - { metric: contains, value: [007, 19.90, 12345678901234567891, 42] }
  - { metric: classification, labels: [01, 02] }
  - { metric: json_schema, schema: { const: { value: 1.0 } } }
`);
  expect(spec).toMatchObject({
    budget_usd: 2.5,
    metrics: [
      { value: ["007", "19.90", "12345678901234567891", 42] },
      { labels: ["01", "02"] },
      { schema: { const: { value: 1 } } },
    ],
  });
});
