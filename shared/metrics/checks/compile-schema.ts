/** Compiles a user's JSON Schema with ajv. */
import { createRequire } from "node:module";
import type { Ajv, ErrorObject, Options } from "ajv";
import { messageOf, Refusal } from "../../util/errors.ts";
import { compilePattern } from "./pattern.ts";
import { schemaCost } from "./schema-cost.ts";
import type { Check } from "./time-limit.ts";

// ajv is loaded on first use, with `require` because metrics are created synchronously.
const require = createRequire(import.meta.url);

const DEFAULT_DRAFT = "json-schema.org/draft/2020-12/schema";
const AJV_BY_DRAFT = new Map([
  [DEFAULT_DRAFT, "ajv/dist/2020.js"],
  ["json-schema.org/draft/2019-09/schema", "ajv/dist/2019.js"],
  ["json-schema.org/draft-07/schema", "ajv"],
]);

/** Keywords of Gemini's and OpenAPI's schemas that only annotate, and so are not taken for typos. */
const ANNOTATIONS = new Set(["propertyOrdering", "example", "discriminator"]);

/** The check returns a description of a value's first violation, or undefined if the value is valid. */
export function compileSchema(
  { $schema = DEFAULT_DRAFT, ...schema }: Record<string, unknown>,
  subject: string,
): Check<unknown, string | undefined> {
  let costliestPattern = 1;
  const regExp = (pattern: string): { test(text: string): boolean; toString(): string } => {
    const check = compilePattern(pattern);
    costliestPattern = Math.max(costliestPattern, check.stepsPerCharacter);
    // ajv tells patterns apart by their string form.
    return { test: (text) => check.run(text), toString: () => pattern };
  };

  try {
    if (schema.$async) throw new Error("$async is not part of JSON Schema; remove it");
    const ajv = createAjv($schema, { regExp: Object.assign(regExp, { code: "compilePattern" }) });
    const validate = ajv.compile(schema);
    return {
      run: (value) => (validate(value) ? undefined : describe(validate.errors?.at(-1))),
      stepsPerCharacter: schemaCost(schema, costliestPattern),
    };
  } catch (error) {
    const isUnresolved = error instanceof Error && "missingRef" in error;
    const fix = isUnresolved ? "; nothing is fetched, so put what it refers to under $defs" : "";
    throw new Refusal("bad_spec", `${subject} cannot be used: ${messageOf(error)}${fix}`, { cause: error });
  }
}

function createAjv(draft: unknown, code: Options["code"]): Ajv {
  const entry = AJV_BY_DRAFT.get(String(draft).replace(/^https?:\/\/|#$/g, ""));
  if (entry === undefined) throw new Error("$schema must name draft 2020-12, 2019-09 or 7, or be left out");
  const { default: Validator } = require(entry) as { default: typeof Ajv };
  const addFormats = require("ajv-formats") as (ajv: Ajv) => Ajv;

  return addFormats(
    new Validator({
      code,
      ownProperties: true,
      allowMatchingProperties: true,
      // A tolerance, so that 19.99 is a multiple of 0.01 although the division is inexact in binary.
      multipleOfPrecision: 6,
      strictTypes: false,
      strictTuples: false,
      strictSchema: "log",
      logger: { log: refuseTypos, warn: refuseTypos, error: refuseTypos },
    }),
  );
}

/** Throws on an unknown keyword or format, which would pass every row. ajv's other warnings are about style. */
function refuseTypos(remark: unknown): void {
  const [, kind, word = ""] = /unknown (keyword|format):? "([^"]*)"/.exec(String(remark)) ?? [];
  if (kind === undefined || word.startsWith("x-") || ANNOTATIONS.has(word)) return;
  throw new Error(`unknown ${kind} "${word}"; correct or remove it`);
}

function describe(error: ErrorObject | undefined): string {
  const extra: unknown = error?.params.additionalProperty;
  return `response${error?.instancePath} ${error?.message}${typeof extra === "string" ? `: ${extra}` : ""}`;
}
