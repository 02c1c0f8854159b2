/** Files as they come, from the command line, a dropped file, a request and the library. */
import { expect, test } from "vitest";
import { EvalTask } from "../../shared/library/index.ts";
import { eventually, workspace } from "../support/workspace.ts";

const document = {
  eval_set_id: "weir",
  eval_cases: [
    { response: "Lyon", gold: [{ text: "Lyons" }, { text: "Lyon" }], other: "Lyon" },
    { response: "Oslo", gold: [{ text: "Bern" }], other: "Oslo" },
    { gold: [{ text: "Rome" }] },
  ],
};
const spec = { rows: "eval_cases", columns: { reference: "gold[*].text" }, metrics: ["exact_match"] };
const expected = { row_count: 3, "exact_match/mean": 0.5 };

test("`rows` and `[*]` work on the command line, and in a retry", async () => {
  const { write, evaluate, cli } = workspace();
  write("set.json", JSON.stringify(document, null, 2));
  const set = ["--set", "rows=eval_cases", "--set", "columns.reference=gold[*].text"];
  const { summary } = await evaluate(["set.json", ...set]);
  expect(summary.summary_metrics).toMatchObject(expected);

  const retry = async (...args: string[]) =>
    JSON.parse((await cli(["retry", summary.run.id, "--json", ...args])).stdout).summary_metrics;
  expect(await retry()).toMatchObject(expected);
  expect(await retry("--set", "columns.reference=other")).toMatchObject({
    row_count: 3,
    "exact_match/mean": 1,
  });
});

test("`rows` and `[*]` work for a dropped file and a request", async () => {
  const { write, serve, awaitJson } = workspace();
  const { url } = await serve();
  write(".evalweir/inbox/set.evalweir.json", JSON.stringify(spec));
  write(".evalweir/inbox/set.json", JSON.stringify(document));
  expect((await awaitJson(".evalweir/results/set.json/latest.json")).summary_metrics).toMatchObject(expected);

  const body = JSON.stringify({ request_id: "1", rows: [document], spec });
  const ask = async (): Promise<any> => (await fetch(`${url}/v1/runs`, { method: "POST", body })).json();
  await eventually(async () => (await ask()).run.status === "partial");
  expect((await ask()).summary_metrics).toMatchObject(expected);
});

test("`rows` and `[*]` work in the library, for a file and for an object", async () => {
  const { write, path } = workspace();
  const { columns: metricColumnMapping, ...options } = spec;
  for (const dataset of [path(write("set.json", JSON.stringify(document))), document]) {
    const task = new EvalTask({ dataset, metricColumnMapping, ...options, home: path("home") });
    expect((await task.evaluate()).summaryMetrics).toMatchObject(expected);
  }
});

test("a CSV file's result and its exports score the same when they are run again", async () => {
  const { write, evaluate, cli } = workspace();
  const rows = [
    "id,response,reference,exact_match/human",
    '1,Paris,"[""Paris"",""Lutetia""]",yes',
    `2,"[{'role': 'assistant', 'content': 'Lyon'}]","['Lyons' 'Lyon']",yes`,
    '3,"[""a""]","[""a""]",yes',
    '4,Oslo,"[""Bern""]",no',
    "5,,,no",
  ];
  const run = async (file: string) => {
    const { summary, result } = await evaluate([file, "--metrics", "exact_match"]);
    const cells = (column: string) => result.metrics_table.map((row: any) => row[`exact_match/${column}`]);
    expect(cells("score"), file).toEqual([1, 1, 1, 0, null]);
    expect(cells("human"), file).toEqual(["yes", "yes", "yes", "no", "no"]);
    return summary.run;
  };
  const { id, output } = await run(write("a.csv", rows.join("\n")));
  for (const format of ["jsonl", "csv"]) await cli(["export", id, "--format", format, "--json"]);
  for (const name of ["result.json", "result.jsonl", "result.csv"]) await run(`${output}/${name}`);
});

test("a chat that Hugging Face's datasets wrote to CSV is read", async () => {
  const { write, evaluate } = workspace();
  const chat = "[{'role': 'user', 'content': 'Where?'}\n {'role': 'assistant', 'content': 'Lyon'}]";
  const { summary } = await evaluate([write("a.csv", `id,messages,reference\n1,"${chat}",Lyon\n`)]);
  expect(summary.summary_metrics).toMatchObject({ row_count: 1, "exact_match/mean": 1 });
});
