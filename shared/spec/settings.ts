/** Loads a deployment's settings from the environment and from the user's settings module. */
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { z } from "zod";
import { customMetric, type CustomMetricDefinition } from "../metrics/custom.ts";
import type { MetricDefinition } from "../metrics/metric.ts";
import { type CustomModel, type ModelSettings, readModelSettings } from "../models/settings.ts";
import { messageOf, Refusal } from "../util/errors.ts";
import { isObject } from "../util/json.ts";
import { validate } from "../util/validate.ts";
import { type Env, variable } from "../util/variables.ts";
import { moduleHashOf } from "./module-hash.ts";

export type Redact = (row: Record<string, unknown>) => unknown;

/** What the owner of a deployment decides, as opposed to whoever sends it a spec. */
export interface Settings {
  env: Env;
  models: ModelSettings;
  customMetrics: MetricDefinition[];
  redact?: Redact;
  /** Where the scores of traces are sent. */
  otlp?: { url: string; headers: Record<string, string> } | undefined;
  /** A hash of the source of the settings module and of the files that it imports. */
  moduleHash?: string;
  /** False if it holds functions that another thread cannot load from `env`. */
  portable: boolean;
}

const isFunction = (value: unknown): boolean => typeof value === "function";
const custom = z.custom<CustomMetricDefinition>(
  (value) => z.object({ name: z.string(), score: z.custom(isFunction) }).safeParse(value).success,
  "expected a CustomMetric, or { name, score(row) }",
);

const settingsModule = z.object({
  metrics: z.preprocess(
    (metrics) =>
      isObject(metrics)
        ? Object.entries(metrics).map(([name, score]) => (isFunction(score) ? { name, score } : score))
        : metrics,
    z.array(custom).default([]),
  ),
  models: z.record(z.string(), z.custom<CustomModel>(isFunction, "expected a function")).optional(),
  redact: z.custom<Redact>(isFunction, "expected a function").optional(),
});

/** The user's own code, as a settings module exports it or the library passes it. */
export type UserCode = z.output<typeof settingsModule>;

export function settingsOf(env: Env, code: Partial<UserCode> = {}): Settings {
  const endpoint = variable(env, "EVALWEIR_OTLP_ENDPOINT")?.replace(/(\/v1\/logs)?\/?$/, "");
  return {
    env,
    models: readModelSettings(env, code.models),
    customMetrics: (code.metrics ?? []).map((definition) => customMetric(definition)),
    redact: code.redact,
    otlp: endpoint
      ? { url: `${endpoint}/v1/logs`, headers: variable(env, "EVALWEIR_OTLP_HEADERS") }
      : undefined,
    portable: !code.metrics?.length && Object.keys(code.models ?? {}).length === 0,
  };
}

/** Reads the environment, and the module that `EVALWEIR_SETTINGS` names. */
export async function loadSettings(env: Env): Promise<Settings> {
  const path = variable(env, "EVALWEIR_SETTINGS");
  if (!path) return settingsOf(env);
  const { code, moduleHash } = await importSettingsModule(path);
  const { Sandboxes } = await import("./sandbox/sandboxes.ts");
  const limits = {
    rowSeconds: variable(env, "EVALWEIR_ROW_SECONDS"),
    megabytes: variable(env, "EVALWEIR_METRIC_MEGABYTES"),
  };
  const sandboxes = new Sandboxes({ module: resolve(path), ...limits }, moduleHash);
  const customMetrics = code.metrics.map((definition) =>
    customMetric(definition, ({ name }, cells, options) => sandboxes.call(name, cells, options), moduleHash),
  );
  return { ...settingsOf(env, code), customMetrics, moduleHash, portable: true };
}

export async function importSettingsModule(path: string): Promise<{ code: UserCode; moduleHash: string }> {
  const [moduleHash, exported] = await Promise.all([
    moduleHashOf(path),
    import(pathToFileURL(resolve(path)).href) as Promise<{ default?: object }>,
  ]).catch((error: unknown) => {
    throw new Refusal("bad_settings", `cannot load the settings module ${path}: ${messageOf(error)}`);
  });
  const code = validate(settingsModule, { ...exported.default, ...exported }, path, "bad_settings");
  return { code, moduleHash };
}
