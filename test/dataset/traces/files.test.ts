import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { tracesToJsonl } from "../../../shared/dataset/traces/files/convert.ts";
import { jsonl, workspace } from "../../support/workspace.ts";
import { file, rowsIn } from "../helpers.ts";
import { cellsIn, chat, logs, record, request, scattered, span } from "./helpers.ts";

const turn = (trace: number, answer = `A "${trace}" ]} \\`) => [
  span(2, 1, [trace, trace + 1], chat(`Q${trace} 東京`, answer), { trace }),
  span(1, 0, [trace, trace + 2], { tier: trace % 2 ? "free" : "paid" }, { trace }),
];
const SPANS = Array.from({ length: 30 }, (_, i) => turn(i + 1)).flat();
const WHOLE = request(SPANS, { "service.name": "weir" });
const LINES = jsonl(scattered([WHOLE], 7));

test.each([
  ["scattered lines", LINES],
  ["CRLF and no last line end", LINES.trimEnd().replaceAll("\n", "\r\n")],
  ["gzip", gzipSync(LINES)],
  ["an indented document", JSON.stringify(WHOLE, null, 2)],
  ["two indented documents", `${JSON.stringify(WHOLE, null, 2)}\n`.repeat(2)],
  ["a list of requests", JSON.stringify(scattered([WHOLE], 3))],
])("%s give the same rows", async (_, content) => {
  const rows = await cellsIn([file("a.json", JSON.stringify(WHOLE))]);
  expect(rows.map(({ prompt }) => prompt)).toEqual(Array.from({ length: 30 }, (_, i) => `Q${i + 1} 東京`));
  expect(await cellsIn([file("empty", ""), file("b.json", content, 97)])).toEqual(rows);
});

test("a document of several megabytes on one line is read in pieces", async () => {
  const answer = '\\"é'.repeat(20_000);
  const spans = Array.from({ length: 30 }, (_, i) => turn(i + 1, answer)).flat();
  const rows = await cellsIn([file("a.json", JSON.stringify(request(spans, { "service.name": "weir" })))]);
  expect(rows.filter((row) => row.response === answer && row.attributes["service.name"])).toHaveLength(30);
});

test("traces that do not fit in memory give the same rows, up to the limit of the temporary file", async () => {
  const sources = [file("a.jsonl", LINES)];
  const rows = (await rowsIn(tracesToJsonl(sources, { memoryBytes: 2000 }))).map(({ cells }) => cells as any);
  expect(rows.sort((a, b) => a.id.localeCompare(b.id))).toEqual(await cellsIn(sources));
  await expect(rowsIn(tracesToJsonl(sources, { memoryBytes: 2000, scratchBytes: 10 }))).rejects.toMatchObject(
    {
      code: "dataset_too_large",
    },
  );
});

test("logs in a file of their own give their spans the text", async () => {
  const records = logs([
    record(2, 1, "gen_ai.user.message", { content: "Hi" }),
    record(2, 2, "gen_ai.choice", { message: { content: "Hello" } }),
  ]);
  const spans = request([span(2, 0, [1, 2], { "gen_ai.operation.name": "chat" })]);
  const files = [file("logs.jsonl", jsonl([records])), file("traces.jsonl", jsonl([spans]))];
  expect(await cellsIn(files)).toMatchObject([{ prompt: "Hi", response: "Hello" }]);
  expect(await cellsIn(files.slice(0, 1))).toMatchObject([{ trace_error: { code: "trace_incomplete" } }]);
});

test.each([
  [[`${jsonl([WHOLE])}${JSON.stringify(WHOLE).slice(0, 500)}`], /line 2: .*cut short/],
  [[`${JSON.stringify(WHOLE).slice(0, 500)}\n${LINES}`], /not valid JSON/],
  [[`# exported today\n${LINES}`], /line 1: .*remove any comment/],
  [[LINES, '{"response": "a"}'], /no OTLP request/],
  [['{"response": "a"}', LINES], /these are traces/],
  [[jsonl([request([span(1, 0, [0, 1], {})])])], /no model call is in the 1 trace/],
])("files that would give wrong rows are refused: %#", async (contents, message) => {
  await expect(cellsIn(contents.map((content) => file("a.jsonl", content)))).rejects.toThrow(message);
});

const WITH_IDLE = LINES + jsonl([request([span(1, 0, [0, 1], {}, { trace: 99 })])]);
const SPEC =
  "metrics: [{ metric: contains, value: A }]\nslice_by: [attributes.tier, attributes.service.name]";

test("the command slices by attributes, counts what it left out, and measures latency by default", async () => {
  const { write, evaluate } = workspace({ EVALWEIR_BATCH_ROWS: "10" });
  const { summary } = await evaluate([write("t.jsonl", WITH_IDLE), "--spec", write("s.yaml", SPEC)]);
  expect(summary.run).toMatchObject({ status: "succeeded", traces_left_out: 1 });
  expect(summary.slices["attributes.tier"].paid.summary_metrics.row_count).toBe(15);
  expect(summary.slices["attributes.service.name"].weir.summary_metrics.row_count).toBe(30);
  expect((await evaluate(["t.jsonl"])).summary.statistics).toMatchObject({ latency: { scored: 30 } });
});
