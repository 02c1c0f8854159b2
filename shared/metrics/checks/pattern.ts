/** Compiles a user's regular expression. */
import { createRequire } from "node:module";
import type { RE2JS } from "re2js";
import { messageOf, Refusal } from "../../util/errors.ts";
import type { Check } from "./time-limit.ts";

const MAX_PATTERN_LENGTH = 10_000;

// The engine is loaded on first use, with `require` because metrics are created synchronously.
const require = createRequire(import.meta.url);

/** Whether the pattern matches anywhere in a text. `flags` are any of `ims`. */
export function compilePattern(source: string, flags = ""): Check<string, boolean> {
  const pattern = compile(source, flags);
  return { run: (text) => pattern.test(text), stepsPerCharacter: stepsOf(pattern) };
}

/** Of the pattern's first match, the first group that took part. A pattern without groups gives the whole match. */
export function compileCapture(source: string): Check<string, string | undefined> {
  const pattern = compile(source, "");
  function run(text: string): string | undefined {
    const [whole, ...groups] = firstMatch(pattern, text);
    return (groups.length > 0 ? groups.find((group) => group != null) : whole) ?? undefined;
  }
  return { run, stepsPerCharacter: stepsOf(pattern) };
}

function firstMatch(pattern: RE2JS | RegExp, text: string): (string | null | undefined)[] {
  if (pattern instanceof RegExp) return pattern.exec(text) ?? [];
  const matcher = pattern.matcher(text);
  return matcher.find() ? Array.from({ length: matcher.groupCount() + 1 }, (_, i) => matcher.group(i)) : [];
}

function stepsOf(pattern: RE2JS | RegExp): number {
  return pattern instanceof RegExp ? Infinity : pattern.programSize();
}

/**
 * Uses RE2, whose time is linear in the text. A pattern that RE2 cannot express, such as one with lookarounds or
 * backreferences, goes to JavaScript's engine.
 */
function compile(source: string, flags: string): RE2JS | RegExp {
  if (source.length > MAX_PATTERN_LENGTH) {
    throw new Refusal("bad_spec", `a pattern is over ${MAX_PATTERN_LENGTH} characters long; shorten it`);
  }
  const engine = (require("re2js") as typeof import("re2js")).RE2JS;
  try {
    return engine.compile((flags && `(?${flags})`) + engine.translateRegExp(source));
  } catch {
    return compileBacktracking(source, flags);
  }
}

function compileBacktracking(source: string, flags: string): RegExp {
  try {
    return new RegExp(source, `${flags}u`);
  } catch (error) {
    throw new Refusal("bad_spec", messageOf(error), { cause: error });
  }
}
