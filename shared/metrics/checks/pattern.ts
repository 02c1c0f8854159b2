/** Compiles a user's regular expression. */
import { createRequire } from "node:module";
import { messageOf, Refusal } from "../../util/errors.ts";
import type { Check } from "./time-limit.ts";

const MAX_PATTERN_LENGTH = 10_000;

// The engine is loaded on first use, with `require` because metrics are created synchronously.
const require = createRequire(import.meta.url);

/**
 * Uses RE2, whose time is linear in the text. A pattern that RE2 cannot express, such as one with lookarounds or
 * backreferences, goes to JavaScript's engine. `flags` are any of `ims`.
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
