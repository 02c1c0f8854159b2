import { Readable } from "node:stream";
import Papa from "papaparse";
import { describe, expect, test } from "vitest";
import { readBytes } from "../../../shared/ports/bucket.ts";
import { exportFiles } from "../../../shared/results/export/export.ts";
import { markdown } from "../../../shared/results/export/markdown.ts";
import type { ExportFormat } from "../../../shared/spec/gate.ts";
import { results, scoring, times } from "../../support/results.ts";

async function exported(format: ExportFormat, rows: unknown[] | string, spec?: object) {
  const files = await exportFiles(await results().stored(rows, spec), format);
  return Promise.all(files.map(async ({ content }) => (await Array.fromAsync(content)).join("")));
}

const DIGITS =
  '{"id": 9007199254740993, "response": "1", "price": 1.10, "tags": {"a": ["},\\"", 12345678901234567890]}}\n' +
  '{"id": 9007199254740992, "response": "x", "__proto__": "kept"}';

test("JSONL is the table, byte for byte", async () => {
  const [first, second] = (await exported("jsonl", DIGITS))[0]!.split("\n");
  expect(first).toBe(`${DIGITS.split("\n")[0]!.slice(0, -1)},"quality/score":1}`);
  expect(JSON.parse(second!)["quality/status"]).toBe("failed");
});

const SPACED =
  '{ "a\\"" : "\\\\" , "b" : [ "]", {"c": "\\\\\\""} ], "\\u0061\\"": "\\ud800\\u00e9", "response" : "1" }';

test("escapes, spaces and a repeated key read as JSON reads them", async () => {
  const [head, row] = Papa.parse<string[]>((await exported("csv", SPACED))[0]!).data;
  expect(head).toEqual(['a"', "b", "response", "quality/score"]);
  expect([row![0], JSON.parse(row![1]!)]).toEqual(["\uFFFDé", JSON.parse(SPACED).b]);
  expect(JSON.parse((await exported("bigquery", SPACED))[0]!)).toMatchObject({ a_: "\uFFFDé", b: row![1] });
});

describe.each(["jsonl", "csv", "bigquery"] as const)("as %s", (format) => {
  async function afterEdit(edit: (table: string) => string) {
    const stored = await results().stored(scoring(times(300, (i) => i / 300)));
    const { summary } = stored;
    const text = Buffer.concat(await Array.fromAsync(stored.table())).toString();
    const edited = { summary, table: () => Readable.from([Buffer.from(edit(text))]) };
    const [file] = await exportFiles(edited, format);
    return (await Array.fromAsync(file!.content)).join("").replaceAll(summary.run.id, "");
  }

  test("a result with Windows' line ends gives the same rows", async () => {
    const plain = await afterEdit((table) => table);
    expect(plain.trimEnd().split("\n")).toHaveLength(format === "csv" ? 301 : 300);
    expect(await afterEdit((table) => table.replaceAll("\n", "\r\n"))).toBe(plain);
  });

  test("a result that ends within its last row is refused", async () => {
    await expect(afterEdit((table) => table.slice(0, -10))).rejects.toMatchObject({ code: "damaged_result" });
  });
});

test("CSV keeps every digit and every column", async () => {
  const [head, first, second] = Papa.parse<string[]>((await exported("csv", DIGITS))[0]!).data;
  expect(head!.slice(0, 6)).toEqual(["id", "response", "price", "tags", "quality/score", "__proto__"]);
  expect(first!.slice(0, 5)).toEqual([
    "9007199254740993",
    "1",
    "1.10",
    '{"a": ["},\\"", 12345678901234567890]}',
    "1",
  ]);
  expect(second!.slice(0, 7)).toEqual(["9007199254740992", "x", "", "", "", "kept", "failed"]);
});

test("CSV neutralizes formulas, and leaves numbers and line breaks alone", async () => {
  const formulas = ["=1+1", "+A1", "-A1", "@SUM(1)", "\t1", "\r1", " =1", "＝1"];
  const plain = ["-1.5", "a\nb", "a\rb", "a; b", "a:\n- b\n\t- c (d)"];
  const rows = [...formulas, ...plain].map((text) => ({ "=head": text, response: "-1" }));
  const [text] = await exported("csv", rows, { metrics: ["length"] });
  const { data } = Papa.parse<string[]>(text!.trimEnd(), { newline: "\r\n", delimiter: "," });
  expect(data.map(([cell]) => cell)).toEqual([...["=head", ...formulas].map((cell) => `'${cell}`), ...plain]);
  expect(data[1]![2]).toBe("-1");
  expect(text).toContain('"a; b"');
});

test.each([
  ["a;=1+1", "a;'=1+1"],
  ['a; "@SUM(1);-A1', `a; "'@SUM(1);'-A1`],
  ["\t=1", "'\t'=1"],
  ["\r=1", "'\r'=1"],
  ["a\n=1\n- cmd|x!A1\n+SUM(1)", "a\n'=1\n'- cmd|x!A1\n'+SUM(1)"],
  ["\u001b[2J\u009b\0", "\\u001b[2J\\u009b\\u0000"],
])("CSV keeps %j text where `;` divides cells, and in a terminal", async (given, written) => {
  const [text] = await exported("csv", [{ note: given, response: "a" }], { metrics: ["length"] });
  expect(Papa.parse<string[]>(text!, { newline: "\r\n", delimiter: "," }).data[1]).toContain(written);
});

test("BigQuery gets loadable names, and types that lose nothing", async () => {
  const rows =
    '{"id":9007199254740993,"response":"1","Quality score":true,"1st":1,"_TABLE_x":1,"名":[1],"big":99999999999999999999}\n' +
    '{"id":2,"response":"0","1st":0.5,"_TABLE_x":"a","":null}';
  const [table, schema] = await exported("bigquery", rows);
  expect(JSON.parse(schema!).map(({ name, type }: any) => `${name} ${type}`)).toEqual([
    "evalweir_run_id STRING",
    "quality_score FLOAT",
    "quality_status STRING",
    "quality_reason STRING",
    "id INTEGER",
    "response STRING",
    "Quality_score_2 BOOLEAN",
    "c_1st FLOAT",
    "c__TABLE_x STRING",
    "c__ STRING",
    "big STRING",
    "c_ STRING",
  ]);
  expect(JSON.parse(table!.split("\n")[0]!)).toMatchObject({
    id: "9007199254740993",
    c__TABLE_x: "1",
    c__: "[1]",
    big: "99999999999999999999",
  });
});

const MARKUP = '<b a="1">&]]>\0\n`x` | @me \\| [a](b)';
const marked = [{ id: MARKUP, response: "x" }, ...scoring([1])];
const gated = { metrics: ["quality"], run: MARKUP, gate: { require: { quality: "> 0.9" } } };

test("JUnit fails with the gate and the rows, and text stays text", async () => {
  const [xml] = await exported("junit", marked, gated);
  expect(xml).toMatch(/<testsuites [^>]* failures="1" errors="2"/);
  expect(xml).toContain("row &#60;b a=&#34;1&#34;&#62;&#38;]]&#62;\uFFFD&#10;");
  const [tolerant] = await exported("junit", marked, { metrics: ["quality"], max_failed: 0.5 });
  expect(tolerant).toMatch(/<testsuites [^>]* failures="0" errors="0" skipped="1"/);
});

test("Markdown keeps a row's text inside one code span of one cell", async () => {
  const [text] = await exported("markdown", marked, gated);
  expect(text).toContain("**Gate failed**");
  expect(text).toContain('\n| `` <b a="1">&]]>  `x` \\| @me \\ \\| [a](b) `` | `quality` |');
});

test("Markdown sets a gated run beside its baseline, and still shows a gate that has no figures", async () => {
  const { evaluate, stored } = results();
  const metrics = ["quality", "length"];
  const { run } = await evaluate(scoring(times(40, () => 0.75)), { metrics, run: "main" });
  const result = await stored(scoring(times(39, () => 0.5)), { metrics, gate: { baseline: run.id } });
  const text = async () => (await Array.fromAsync(markdown(result))).join("");
  expect(await text()).toContain(`**Gate failed** against run \`main (${run.id})\``);
  expect(await text()).toContain(
    "| Baseline | Candidate | Difference | Adjusted 95% interval | Pairs | Verdict |",
  );
  expect(await text()).toMatch(
    /`quality` \| 0\.7500 \| 0\.4875 \| -0\.2625 \| -0\.\d{4} to -0\.\d{4} \| 40, with 1 failed .* \| worse \|/,
  );
  expect(await text()).toContain("`length`, distance from the best score");

  const checks = [{ metric: "quality", rule: "not_worse" as const, passed: false, detail: "worse: by much" }];
  result.summary.gate = { passed: false, baseline: run.id, checks };
  expect(await text()).toContain(`against run \`${run.id}\``);
  expect(await text()).toContain("| **failed** | `quality` | `not_worse` | `worse: by much` |");
});

test("`outputs` writes the files beside the result, or says why it cannot", async () => {
  const { evaluate, runtime } = results();
  const wide = {
    response: "1",
    ...Object.fromEntries(Array.from({ length: 10_001 }, (_, i) => [`c${i}`, i])),
  };
  const { run } = await evaluate([wide], { metrics: ["quality"], outputs: ["jsonl", "csv"] }, "a.jsonl");
  const read = async (name: string) =>
    String(await readBytes(runtime.bucket("results"), `a.jsonl/${run.id}/${name}`));
  expect(JSON.parse(await read("result.jsonl"))["quality/score"]).toBe(1);
  expect(await read("csv.error.txt")).toContain("more than 10000 columns");
});
