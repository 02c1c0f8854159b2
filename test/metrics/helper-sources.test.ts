import { expect, test } from "vitest";
import { jsonl, workspace } from "../support/workspace.ts";

const SETTINGS = `
import { basename } from "node:path";
import { packaged } from "./node_modules/packaged/index.mjs";
import { clean } from "./clean.mjs";
let calls = 0;
const unused = () => UNUSED;
function same(a, b) { return calls++ < 0 ? same(b, a) : clean(a) === clean(b); }
export const metrics = {
  helped: (row) => same(...[row.response, row.reference]),
  plain: (row) => packaged(basename(row.same ?? "unused")), // unused
  other: () => unused(),
};`;

test("a custom metric's signature covers the user's functions that it calls, and no others", async () => {
  const { write, evaluate } = workspace();
  write("a.jsonl", jsonl([{ response: "a", reference: "A" }]));
  async function signatures(change: string, number: number) {
    write("settings.mjs", SETTINGS.replace("UNUSED", String(number)));
    write("clean.mjs", `const inner = (t) => t.${change}();\nexport const clean = (t) => inner(t);`);
    write("node_modules/packaged/index.mjs", `export const packaged = () => ${number};`);
    const { summary } = await evaluate([
      "a.jsonl",
      "--settings",
      "settings.mjs",
      "--metrics",
      "helped,plain",
    ]);
    return { helped: summary.statistics.helped.signature, plain: summary.statistics.plain.signature };
  }
  const first = await signatures("trim", 0);
  expect(await signatures("trim", 1)).toEqual(first);
  const edited = await signatures("toLowerCase", 1);
  expect(edited.helped).not.toBe(first.helped);
  expect(edited.plain).toBe(first.plain);
});
