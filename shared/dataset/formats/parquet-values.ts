/** Parquet values as they were stored, where the library's doubles and dates would change their digits. */

import type { SchemaElement } from "hyparquet";
import { asBuffer } from "../../util/bytes.ts";
import { DAY } from "../../util/clock.ts";
import { parseVerbatim } from "../../util/json.ts";

/** Turns a decoded value into the one that the file means. */
type Repair = (value: unknown) => unknown;

export const parsers = {
  jsonFromBytes: (bytes: Uint8Array | undefined): unknown =>
    bytes && parseVerbatim(asBuffer(bytes).toString()),
  dateFromDays: (days: number): string =>
    new Date(days * DAY).toISOString().slice(0, -"T00:00:00.000Z".length),
  timestampFromMicroseconds: (count: bigint): string => timestamp(count, 3),
  timestampFromNanoseconds: (count: bigint): string => timestamp(count, 6),
};

/** The repair that a column needs. For a decimal, changes the schema so that the stored value comes through. */
export function repairFor(element: SchemaElement): Repair | undefined {
  if (element.type === "FLOAT") return (value) => shortestFloat(value as number);
  if (element.converted_type !== "DECIMAL" || element.type === "BYTE_ARRAY") return undefined;
  delete element.converted_type;
  return (value) => decimal(value as number | bigint | Uint8Array, element.scale ?? 0);
}

/** 0.1 stored in 32 bits is 0.1, not 0.10000000149011612. */
function shortestFloat(value: number): number {
  for (let digits = 1; digits <= 9; digits++) {
    const short = Number(value.toPrecision(digits));
    if (Math.fround(short) === value) return short;
  }
  return value;
}

function decimal(stored: number | bigint | Uint8Array, scale: number): unknown {
  const units =
    stored instanceof Uint8Array
      ? BigInt.asIntN(8 * stored.length, BigInt(`0x${asBuffer(stored).toString("hex")}`))
      : BigInt(stored);
  const digits = String(units < 0n ? -units : units).padStart(scale + 1, "0");
  const fraction = scale > 0 ? `.${digits.slice(-scale)}` : "";
  return parseVerbatim(`${units < 0n ? "-" : ""}${digits.slice(0, digits.length - scale)}${fraction}`);
}

/** `count` is in units that are `places` decimal places finer than a millisecond. */
function timestamp(count: bigint, places: number): string {
  const scale = 10n ** BigInt(places);
  const rest = ((count % scale) + scale) % scale;
  const iso = new Date(Number((count - rest) / scale)).toISOString();
  return `${iso.slice(0, -1)}${String(rest).padStart(places, "0")}Z`;
}
