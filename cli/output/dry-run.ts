/** Prints the estimate of `evalweir run --dry-run`. */
import type { ObjectInfo } from "../../shared/ports/bucket.ts";
import { rowsText } from "../../shared/results/sample.ts";
import { type Preview, preview } from "../../shared/runs/splitter/preview.ts";
import type { Runtime } from "../../shared/scoring/runtime.ts";
import type { Spec } from "../../shared/spec/spec.ts";
import { count, dollars, duration } from "../../shared/util/number-text.ts";
import { columns, print, printJson } from "./terminal.ts";

/** From this size, a sample is likely to save most of the calls. */
const MANY_ROWS = 2000;

export async function dryRun(
  runtime: Runtime,
  sources: ObjectInfo[],
  spec: Spec,
  { json }: { json?: boolean },
): Promise<void> {
  const planned = await preview(runtime, sources, spec);
  if (json) return printJson(planned);
  if (planned.prompt !== null) print(`The first prompt:\n\n${planned.prompt}\n\n${"-".repeat(40)}`);
  const variants = planned.variants?.map(({ name, calls, usd }) => [name, count(calls), dollars(usd)]);
  if (variants) print(`${columns([["variant", "model calls", "known cost"], ...variants], "lrr")}\n`);
  print(columns([["rows", rowsOf(planned)], ["metrics", planned.metrics.join(", ")], ...costs(planned)]));
  if (!planned.sample && planned.calls > 0 && planned.rows >= MANY_ROWS) {
    const [rule, until] = spec.gate
      ? ["until=gate", "the gate's verdict is settled"]
      : ["within=0.02", "each mean is known to within 2% of its scale"];
    print(`\nA sample may need far fewer calls: --set sample.${rule} stops once ${until}.`);
  }
}

function rowsOf({ rows, sample }: Preview): string {
  if (!sample || sample.least === rows) return rowsText(rows, sample?.of);
  return `from ${count(sample.least)} to all ${count(rows)}, as the sample needs; the figures below are for all`;
}

function costs({
  calls,
  usd,
  seconds,
  budget_usd,
  max_calls,
  unpriced_models,
  ...tokens
}: Preview): string[][] {
  if (calls === 0) return [["model calls", "none"]];
  const overBudget = usd > budget_usd ? "; the run would stop early unless you raise budget_usd" : "";
  const reported = unpriced_models.some((model) => model.startsWith("http:"))
    ? "; the budget counts any cost_usd that an application reports"
    : "";
  const unpriced = `${unpriced_models.join(", ")}: not in the cost, and limited to max_calls, ${count(max_calls)}${reported}`;
  return [
    ["model calls", `about ${count(calls)}, less what the cache holds`],
    ["tokens", `about ${count(tokens.input_tokens)} in and ${count(tokens.output_tokens)} out`],
    ["cost", `about ${dollars(usd)} of a budget of ${dollars(budget_usd)}${overBudget}`],
    ...(unpriced_models.length > 0 ? [["no known price", unpriced]] : []),
    ["time", `about ${duration(seconds)}; set rpm to your quota for a better estimate`],
  ];
}
