import { createRequire } from "node:module";
import { messageOf, Refusal } from "../../util/errors.ts";
import type { Check } from "./time-limit.ts";

const MAX_PATTERN_LENGTH = 10_000;

// Metrics are created synchronously, and a run without patterns should not pay for loading the engine.
const require = createRequire(import.meta.url);

/**
 * Compiles a user's pattern for RE2, whose time is linear in the text. What RE2 cannot express, such as
 * lookarounds and backreferences, goes to JavaScript's engine. `flags` are any of `ims`.
 */
export function compilePattern(source: string, flags = ""): Check<string, boolean> {
  if (source.length > MAX_PATTERN_LENGTH) {
    throw new Refusal("bad_spec", `a pattern is over ${MAX_PATTERN_LENGTH} characters long; shorten it`);
  }
  const { RE2JS } = require("re2js") as typeof import("re2js");
  try {
    const linear = RE2JS.compile((flags && `(?${flags})`) + RE2JS.translateRegExp(source));
    return { run: (text) => linear.test(text), stepsPerCharacter: linear.programSize() };
  } catch {
    return compileBacktracking(source, flags);
  }
}

function compileBacktracking(source: string, flags: string): Check<string, boolean> {
  try {
    const pattern = new RegExp(source, `${flags}u`);
    return { run: (text) => pattern.test(text), stepsPerCharacter: Infinity };
  } catch (error) {
    throw new Refusal("bad_spec", messageOf(error), { cause: error });
  }
}
