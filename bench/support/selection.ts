/** The arguments that choose a part of a benchmark: `DATA_FOLDER [CASE…] [--tries N] [--with TEXT]… [--rows N]…`. */
import { parseArgs } from "node:util";
import { inTurns, sized } from "./measure.ts";

export function readSelection(cases: string[], defaults = cases) {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      tries: { type: "string" },
      with: { type: "string", multiple: true },
      rows: { type: "string", multiple: true },
    },
  });
  const [data, ...named] = positionals;
  if (!data || named.some((name) => !cases.includes(name)))
    throw new Error(`Give DATA_FOLDER, and then any of the cases ${cases.join(", ")}.`);
  const isChosen = (rival: string) => values.with?.some((text) => rival.includes(text)) ?? true;
  return {
    data,
    cases: named.length > 0 ? named : defaults,
    /** Whether `--with` is absent, or gives a part of this rival's name. */
    isChosen,
    /** The sizes to run. `--rows full` is the last of the case's own. */
    sizes: (own: number[], tiny: number) =>
      sized(values.rows?.map((rows) => (rows === "full" ? own.at(-1)! : count(rows))) ?? own, [tiny]),
    /** `inTurns` for the chosen rivals, and always the first, which the others are measured against. */
    inTurns: ((rivals, options) =>
      inTurns(Object.fromEntries(Object.entries(rivals).filter(([name], at) => at === 0 || isChosen(name))), {
        ...options,
        ...(values.tries && { rounds: count(values.tries) }),
      })) satisfies typeof inTurns as typeof inTurns,
  };
}

function count(text: string) {
  if (!/^[1-9]\d*$/.test(text)) throw new Error(`${text} is no count.`);
  return Number(text);
}
