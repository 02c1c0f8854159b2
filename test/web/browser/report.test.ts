import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { startModelServer } from "../../fakes/model-server.ts";
import { sentencePairs } from "../../support/rows.ts";
import { jsonl, workspace } from "../../support/workspace.ts";
import { column, HOSTILE, PHONE, scrollsSideways, section, visit } from "./chromium.ts";

const ROWS = [
  { id: "near", topic: "locks", response: "the gate opens at noon", reference: "the gate opens at dawn" },
  { id: "lost", topic: "locks", response: "no reference here" },
  { id: "same", topic: "boats", response: "Шлюз открыт", reference: "Шлюз открыт" },
  { id: "off", topic: "boats", response: "something else", reference: "a boat waits" },
];
const SPEC = { metrics: ["rouge_1", "exact_match"], slice_by: ["topic"] };

/** Runs the command line, and opens the file that it wrote. */
async function report(dataset: string, spec: object, { env = {}, ...options } = {}) {
  const { write, evaluate } = workspace(env);
  write("evalweir.json", JSON.stringify(spec));
  const { summary } = await evaluate([write("rows.jsonl", dataset)]);
  const page = await visit(pathToFileURL(join(summary.run.output, "report.html")).href, options);
  await page.locator("[aria-busy=true]").waitFor({ state: "detached" });
  return { page, summary, rows: section(page, "Rows"), dialog: page.getByRole("dialog") };
}

test("shows each mean with its interval, its failures and its slices", async () => {
  const { page, summary } = await report(jsonl(ROWS), SPEC);
  const [low, high] = summary.statistics.rouge_1.ci95.map((end: number) => end.toFixed(3));

  const card = await page.getByRole("article", { name: "rouge_1" }).textContent();
  for (const text of [
    `0.600 ${low} to ${high}`,
    "scored 3",
    "failed 1",
    "mean with failed rows 0.450 to 0.700",
  ])
    expect(card).toContain(text);
  const histogram = page.getByRole("article", { name: "exact_match" });
  await histogram.getByRole("link", { name: "1: 1 row" }).waitFor();
  await histogram.getByRole("link", { name: "0: 2 rows" }).click();
  await expect.poll(() => column(section(page, "Rows"), 1)).toEqual(["near", "off"]);
  await page.reload();
  await expect.poll(() => column(section(page, "Rows"), 1)).toEqual(["near", "off"]);
  await expect
    .poll(() => section(page, "Failures").locator("td").allTextContents())
    .toEqual(["rouge_1", "exact_match"].flatMap((metric) => ["missing_column", "1", metric, "reference"]));
  expect(await column(section(page, "By topic"), 3)).toEqual(["0.8001 failed", "0.500"]);
  expect(await page.locator(".tiles dt").allTextContents()).toEqual(["Rows", "Rows with a failure", "Time"]);
});

test("what the run generated is shown, whatever the spec maps", async () => {
  await using model = await startModelServer({ reply: () => "At noon." });
  const spec = {
    metrics: ["exact_match"],
    model: "gemini-3.5-flash-lite",
    prompt_template: "Answer: {prompt}",
    columns: { prompt: "question", response: "answer" },
  };
  const dataset = jsonl([{ question: "When?", reference: "At noon." }]);
  const { page, rows } = await report(dataset, spec, { env: model.env });

  await rows.waitFor();
  expect([...(await column(rows, 2)), ...(await column(rows, 3))]).toEqual(["Answer: When?", "At noon."]);
  expect(await page.locator(".tiles").textContent()).toContain("Costunder $0.0001");
});

test.each([
  [">= 0.5", ["failed", "passed"], ["rouge_1/mean", "row_count"], ["Gate", "Metrics"]],
  [">= 0.4", ["passed", "passed"], ["row_count", "rouge_1/mean"], ["Metrics", "Gate"]],
])("the gate %s shows its checks; what failed stands first", async (condition, outcomes, figures, order) => {
  const { page } = await report(jsonl(ROWS), {
    ...SPEC,
    gate: { require: { row_count: "== 4", rouge_1: condition } },
  });
  const gate = section(page, "Gate");
  await gate.waitFor();

  expect(await page.locator(".title").textContent()).toContain(`gate ${outcomes[0]}`);
  expect([await column(gate, 1), await column(gate, 2)]).toEqual([outcomes, figures]);
  expect(await column(gate, 4)).toContain(
    `needs ${condition}; with 1 failed row it lies between 0.4500 and 0.7000`,
  );
  expect(await page.getByRole("heading", { name: /^(Gate|Metrics)$/ }).allTextContents()).toEqual(order);
});

test("a gate names its baseline, or why it could not compare", async () => {
  const { write, evaluate } = workspace();
  const { summary: base } = await evaluate([write("base.jsonl", jsonl(ROWS))]);
  const gateText = async (rows: unknown[]) => {
    const { page } = await report(jsonl(rows), { gate: { baseline: base.run.output } });
    return section(page, "Gate").textContent();
  };
  expect(await gateText(ROWS)).toContain(`Against the baseline ${base.run.id}.`);
  expect(await gateText(sentencePairs(4))).toContain("shares no row with the baseline");
});

test("filters, searches and sorts the rows, with a failure last either way", async () => {
  const { rows } = await report(jsonl(ROWS), SPEC);
  const ids = expect.poll(() => column(rows, 1));

  for (const order of [
    ["off", "near", "same", "lost"],
    ["same", "near", "off", "lost"],
    ["near", "lost", "same", "off"],
  ]) {
    await rows.getByRole("button", { name: "rouge_1" }).click();
    await ids.toEqual(order);
  }
  await rows.getByLabel("Filter").selectOption("With a failure");
  await ids.toEqual(["lost"]);
  await rows.getByLabel("Filter").selectOption("topic: boats");
  await ids.toEqual(["same", "off"]);
  await rows.getByRole("searchbox").fill("открыт шлюз");
  await ids.toEqual(["same"]);
  await rows.getByRole("searchbox").fill("gate");
  await rows.getByText("No row matches.").waitFor();
});

test("opens a row with its word diff, moves on and closes, all by keyboard", async () => {
  const { page, rows, dialog } = await report(jsonl(ROWS), SPEC);
  await rows.getByRole("button", { name: "exact_match" }).focus();
  await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");

  await dialog.waitFor();
  expect(await dialog.locator("del").allTextContents()).toEqual(["dawn"]);
  expect(await dialog.locator("ins").allTextContents()).toEqual(["noon"]);
  await page.keyboard.press("ArrowRight");
  await dialog.getByText("missing_column: reference").first().waitFor();
  await page.keyboard.press("Escape");
  await dialog.waitFor({ state: "detached" });
  expect(await page.locator(":focus").textContent()).toBe("near");
});

test("keeps every digit of ids and other numbers", async () => {
  const line = (id: string) => `{"id":${id},"price":1.10,"response":"a","reference":"a"}\n`;
  const { rows, dialog } = await report(line("9007199254740993") + line("9007199254740992"), {});

  expect(await column(rows, 1)).toEqual(["9007199254740993", "9007199254740992"]);
  await rows.getByRole("searchbox").fill("9007199254740993");
  await expect.poll(() => column(rows, 1)).toEqual(["9007199254740993"]);
  await rows.locator("tbody tr").click();
  await dialog.getByText("1.10", { exact: true }).waitFor();
});

test("finds the texts where the metrics found them", async () => {
  const messages = [
    { role: "user", content: "Is it open?" },
    { role: "assistant", content: "河水今天很高" },
  ];
  const spec = { metrics: ["rouge_1"], columns: { reference: "gold.texts" } };
  const { rows, dialog } = await report(jsonl([{ messages, gold: { texts: ["河水昨天很高", "no"] } }]), spec);

  expect((await rows.locator("td").allTextContents()).slice(0, 4)).toEqual([
    "#1",
    "Is it open?",
    "河水今天很高",
    "河水昨天很高",
  ]);
  await rows.locator("tbody tr").click();
  await dialog.waitFor();
  expect(await dialog.locator("del").allTextContents()).toEqual(["昨天", "no"]);
});

test("shows a judge's explanations, its wins, ties and losses, and the calls", async () => {
  await using judge = await startModelServer({
    reply: ({ prompt }) => {
      const choice = prompt.indexOf("splendid") < prompt.indexOf("feeble") ? "A" : "B";
      return JSON.stringify({ explanation: HOSTILE, choice });
    },
  });
  const pairs = [
    ["splendid", "feeble"],
    ["splendid!", "feeble"],
    ["feeble", "splendid"],
    ["equal", "equal"],
  ];
  const dataset = pairs.map(([response, baseline], i) => ({
    prompt: `Question ${i}`,
    response,
    baseline_model_response: baseline,
  }));
  const { page, rows, dialog } = await report(
    jsonl(dataset),
    { metrics: ["pairwise_fluency"] },
    { env: judge.env },
  );

  expect(await page.locator(".metric .outcomes span").allTextContents()).toEqual([
    "50% wins",
    "25% ties",
    "25% losses",
  ]);
  expect(await page.locator(".tiles").textContent()).toContain(`Model calls${judge.calls.length}Cost$0.0`);
  await rows.locator("tbody tr").first().click();
  expect(await dialog.locator(".comment").textContent()).toContain(HOSTILE);
});

test("draws the confusion matrix with references as rows", async () => {
  const pairs = [
    ["a", "a"],
    ["a", "b"],
    ["a", "b"],
    ["b", "b"],
    ["b", "neither"],
  ];
  const dataset = pairs.map(([reference, response]) => ({ reference, response }));
  const { page } = await report(jsonl(dataset), {
    metrics: [{ metric: "classification", labels: ["a", "b"] }],
  });

  const cells = page.getByRole("table", { name: "Confusion matrix" }).locator("tbody :is(th, td)");
  expect(await cells.allTextContents()).toEqual(["a", "1", "2", "0", "b", "0", "1", "1"]);
});

test("HTML and script stay text, wherever they stand", async () => {
  const row = {
    id: HOSTILE,
    prompt: HOSTILE,
    response: HOSTILE,
    reference: `x ${HOSTILE}`,
    [HOSTILE]: HOSTILE,
  };
  const spec = { run: HOSTILE, experiment: HOSTILE, slice_by: [HOSTILE], metrics: ["classification"] };
  const prototype = '{"__proto__":"kept","response":"constructor","reference":"__proto__"}\n';
  const { page, rows, dialog } = await report(`${jsonl([row])}${prototype}${HOSTILE}\n`, spec, PHONE);

  expect(await page.locator("h1").textContent()).toBe(HOSTILE);
  expect((await column(rows, 3))[0]).toBe(HOSTILE);
  expect(await scrollsSideways(page)).toBe(false);
  await rows.locator("tbody button").first().click();
  await dialog.waitFor();
  expect(await dialog.locator(".prose").allTextContents()).toEqual([
    HOSTILE,
    `x ${HOSTILE}`,
    HOSTILE,
    HOSTILE,
  ]);
  await dialog.getByRole("button", { name: "Next" }).click();
  await dialog.getByText("kept").waitFor();
});

test("the policy stops a script that is not the page's own", async () => {
  const { page } = await report(jsonl(ROWS), SPEC, { allowed: /TrustedScript|Content Security Policy/ });
  await expect(page.addScriptTag({ content: "document.title = 'ran'" })).rejects.toThrow(/TrustedScript/);
});

test("a large run says which rows it holds, and has the worst", async () => {
  const dataset = sentencePairs(4000).map((row) => ({ ...row, notes: "n".repeat(1000) }));
  dataset[3456]!.response = "";
  const { rows } = await report(jsonl(dataset), { metrics: ["chrf"] });

  expect(await rows.locator("header").textContent()).toMatch(/110 of 4,000 rows: the worst.*evalweir serve/);
  await rows.getByRole("button", { name: "chrf" }).click();
  await expect.poll(async () => (await column(rows, 1))[0]).toBe("3456");
  await rows.getByRole("button", { name: "Last page" }).click();
  await rows.getByText("101 to 110 of 110 rows").waitFor();
});

test("a refused run gives its cause", async () => {
  const { page, summary } = await report(jsonl([{ answer: "a" }]), { metrics: ["bleu"] });
  expect(await page.getByRole("status").textContent()).toContain(summary.run.error.message);
});

test.each([
  ["light", "rgb(246, 247, 249)"],
  ["dark", "rgb(13, 17, 22)"],
])("follows a %s system", async (colorScheme, background) => {
  const { page } = await report(jsonl(ROWS), SPEC, { colorScheme });
  expect(await page.evaluate("getComputedStyle(document.body).backgroundColor")).toBe(background);
});

test("shows each claim of a response with its verdict and evidence", async () => {
  const claims = [
    { claim: "The gate opens at dawn.", evidence: "opens at dawn", verdict: "supported" },
    { claim: HOSTILE, evidence: "It costs a euro.", verdict: "contradicted" },
    { claim: "Dogs are welcome.", evidence: "", verdict: "unsupported" },
  ];
  await using judge = await startModelServer({ reply: () => JSON.stringify({ claims }) });
  const dataset = jsonl([{ id: "gate", context: "The gate opens at dawn.", response: "At dawn, for free." }]);
  const { rows, dialog } = await report(dataset, { metrics: ["faithfulness"] }, { env: judge.env });
  await rows.getByText("gate", { exact: true }).click();
  await dialog.locator(".claims").waitFor();
  expect(await dialog.locator(".claims li").allTextContents()).toEqual([
    "supportedThe gate opens at dawn.opens at dawn",
    `contradicted${HOSTILE}It costs a euro.The judge's evidence is not a quotation from the sources.`,
    "unsupportedDogs are welcome.",
  ]);
});
