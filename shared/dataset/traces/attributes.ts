/** Reads OTLP's attributes: typed values, and lists that are flattened into numbered keys. */
import { type Cells, isObject } from "../../util/json.ts";
import { MAX_NESTING } from "../../util/limits.ts";

export type Attributes = Map<string, unknown>;

export function objectsIn(list: unknown): Cells[] {
  return Array.isArray(list) ? list.filter(isObject) : [];
}

export function attributesOf(list: unknown, depth = 0): Attributes {
  const attributes: Attributes = new Map();
  if (!Array.isArray(list)) return attributes;
  for (const item of list as (Cells | null)[])
    if (typeof item?.key === "string") attributes.set(item.key, valueOf(item.value, depth));
  return attributes;
}

/** An `AnyValue` as plain JSON. An integer beyond 2^53 stays text. */
export function valueOf(any: unknown, depth = 0): unknown {
  if (!isObject(any) || depth > MAX_NESTING) return undefined;
  if (any.stringValue != null) return any.stringValue;
  const { intValue, arrayValue, kvlistValue } = any;
  if (intValue != null) return Number.isSafeInteger(Number(intValue)) ? Number(intValue) : intValue;
  if (isObject(arrayValue))
    return objectsIn(arrayValue.values).map((item) => valueOf(item, depth + 1) ?? null);
  if (isObject(kvlistValue)) return Object.fromEntries(attributesOf(kvlistValue.values, depth + 1));
  return any.boolValue ?? any.doubleValue ?? any.bytesValue ?? undefined;
}

/** The first of the attributes that is a text or a number, as text. */
export function textIn(attributes: Attributes, ...keys: string[]): string | undefined {
  for (const key of keys) {
    const value = attributes.get(key);
    if ((typeof value === "string" && value !== "") || typeof value === "number") return String(value);
  }
  return undefined;
}

/** The items of a flattened list, in order: `PREFIX.2.name` is the attribute `name` of item 2. */
export function itemsIn(attributes: Attributes, prefix: string): Attributes[] {
  let items: Map<number, Attributes> | undefined;
  for (const [key, value] of attributes) {
    if (key[prefix.length] !== "." || !key.startsWith(prefix)) continue;
    const dot = key.indexOf(".", prefix.length + 1);
    const place = dot < 0 ? Number.NaN : Number(key.slice(prefix.length + 1, dot));
    if (Number.isNaN(place)) continue;
    let item = (items ??= new Map()).get(place) as Attributes | undefined;
    if (!item) items.set(place, (item = new Map()));
    item.set(key.slice(dot + 1), value);
  }
  return items ? [...items].sort(([a], [b]) => a - b).map(([, item]) => item) : [];
}

export function unlessEmpty<T>(list: T[]): T[] | undefined {
  return list.length > 0 ? list : undefined;
}
