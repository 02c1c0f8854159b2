/** The table of evalweir's environment variables, except providers' keys and addresses, which each provider reads. */
import { unescape } from "node:querystring";
import { z } from "zod";
import { Refusal } from "./errors.ts";
import { parseOrUndefined } from "./json.ts";

export type Env = Readonly<Record<string, string | undefined>>;

const text = z.string().optional();
const number = z.coerce.number({ error: "expected a number" });
const count = z
  .string()
  .regex(/^[1-9]\d*$/, {
    error: ({ input }) => `expected a whole number above 0, not ${JSON.stringify(input)}`,
  })
  .transform(Number);
const list = z
  .string()
  .transform((entries) => entries.split(/[\s,]+/))
  .default([]);
const buckets = list.transform((entries) => entries.map((entry) => entry.replace(/^gs:\/\/|\/$/g, "")));
const dollars = z.number().nonnegative();
const prices = z
  .string()
  .transform((json) => parseOrUndefined(json))
  .refine(
    (value) => value !== undefined,
    'expected JSON such as {"openai:NAME": {"input": 0.5, "output": 2}}',
  )
  .pipe(
    z.record(z.string(), z.strictObject({ input: dollars, output: dollars, cached: dollars.optional() })),
  );
/** As in OpenTelemetry's own variables: `name=value,name=value`, with percent-encoded values. */
const headers = z
  .string()
  .transform((pairs) => pairs.split(",").map((pair) => /^\s*([\w-]+)\s*=(.*)$/.exec(pair) ?? []))
  .transform((pairs) =>
    Object.fromEntries(pairs.map(([, name = "", value = ""]) => [name, unescape(value).trim()])),
  )
  .refine(
    (all) => Object.entries(all).every(([name, value]) => name !== "" && /^[ -~]*$/.test(value)),
    "expected name=value,name=value",
  );

const VARIABLES = {
  // This machine. The command line has a flag for each of the first three.
  EVALWEIR_HOME: z.string().default(".evalweir"),
  EVALWEIR_SETTINGS: text,
  EVALWEIR_PROJECT: text,
  EVALWEIR_MODELS: text,
  EVALWEIR_DEBUG: text,

  // Scoring.
  EVALWEIR_WORKERS: count.optional(),
  EVALWEIR_BATCH_ROWS: count.optional(),
  EVALWEIR_ROW_SECONDS: count.default(60),
  EVALWEIR_METRIC_MEGABYTES: count.default(1024),
  EVALWEIR_WINDOW: count.default(32),
  /** How often a deployment's scheduler calls the sweeper. */
  EVALWEIR_SWEEP_SECONDS: count.default(60),
  EVALWEIR_NEURAL_WINDOW: count.optional(),

  // Model calls.
  EVALWEIR_JUDGE_MODEL: z.string().default("gemini-3.5-flash-lite"),
  EVALWEIR_PRICES: prices.default({}),
  EVALWEIR_MAX_BUDGET_USD: number.nonnegative().default(500),
  EVALWEIR_DAILY_BUDGET_USD: number.nonnegative().default(500),
  // Node's fetch gives up by itself after 300 s of silence.
  EVALWEIR_CALL_TIMEOUT_SECONDS: number.positive().max(300).default(120),
  EVALWEIR_QUOTA_WAIT_SECONDS: number.positive().default(180),
  EVALWEIR_MAX_CONCURRENCY: number.int().positive().default(512),
  EVALWEIR_EXTRA_BODY_KEYS: list,

  // Traces.
  EVALWEIR_SPAN_KEY: z.string().min(32, "expected 32 random characters or more").optional(),
  EVALWEIR_OTLP_ENDPOINT: z
    .url({ protocol: /^https?$/, error: "expected an http or https address" })
    .optional(),
  EVALWEIR_OTLP_HEADERS: headers.default({}),

  // A deployment.
  GOOGLE_CLOUD_PROJECT: text,
  EVALWEIR_DATABASE: text,
  EVALWEIR_DATASETS_BUCKET: text,
  EVALWEIR_RESULTS_BUCKET: text,
  EVALWEIR_WORK_BUCKET: text,
  EVALWEIR_READABLE_BUCKETS: buckets,
  EVALWEIR_WRITABLE_BUCKETS: buckets,
  FIRESTORE_EMULATOR_HOST: text,
  PUBSUB_EMULATOR_HOST: text,
  STORAGE_EMULATOR_HOST: text,
  // The names by which gcloud is given an API's private endpoint.
  CLOUDSDK_API_ENDPOINT_OVERRIDES_CLOUDRESOURCEMANAGER: z
    .url()
    .default("https://cloudresourcemanager.googleapis.com/"),
  CLOUDSDK_API_ENDPOINT_OVERRIDES_SERVICEUSAGE: z.url().default("https://serviceusage.googleapis.com/"),
};

export type VariableName = keyof typeof VARIABLES;
export const VARIABLE_NAMES = Object.keys(VARIABLES) as VariableName[];

/** A variable's value or default. An empty value counts as unset, since that is how CI systems pass an unset one. */
export function variable<Name extends VariableName>(
  env: Env,
  name: Name,
): z.output<(typeof VARIABLES)[Name]> {
  const { data, error } = VARIABLES[name].safeParse(env[name]?.trim() || undefined);
  if (!error) return data as z.output<(typeof VARIABLES)[Name]>;
  const faults = error.issues.map(({ path, message }) => `${[name, ...path].join(".")}: ${message}`);
  throw new Refusal("bad_settings", faults.join("; "));
}
