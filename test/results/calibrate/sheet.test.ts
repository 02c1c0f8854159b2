import { expect, test } from "vitest";
import { readJudged } from "../../../shared/results/calibrate/judged.ts";
import { readSheet } from "../../../shared/results/calibrate/sheet.ts";
import { file } from "../../dataset/helpers.ts";
import { results } from "../../support/results.ts";

const ROWS = [
  { id: "a", prompt: "=first", response: "1" },
  { id: 7, prompt: "second\nline", response: "2" },
  { id: "twice", prompt: "third", response: "3" },
  { id: "twice", prompt: "third", response: "4" },
];
const result = await results().stored(ROWS, { metrics: ["rating"] });

async function labelsIn(text: string, column?: string, run = result) {
  const sheet = file("sheet.csv", text);
  return [...(await readSheet(sheet, run, await readJudged(run, "rating"), column)).values];
}

test.each([
  [
    "ids",
    "id,label\n7,5.00E+00\na,4\ntwice,\n",
    [
      [1, 5],
      [0, 4],
    ],
  ],
  ["the response, where an id repeats", "id;response;label\ntwice;4;2\n", [[3, 2]]],
  [
    "texts as a spreadsheet saves them",
    'prompt,label\r\n\'=first,pass\r\n"second\r\nline",no\r\n',
    [
      [0, 1],
      [1, 0],
    ],
  ],
])("finds rows by %s", async (_, text, labels) => expect(await labelsIn(text)).toEqual(labels));

test("the label's column can be named", async () =>
  expect(await labelsIn("id,human\na,3\n", "human")).toEqual([[0, 3]]));

test.each([
  ["id,label\nb,1\n", "line 2, matches no row"],
  ["id,label\ntwice,1\n", "matches 2 rows"],
  ["id,response,label\na,other,1\n", "is the sheet of another run?"],
  ["id,label\na,1\na,2\n", "line 3, gives its row a second, different label"],
  ["id,label\na,good\n", 'line 2, has the label "good"'],
  ["id,human\na,1\n", "name the column with --labels"],
  ["note,label\na,1\n", "needs an id"],
])("refuses %j", (text, message) => expect(labelsIn(text)).rejects.toThrow(message));

test("a sampled run skips the labels of the rows that it left out, and no more", async () => {
  const run = { ...result.summary.run, sample: { rows: 4, of: 5 } };
  const sampled = (text: string) =>
    labelsIn(text, "label", { ...result, summary: { ...result.summary, run } });
  expect(await sampled("id,label\nb,1\na,2\n")).toEqual([[0, 2]]);
  await expect(sampled("id,label\nb,1\n")).rejects.toThrow("matches no row");
  await expect(sampled("id,label\nb,1\nc,1\na,2\n")).rejects.toThrow("matches no row");
});
