import { z } from "zod";
import { SECOND } from "../clock.ts";
import { Refusal } from "../errors.ts";
import { LIST_PRICES, type Price, priceTable } from "./prices.ts";
import { resolveModel } from "./providers/index.ts";
import type { CustomModel, Sources } from "./providers/provider.ts";

export type { CustomModel } from "./providers/provider.ts";

/** What the deployment decides about models. A spec can change none of it. */
export interface ModelSettings extends Sources {
  judgeModel: string;
  prices: ReadonlyMap<string, Price>;
  /** The highest budget that a spec may ask for. */
  maxBudgetUsd: number;
  /** For all runs and monitors together, per UTC day. */
  dailyBudgetUsd: number;
  /** For one call, from the request to the last byte of the reply. */
  timeoutMs: number;
  /** How long a model may refuse every call before its quota counts as gone. */
  quotaWaitMs: number;
  /** The most calls that one process has in flight to one model. */
  maxConcurrency: number;
}

const number = z.coerce.number({ error: "expected a number" });

const variables = z.object({
  EVALWEIR_JUDGE_MODEL: z.string().default("gemini-3.5-flash-lite"),
  EVALWEIR_PRICES: priceTable.default({}),
  EVALWEIR_MAX_BUDGET_USD: number.nonnegative().default(500),
  EVALWEIR_DAILY_BUDGET_USD: number.nonnegative().default(500),
  // Node's fetch gives up by itself after 300 s of silence.
  EVALWEIR_CALL_TIMEOUT_SECONDS: number.positive().max(300).default(120),
  EVALWEIR_QUOTA_WAIT_SECONDS: number.positive().default(180),
  EVALWEIR_MAX_CONCURRENCY: number.int().positive().default(512),
});

export function readModelSettings(
  environment: Readonly<Record<string, string | undefined>>,
  custom: Record<string, CustomModel> = {},
): ModelSettings {
  // Secrets often end in a line feed, and CI systems pass an unset variable as an empty one.
  const env = Object.fromEntries(
    Object.entries(environment).flatMap(([name, value]) => (value?.trim() ? [[name, value.trim()]] : [])),
  );
  const { data, error } = variables.safeParse(env);
  if (error) {
    const faults = error.issues.map(({ path, message }) => `${path.join(".")}: ${message}`);
    throw new Refusal("bad_settings", faults.join("; "));
  }
  return {
    env,
    custom,
    judgeModel: data.EVALWEIR_JUDGE_MODEL,
    prices: new Map(Object.entries({ ...LIST_PRICES, ...data.EVALWEIR_PRICES })),
    maxBudgetUsd: data.EVALWEIR_MAX_BUDGET_USD,
    dailyBudgetUsd: data.EVALWEIR_DAILY_BUDGET_USD,
    timeoutMs: Math.ceil(data.EVALWEIR_CALL_TIMEOUT_SECONDS * SECOND),
    quotaWaitMs: data.EVALWEIR_QUOTA_WAIT_SECONDS * SECOND,
    maxConcurrency: data.EVALWEIR_MAX_CONCURRENCY,
  };
}

/** Throws a `Refusal` that names what to set if the model cannot be called from here. Makes no call. */
export function checkModel(settings: ModelSettings, model: string): void {
  resolveModel(settings, model);
}
