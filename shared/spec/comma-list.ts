/** The schema of a list that may also be typed as one comma-separated text. */
import { z } from "zod";

export function commaList<Item extends z.ZodType>(item: Item, max: number): z.ZodType<z.output<Item>[]> {
  return z.preprocess(
    (value) => (typeof value === "string" ? splitAtCommas(value) : value),
    z.array(item).max(max),
  );
}

export function splitAtCommas(text: string): string[] {
  return text
    .split(",")
    .map((part) => part.trim())
    .filter(Boolean);
}
