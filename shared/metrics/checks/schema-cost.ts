/** Bounds the time that validating against a JSON Schema can take. */
import { type Cells, isObject } from "../../util/json.ts";

const LINEAR_FORMATS = new Set(["date", "time", "date-time", "uuid", "ipv4", "int32", "int64"]);
/** These compare items pairwise, or change what a `$ref` points to. */
const UNBOUNDED_KEYWORDS = new Set(["uniqueItems", "$dynamicRef", "$recursiveRef", "$id"]);

/**
 * The most work for one character of a response: the schema's size with every `$ref` expanded. `Infinity` if the
 * schema is recursive, or has a keyword whose time can grow faster than the response.
 */
export function schemaCost(root: Cells, patternCost: number): number {
  const costs = new Map<unknown, number>();

  function costOf(node: unknown): number {
    if (typeof node !== "object" || node === null) return 1;
    if (!costs.has(node)) {
      // Meeting the node again before its sum is known means a cycle.
      costs.set(node, Infinity);
      costs.set(
        node,
        Object.entries(node).reduce((sum, [key, value]) => sum + keywordCost(key, value), 1),
      );
    }
    return costs.get(node)!;
  }

  function keywordCost(key: string, value: unknown): number {
    if (UNBOUNDED_KEYWORDS.has(key)) return Infinity;
    if (key === "patternProperties") return costOf(value) * patternCost;
    if (typeof value !== "string") return costOf(value);
    if (key === "pattern") return patternCost;
    if (key === "format") return LINEAR_FORMATS.has(value) ? 1 : Infinity;
    if (key !== "$ref") return 1;
    const [, section = "", name = ""] = /^#\/(\$defs|definitions)\/([\w.-]+)$/.exec(value) ?? [];
    const definitions = root[section];
    return isObject(definitions) ? costOf(definitions[name]) : Infinity;
  }

  return costOf(root);
}
