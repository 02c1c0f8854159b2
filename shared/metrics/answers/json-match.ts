/** The `json_match` metric. */
import { z } from "zod";
import { unpackCell } from "../../dataset/rows/cell.ts";
import type { Row } from "../../dataset/rows/row.ts";
import { RowFailure, unlessFailed } from "../../util/errors.ts";
import { isObject, parseExact } from "../../util/json.ts";
import { foldText } from "../../util/normalize.ts";
import { defineMetric, type Extras, type MetricResult, type Sums } from "../metric.ts";
import { canonical } from "../tools/canonical.ts";
import { callsOf } from "../tools/read-calls.ts";
import { noAnswerFigures } from "./extract.ts";
import { finalJson } from "./final-json.ts";

export interface FieldScores {
  field: string;
  accuracy: number;
  /** How often the references have the field. */
  support: number;
}

interface Field {
  /** As in `items[2].price`. */
  path: string;
  /** The same for every item of a list: `items[*].price`. */
  name: string;
  isRight: boolean;
  /** True if the reference has null, and the response has no value either. */
  isBlank: boolean;
}

const options = z.strictObject({
  ignore: z
    .array(z.string().min(1))
    .default([])
    .describe("Fields to leave out, as paths such as id, address.zip or items[*].sku."),
  trim: z.boolean().default(false).describe("Ignore white space around a text."),
  ignore_case: z.boolean().default(false),
});

/** Names are stored with every batch's statistics, and paths with every row, so both must be bounded. */
const MAX_PATH_LENGTH = 120;
const MAX_LISTED_FIELDS = 50;
/** Over all slices together, so that the summary stays small. */
const MAX_FIELDS_IN_SLICES = 5000;

export const jsonMatch = defineMetric({
  name: "json_match",
  description:
    "The share of the reference's JSON fields that the response has right, with each field's accuracy.",
  options,
  create(given) {
    const compare = fieldComparer(given);
    return {
      kind: "computed",
      inputs: ["response", "reference"],
      range: [0, 1],
      signature: given,
      score(row): MetricResult {
        const expected = unpackCell(row.exact("reference"), parseExact);
        if (typeof expected !== "object")
          throw new RowFailure("bad_reference", "reference is not a JSON object or list");
        const answer = finalJson(calledJson(row, expected) ?? row.exact("response"), Array.isArray(expected));
        const fields = compare(answer, expected);
        if (fields.length === 0)
          return { status: "not_applicable", reason: "reference has no field to compare" };
        const wrong = fields.filter(({ isRight }) => !isRight);
        return {
          status: "scored",
          score: (fields.length - wrong.length) / fields.length,
          details: { wrong_fields: wrong.slice(0, MAX_LISTED_FIELDS).map(({ path }) => shortened(path)) },
          counts: [Number(answer === undefined), Number(wrong.length === 0)],
          category: fields.map(({ name, isRight }) => `${Number(isRight)}${shortened(name)}`),
        };
      },
      summarize,
    };
  },
});

/** The arguments of a response that is one tool call, which is how many frameworks get structured output. */
function calledJson(row: Row, expected: unknown): unknown {
  const response = row.get("response");
  if (!isObject(response) || !Array.isArray(response.tool_calls)) return undefined;
  if (isObject(expected) && "tool_calls" in expected) return undefined;
  const calls = unlessFailed(() => callsOf(row, "response"));
  return calls?.length === 1 && calls[0]!.identity !== undefined ? calls[0]!.parameters : undefined;
}

/** A field is a value that is neither an object nor a list of objects. Such a list is compared item by item. */
function fieldComparer(given: z.output<typeof options>): (answer: unknown, expected: unknown) => Field[] {
  const ignored = new Set(given.ignore);
  const loosened = (value: unknown): unknown => {
    if (Array.isArray(value)) return value.map(loosened);
    if (typeof value !== "string") return value;
    return foldText(given.trim ? value.trim() : value, given.ignore_case);
  };

  function visit(fields: Field[], answer: unknown, expected: unknown, path: string, name: string): Field[] {
    if (ignored.has(name) || ignored.has(path)) return fields;
    if (isObject(expected) && Object.keys(expected).length > 0) {
      for (const [key, value] of Object.entries(expected)) {
        const member = isObject(answer) && Object.hasOwn(answer, key) ? answer[key] : undefined;
        const step = path === "" ? key : `.${key}`;
        visit(fields, member, value, path + step, name + step);
      }
    } else if (Array.isArray(expected) && expected.some(isObject)) {
      const items: unknown[] = Array.isArray(answer) ? answer : [];
      // An item too many is one wrong field, or a response could invent items for free.
      for (let i = 0; i < Math.max(items.length, expected.length); i++)
        visit(fields, items[i], expected[i], `${path}[${i}]`, `${name}[*]`);
    } else {
      const isThere = answer !== undefined && expected !== undefined;
      const isBlank = expected === null && answer == null;
      fields.push({
        path,
        name,
        isRight: isThere && canonical(loosened(answer)) === canonical(loosened(expected)),
        isBlank,
      });
    }
    return fields;
  }
  return (answer, expected) => {
    const fields = visit([], answer, expected, "", "");
    // Parquet gives every object the keys of all rows, as nulls. If those counted, the format would change the score.
    const filled = fields.filter(({ isBlank }) => !isBlank);
    if (filled.length > 0 || fields.length === 0) return filled;
    return [{ path: "", name: "", isRight: answer != null, isBlank: true }];
  };
}

function shortened(path: string): string {
  return path.slice(0, MAX_PATH_LENGTH).toWellFormed() || "(all)";
}

function summarize(sums: Sums): Extras {
  const { summary, statistics } = noAnswerFigures(sums);
  const { scored, counts, categories, copies = 1 } = sums;
  const fields = categories && perField(categories);
  const isListed = fields !== null && copies * fields.length <= MAX_FIELDS_IN_SLICES;
  return {
    summary: { all_fields: scored > 0 ? counts[1]! / scored : null, ...summary },
    statistics: {
      ...statistics,
      per_field: isListed ? fields : null,
      ...(!isListed && {
        per_field_note: "The references have too many different fields to give each one's accuracy.",
      }),
    },
  };
}

/** The least accurate first. A category is 1 or 0, for right or wrong, and then the field's name. */
function perField(categories: ReadonlyMap<string, number>): FieldScores[] {
  const names = new Set(categories.keys().map((category) => category.slice(1)));
  return [...names]
    .sort()
    .map((field) => {
      const right = categories.get(`1${field}`) ?? 0;
      const support = right + (categories.get(`0${field}`) ?? 0);
      return { field, accuracy: right / support, support };
    })
    .sort((a, b) => a.accuracy - b.accuracy);
}
