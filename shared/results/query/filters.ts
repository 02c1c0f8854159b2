/** Turns a condition of `where` into tests of the index's fields. */
import { slicedMetricName } from "../../stats/score-band.ts";
import { didYouMean } from "../../util/validate.ts";
import { classField, hashesOfClass } from "./classes.ts";
import { badCondition, comparisonOf, numberOf, parseCondition } from "./conditions.ts";
import {
  comparable,
  type Field,
  hashesOf,
  hashOfText,
  NOT_APPLICABLE,
  numberField,
  outcomeField,
  SCORED,
  scoreField,
  sliceField,
  valueField,
} from "./fields.ts";

/** A row matches if the test holds for any of the fields or, with `isNegated`, for none. */
export interface Filter {
  fields: Field[];
  test(value: number): boolean;
  isNegated?: boolean;
  /** A column that must exist, as must a number in it if `needsNumber`. */
  column?: string;
  needsNumber?: boolean;
}

const STATUSES: Record<string, Filter["test"]> = {
  scored: (outcome) => outcome === SCORED,
  not_applicable: (outcome) => outcome === NOT_APPLICABLE,
  failed: (outcome) => outcome >= 0,
};
const ANY_METRIC = "*";

/** The metric whose score a name stands for, as `NAME` or `NAME/score`. */
export function metricNamed(name: string, metrics: string[]): string | undefined {
  return metrics.find((metric) => metric === slicedMetricName(name));
}

export function filterOf(text: string, metrics: string[], sliceBy: string[]): Filter {
  const { isSlice, column, operator, value } = parseCondition(text);
  const isEquality = operator === "=" || operator === "!=";
  const isNegated = operator === "!=";
  const metric = metricNamed(column, metrics);
  const [, owner = "", part] = /^(.+)\/(status|failure|expected|predicted)$/s.exec(column) ?? [];
  const owners = owner === ANY_METRIC ? metrics : metrics.filter((name) => name === owner);
  if ((isSlice || owners.length > 0) && !isEquality) throw badCondition(text, "this takes only = and !=");

  if (isSlice) {
    const hash = hashOfText(value);
    // A slice's name is trimmed before it is cut, so it may end in a space.
    const test = isOneOf([hash, hashOfText(comparable(value))]);
    const isKnown = metric !== undefined || sliceBy.includes(column);
    return { fields: [sliceField(column)], test, isNegated, column: isKnown ? undefined : column };
  }
  if (owners.length > 0 && (part === "expected" || part === "predicted"))
    return {
      fields: owners.map((name) => classField(name, part)),
      test: isOneOf(hashesOfClass(value)),
      isNegated,
    };
  if (owners.length > 0) {
    if (part === "status" && !Object.hasOwn(STATUSES, value)) {
      const known = Object.keys(STATUSES);
      throw badCondition(text, `a status is one of ${known.join(", ")}${didYouMean(value, known)}`);
    }
    const test = part === "status" ? STATUSES[value]! : isOneOf([hashOfText(value)]);
    return { fields: owners.map(outcomeField), test, isNegated };
  }
  if (metric === undefined && isEquality) {
    const wanted = comparable(value);
    const test = isOneOf(wanted === "" ? [hashOfText(""), NaN] : hashesOf(wanted));
    return { fields: [valueField(column)], test, isNegated, column };
  }

  const limit = numberOf(value);
  if (!Number.isFinite(limit)) {
    const hint = metric === undefined ? "" : `; for rows without a score, write ${metric}/status=failed`;
    throw badCondition(text, `expected a number${hint}`);
  }
  const test = comparisonOf(operator, limit);
  if (metric !== undefined) return { fields: [scoreField(metric)], test };
  if (Math.abs(limit) > Number.MAX_SAFE_INTEGER)
    throw badCondition(text, "a number beyond 2^53 can be compared only with = and !=");
  return { fields: [numberField(column)], test, column, needsNumber: true };
}

export function isOneOf(hashes: number[]): Filter["test"] {
  const [first, second = first] = hashes;
  if (hashes.length <= 2 && !hashes.includes(NaN)) return (value) => value === first || value === second;
  const set = new Set(hashes);
  return (value) => set.has(value);
}
