import { z } from "zod";

/** A list, which may also be typed as one comma-separated text. */
export function commaList<Item extends z.ZodType>(item: Item, max: number): z.ZodType<z.output<Item>[]> {
  const split = (text: string): string[] => text.split(",").map((part) => part.trim());
  return z.preprocess(
    (value) => (typeof value === "string" ? split(value).filter(Boolean) : value),
    z.array(item).max(max),
  );
}
