/** Parses the conditions of `where`, such as `bleu<0.2` or `slice:topic="billing"`. */
import { Refusal } from "../../util/errors.ts";
import { parseOrUndefined } from "../../util/json.ts";

export type Operator = "=" | "!=" | "<" | "<=" | ">" | ">=";

export interface Condition {
  /** True if `value` is the name of one of the summary's slices. */
  isSlice: boolean;
  column: string;
  operator: Operator;
  value: string;
}

const CONDITION = /^\s*(slice:)?("(?:[^"\\]|\\.)*"\s*|[^"=!<>][^=!<>]*)(==|!=|<=|>=|=|<|>)(.*)$/s;
const NUMBER = /^[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?$/i;

export function parseCondition(text: string): Condition {
  const [, slice, column, operator, value = ""] = CONDITION.exec(text) ?? [];
  if (column === undefined || /^[=<>]/.test(value))
    throw badCondition(text, "expected a column, one of = != < <= > >=, and a value, as in bleu<0.2");
  return {
    isSlice: slice !== undefined,
    column: unquoted(column),
    operator: operator === "==" ? "=" : (operator as Operator),
    value: unquoted(value),
  };
}

export function badCondition(text: string, fault: string): Refusal {
  return new Refusal("bad_request", `where ${JSON.stringify(text.slice(0, 200))}: ${fault}`);
}

/** NaN unless the text is a decimal number. */
export function numberOf(text: string): number {
  return NUMBER.test(text) ? Number(text) : NaN;
}

/** NaN stands for no value, and meets no comparison, not even `!=`. */
export function comparisonOf(operator: Operator, limit: number): (value: number) => boolean {
  return {
    "=": (value: number) => value === limit,
    "!=": (value: number) => value !== limit && !Number.isNaN(value),
    "<": (value: number) => value < limit,
    "<=": (value: number) => value <= limit,
    ">": (value: number) => value > limit,
    ">=": (value: number) => value >= limit,
  }[operator];
}

function unquoted(text: string): string {
  const parsed = parseOrUndefined(text);
  return typeof parsed === "string" ? parsed : text.trim();
}
