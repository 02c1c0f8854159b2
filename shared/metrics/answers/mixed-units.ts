/** Rewrites an amount in mixed units, such as "2 hours 30 minutes", as one number. */

/** Units that are written together, largest first. Each has its name, its spellings and its size. */
const FAMILIES: [name: string, spellings: string, size: number][][] = [
  [
    ["years", "years?|yrs?", 12],
    ["months", "months?", 1],
  ],
  [
    ["weeks", "weeks?", 604_800],
    ["days", "days?", 86_400],
    ["hours", "hours?|hrs?|h", 3600],
    ["minutes", "minutes?|mins?|m", 60],
    ["seconds", "seconds?|secs?|s", 1],
  ],
  [
    ["yards", "yards?|yd", 36],
    ["feet", "foot|feet|ft", 12],
    ["inches", String.raw`inch(?:es)?|in(?! [\p{L}\d])`, 1],
  ],
  [
    ["lb", "pounds?|lbs?", 16],
    ["oz", "ounces?|oz", 1],
  ],
  [
    ["km", "kilomet(?:er|re)s?|km", 100_000],
    ["m", "met(?:er|re)s?|m", 100],
    ["cm", "centimet(?:er|re)s?|cm", 1],
  ],
  [
    ["kg", "kilograms?|kg", 1000],
    ["g", "grams?|g", 1],
  ],
  [
    ["dollars", "dollars?", 100],
    ["cents", "cents?", 1],
  ],
];

/** For each family. They are built on first use, since Unicode classes are slow to compile. */
let patterns: RegExp[] | undefined;

/** It has one optional group for each unit of the family. */
function patternOf(units: (typeof FAMILIES)[number]): RegExp {
  const parts = units.map(
    ([, spellings]) =>
      String.raw`(?:(?:(?<=\p{L}),? ?(?:and )?)?(\d{1,9}(?:\.\d{1,9})?) ?(?:${spellings})(?![\p{L}/^]))?`,
  );
  return new RegExp(String.raw`(?=\d)(?<![\p{L}\d/:]|\d[.,])${parts.join("")}`, "gu");
}

/** Most texts have no number with a word and then another, and need no more work. */
const MAY_BE_MIXED = /\d ?[a-z]{1,11},? ?(?:and )?\d/;

/** "2 hours 30 minutes" is "2.5 hours" in its first unit, and "150 minutes" in its last. */
export function inOneUnit(text: string, which: "first" | "last" = "first"): string {
  if (!MAY_BE_MIXED.test(text)) return text;
  patterns ??= FAMILIES.map(patternOf);
  return FAMILIES.reduce(
    (rest, units, family) =>
      rest.replace(patterns![family]!, (whole, ...amounts: (string | undefined)[]) => {
        const parts = units.flatMap(([name, , size], i) =>
          amounts[i] === undefined ? [] : { name, size, amount: Number(amounts[i]) },
        );
        if (parts.length < 2) return whole;
        const { name, size } = parts.at(which === "first" ? 0 : -1)!;
        return `${parts.reduce((sum, part) => sum + part.amount * part.size, 0) / size} ${name}`;
      }),
    text,
  );
}
