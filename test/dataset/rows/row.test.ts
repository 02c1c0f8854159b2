import { expect, test } from "vitest";
import { Row } from "../../../shared/dataset/rows/row.ts";
import { RowFailure } from "../../../shared/util/errors.ts";
import { parseExact } from "../../../shared/util/json.ts";
import { failureOf, rowOf, rowsOf } from "../helpers.ts";

test.each([
  [{ prediction: "x" }, undefined],
  [{ response: null, prediction: "x" }, undefined],
  [{ response: "x", prediction: "y", Response: "z" }, undefined],
  [{ " RESPONSE ": "x" }, undefined],
  [{ output: { text: "x" }, response: "y" }, "output.text"],
  [{ "output.text": "x", output: { text: "y" } }, "output.text"],
  [{ "a.b": { c: "x" } }, "a.b.c"],
  [{ outputs: [{ text: "y" }, { text: "x" }] }, "outputs[1].text"],
  [{ outputs: [{ text: "y" }, { text: "x" }] }, "outputs.1.text"],
  [{ outputs: [["y", "x"]] }, "outputs[0][-1]"],
  [{ output: '{"text": "x"}' }, "output.text"],
])("finds the response in %j through %s", (cells, path) => {
  expect(new Row(cells, 0, path ? { response: path } : undefined).text("response")).toBe("x");
});

test.each([
  ["chunks[*].text", { chunks: [{ text: "a" }, { image: 1 }, { text: "b" }] }, ["a", "b"]],
  ["chunks.*.text", { chunks: '[{"text": "a"}]' }, ["a"]],
  ["docs[*].lines", { docs: [{ lines: ["a"] }, { lines: ["b", "c"] }] }, ["a", "b", "c"]],
  ["docs[*].parts[*].text", { docs: [{ parts: [{ text: "a" }] }, { parts: [{ text: "b" }] }] }, ["a", "b"]],
  [
    "pairs[*][0]",
    {
      pairs: [
        ["a", 1],
        ["b", 2],
      ],
    },
    ["a", "b"],
  ],
  ["pairs[*][*]", { pairs: [["a"], ["b", null]] }, ["a", "b"]],
  [
    "names[*]",
    { names: String.raw`[Lyon, 'Paris, France', 'it\'s', NULL]` },
    ["Lyon", "Paris, France", "it's"],
  ],
  ["names[*]", { names: '{Lyon,"New York"}' }, ["Lyon", "New York"]],
  ["chunks[*].text", { chunks: [] }, []],
  ["chunks[*].txt", { chunks: [{ text: "a" }] }, undefined],
  ["chunks[*].text", { chunks: { text: "a" } }, undefined],
  ["names[*]", { names: "[a] or [b]" }, undefined],
])("%s in %j is %j", (context, cells, expected) => {
  expect(new Row(cells, 0, { context }).get("context")).toEqual(expected);
});

test("a list in place of a text names its first item", () => {
  expect(failureOf(() => new Row({ resps: ["Lyon"] }, 0, { response: "resps" }).text("response"))).toMatch(
    /^wrong_type: .*`columns: { response: "resps\[0\]" }`/,
  );
});

test("a conversation is read as NumPy prints it", () => {
  const messages = `[{'role': 'user', 'content': array([{'type': 'text', 'text': 'Where? } {)'}], dtype=object)}
 {'role': 'assistant', 'content': np.str_('Lyon'), 'tool_calls': array([],
       dtype=object)}   ]`;
  expect(["prompt", "response"].map((column) => new Row({ messages }).text(column))).toEqual([
    "Where? } {)",
    "Lyon",
  ]);
});

test("a mapped column never falls back on another", () => {
  const row = new Row({ response: "a", prediction: "b" }, 0, { response: "answer" });
  expect(failureOf(() => row.text("response"))).toBe("missing_column: response (mapped to answer)");
});

test.each([
  ["Größe", "größe"],
  ["catégorie", "Cate\u0301gorie"],
])("the column %s is found under the header %s", (name, header) => {
  expect(new Row({ [header]: "a" }).get(name)).toBe("a");
});

test("headers that differ only in case are ambiguous", () => {
  const row = new Row({ Response: "a", RESPONSE: "b" });
  expect(row.has("response")).toBe(true);
  expect(failureOf(() => row.text("response"))).toMatch(/^ambiguous_column: .*"Response" or "RESPONSE"/);
});

test("names that every object inherits are no columns", async () => {
  const row = await rowOf('{"a":{}}', {});
  expect(["constructor", "__proto__", "a.toString"].filter((name) => row.has(name))).toEqual([]);
  expect((await rowOf('{"__proto__":"x"}', {})).text("__proto__")).toBe("x");
});

test.each(["1.0", "1.50", "1e3", "1E400", "-0", "42", "9007199254740993", "true"])(
  "%s reads as written",
  async (written) => {
    const row = await rowOf(`{"id":${written},"reference":[${written},"x"],"Gold":{"n":${written}}}`);
    expect([row.id(), row.texts("reference"), row.text("gold.n")]).toEqual([
      written,
      [written, "x"],
      written,
    ]);
    expect((await rowOf({ held: `{"n":${written}}` })).text("held.n")).toBe(written);
  },
);

test("ids beyond 2^53 stay apart", async () => {
  const rows = await rowsOf("a.jsonl", '{"id":9007199254740993}\n{"id":9007199254740992}');
  expect(rows.map((row) => row.id())).toEqual(["9007199254740993", "9007199254740992"]);
  expect(rows[0]!.exact("id")).toBe(9007199254740993n);
  expect(parseExact('[9007199254740991,-9007199254740993,0.12345678901234567,"9007199254740993"]')).toEqual([
    9007199254740991,
    -9007199254740993n,
    0.12345678901234566,
    "9007199254740993",
  ]);
});

test("a long run of digits is kept wherever it stands: in a number, a text, or JSON within a text", async () => {
  const lines = ['{"a":{"b":[1.0,9007199254740993]}}', '{"cost":0.5,"a":"{\\"b\\":[1,9007199254740993]}"}'];
  const rows = await rowsOf("a.jsonl", lines.join("\n"));
  expect(rows.map((row) => row.exact("a.b[1]"))).toEqual([9007199254740993n, 9007199254740993n]);
});

test("a response that is set after it was read replaces the file's", () => {
  const row = new Row({ response: "old" });
  expect(row.text("response")).toBe("old");
  row.set("response", "new");
  expect(row.text("response")).toBe("new");
});

test("an id that is absent, empty or a list is none", () => {
  expect([{}, { id: "" }, { id: [1] }, { id: 0 }].map((cells) => new Row(cells).id())).toEqual([
    undefined,
    undefined,
    undefined,
    "0",
  ]);
});

test("lists drop their nulls, and an empty one is missing", () => {
  expect(new Row({ reference: [null, "a"] }).texts("reference")).toEqual(["a"]);
  for (const reference of [[], [null]]) {
    expect(failureOf(() => new Row({ reference }).texts("reference"))).toMatch(/^missing_column/);
  }
  expect(failureOf(() => new Row({ reference: [{}] }).texts("reference"))).toMatch(/^wrong_type/);
});

test.each([
  ["a", '["a", "b"]', ["a", "b"]],
  ["a", String.raw`['a\n\xe9', "it's", None]`, ["a\né", "it's"]],
  ["a", "['a' 'b']", ["a", "b"]],
  ["a", "[1, 2]", ["[1, 2]"]],
  ["a", "[music] and [laughter]", ["[music] and [laughter]"]],
  ['["a"]', '["a", "b"]', ['["a", "b"]']],
  ["[]", "[]", ["[]"]],
])("in CSV, beside the response %s, the reference %s is %j", async (response, reference, texts) => {
  const cells = [response, reference].map((cell) => `"${cell.replaceAll('"', '""')}"`);
  const [row] = await rowsOf("a.csv", `response,reference\n${cells.join()}`);
  expect(row!.texts("reference")).toEqual(texts);
});

test("in JSONL a text is one reference, whatever it spells", async () => {
  expect((await rowOf({ response: "a", reference: '["a","b"]' })).texts("reference")).toEqual(['["a","b"]']);
});

test("an added column wins, and an added failure fails its readers", () => {
  const row = new Row({ out: "old" }, 0, { response: "out" });
  row.set("response", "new");
  expect(row.text("response")).toBe("new");
  row.set("response", new RowFailure("blocked", "by a filter"));
  expect(row.has("response")).toBe(true);
  expect(failureOf(() => row.get("response"))).toBe("blocked: by a filter");
});
