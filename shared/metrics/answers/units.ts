/** Names the unit or the currency of a number, so that `5 km` equals `5 kilometres` and not `5 m`. */

/** What a unit may mean. Most have one meaning, but a pound is a weight or a currency. */
export type Unit = readonly string[];

/**
 * Each unit's symbols and, after the colon, its names. A symbol's case counts. A name's does not, and it may end in a
 * plural s. Any other word, such as "eggs", is what was counted, and no unit.
 */
const CURRENCIES = `
  $ USD: dollar; ¢: cent; € EUR: euro; £ GBP: pound; ¥ JPY: yen; CNY ¥ 元: yuan; ₹ INR: rupee; CHF: franc; ₩ KRW:`;
const MEASURES = `
  nm: nanometer; μm um: micrometer micron; mm: millimeter; cm: centimeter; dm: decimeter; m: meter; km: kilometer km;
  in: inch inche; ft: foot feet; yd: yard; mi: mile; ha: hectare; ac: acre;
  μg ug mcg: microgram; mg: milligram; g: gram; kg: kilogram kilo kg; t: ton tonne; oz: ounce; lb: pound lb;
  mL ml: milliliter; dL dl: deciliter; L l: liter; gal: gallon; qt: quart; pt: pint; cup: cup;
  tsp: teaspoon; tbsp: tablespoon; mol: mole; mmol: millimole;
  ns: nanosecond; μs: microsecond; ms: millisecond; s: second sec; min: minute min; h: hour hr; d: day; wk: week;
  mo: month; yr: year; Hz: hertz; kHz: kilohertz; MHz: megahertz; GHz: gigahertz;
  °C ° C: celsius degree; °F ° F: fahrenheit degree; K: kelvin; °: degree; rad: radian;
  N: newton; kN: kilonewton; Pa: pascal; kPa: kilopascal; MPa: megapascal; bar: bar; atm: atmosphere; psi:; mmHg:;
  J: joule; kJ: kilojoule; MJ: megajoule; cal: calorie; kcal: kilocalorie calorie; eV:; keV:; MeV:; Wh:; kWh:; MWh:;
  mW: milliwatt; W: watt; kW: kilowatt; MW: megawatt; GW: gigawatt; mV: millivolt; V: volt; kV: kilovolt;
  mA: milliamp milliampere; A: amp ampere; Ω: ohm; kΩ:; C: coulomb; F: farad;
  bit: bit; B: byte; kB KB: kilobyte; MB: megabyte; GB: gigabyte; TB: terabyte`;

const SYMBOLS = new Map<string, string[]>();
const NAMES = new Map<string, string[]>();
const MONEY = new Set<string>();
for (const table of [CURRENCIES, MEASURES])
  for (const entry of table.split(";")) {
    const [symbols, names] = entry.split(":").map((words) => words.match(/\S+/g) ?? []);
    const unit = symbols![0]!;
    for (const symbol of symbols!) SYMBOLS.getOrInsert(symbol, []).push(unit);
    for (const name of names!) NAMES.getOrInsert(name, []).push(unit);
    if (table === CURRENCIES) MONEY.add(unit);
  }

/** Other spellings, rewritten to those that `FACTOR` and the tables read. */
const SPELLINGS: [RegExp, string][] = [
  [/(?<=met|lit)re/gi, "er"],
  [/(?:° ?|degrees? )([CF])(?:elsius|ahrenheit)?\b/gi, "°$1"],
  [/\bmph\b/gi, "mi/h"],
  [/\bk(?:ph|mh|mph)\b/gi, "km/h"],
  [/\bcc\b/g, "cm^3"],
  [/\b(?:square|sq\.?) (\p{L}+)|(\p{L}+) squared\b/giu, "$1$2^2"],
  [/\bcubic (\p{L}+)|(\p{L}+) cubed\b/giu, "$1$2^3"],
  [/ (?:per|an?) /g, "/"],
  // "5 in total" is no length.
  [/ in (?=[\p{L}\d])/gu, " , "],
];
const FACTOR = /([ /*·-]*)(°[CF]?|\p{L}+|\p{Sc})(?: ?\^ ?\{?(-?\d)\}?|(-?[23])(?!\d))?/guy;
/** No unit's text is longer. */
export const MAX_UNIT_LENGTH = 60;

/** The unit that the text starts with, as in `km/h, which is fast`. Undefined if it starts with none that is known. */
export function unitAt(text: string): Unit | undefined {
  if (!/^[ /*-]*[\p{L}\p{S}]/u.test(text)) return undefined;
  const plain = SPELLINGS.reduce(
    (rest, [pattern, spelling]) => rest.replace(pattern, spelling),
    text.slice(0, MAX_UNIT_LENGTH).normalize("NFKC").replaceAll("−", "-"),
  );
  const factors: Unit[] = [];
  let sign = 1;
  for (const [, joint, word, raised, attached] of plain.matchAll(FACTOR)) {
    const meanings = SYMBOLS.get(word!) ?? NAMES.get(word!.toLowerCase().replace(/(?<=..)s$/, ""));
    if (!meanings) break;
    if (joint!.includes("/")) sign = -1;
    const power = sign * Number(raised ?? attached ?? 1);
    factors.push(meanings.map((unit) => (power === 1 ? unit : `${unit}^${power}`)));
    // A wage of "$20 an hour" is what a reference of "$20" means.
    if (meanings.every((unit) => MONEY.has(unit))) break;
  }
  if (factors.length < 2) return factors[0];
  const product = factors.map((meanings) => meanings.at(-1)!);
  return [product.sort().join(" ")];
}

/** False only if both are known and differ. A number without a unit may have the one that the question asked for. */
export function unitsAgree(one: Unit | undefined, other: Unit | undefined): boolean {
  return !one || !other || one.some((meaning) => other.includes(meaning));
}
