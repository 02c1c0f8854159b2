import { expect, test } from "vitest";
import { moduleHashOf } from "../../shared/spec/module-hash.ts";
import { workspace } from "../support/workspace.ts";

test.each([
  ["direct.mjs", true],
  ["lib/nested.ts", true],
  ["lazy.mjs", true],
  ["lib/old.js", true],
  ["weights.json", true],
  ["calls.log", false],
])("editing %s changes the settings' hash: %s", async (name, changes) => {
  const { write, path } = workspace();
  write(
    "settings.mjs",
    `import { a } from "./direct.mjs"; import fs from "node:fs"; import w from './weights.json' with { type: "json" };
    // Taken from "nowhere".
    export const metrics = { m: async () => fs.appendFileSync("./calls.log", await import("./lazy.mjs")) };`,
  );
  write("direct.mjs", 'export * from "./lib/nested.ts"; import "./settings.mjs";');
  write("lib/nested.ts", 'require("./old");');
  for (const file of ["lazy.mjs", "lib/old.js", "weights.json", "calls.log"]) write(file, "1");
  const before = await moduleHashOf(path("settings.mjs"));
  write(name, "2");
  expect((await moduleHashOf(path("settings.mjs"))) !== before).toBe(changes);
});
