/** Checks a spec's models by sending each the request that a run would send, for a made-up row. */
import { randomUUID } from "node:crypto";
import { Row } from "../../dataset/rows/row.ts";
import type { Services } from "../../metrics/metric.ts";
import { type Price, priceOf } from "../../models/budget/prices.ts";
import type { Models, Usage } from "../../models/model.ts";
import { PROBE_TEXT } from "../../models/rejections.ts";
import { checkModel } from "../../models/settings.ts";
import { checkRequiredKeys } from "../../results/gate/requirements.ts";
import { budgetOf, checkBudget } from "../../scoring/check.ts";
import { type Billing, openServices } from "../../scoring/execute.ts";
import { type Plan, planOf } from "../../scoring/plan.ts";
import type { Runtime } from "../../scoring/runtime.ts";
import type { Spec } from "../../spec/spec.ts";
import { variantsOf } from "../../spec/variants.ts";
import { SECOND } from "../../util/clock.ts";
import { causeOf, orFailure, Refusal, RowFailure } from "../../util/errors.ts";
import { count, dollars } from "../../util/number-text.ts";
import type { Finding } from "./finding.ts";

interface ModelFinding extends Finding {
  /** As the server named it. */
  version: string | null;
  price: Price | null;
  usage: Usage;
}

/** A request that the plan makes. */
interface Probe {
  model: string;
  usedBy: Set<string>;
  /** Absent for the user's own agent, which needs a real row and may act on it. */
  send?: (models: Models) => Promise<unknown>;
}

const DEADLINE = 30 * SECOND;
const QUOTA_WAIT = 10 * SECOND;
/** Ends a step at its first request. */
const RECORDED = new RowFailure("recorded", "the request was only recorded");

/** Gives a finding for each model and its settings, and for each metric that needs a local model. */
export async function checkModels(runtime: Runtime, spec: Spec): Promise<Finding[]> {
  const { settings } = runtime;
  const plans = variantsOf(spec).map((variant) => planOf(variant.spec, settings));
  const [plan] = plans as [Plan];
  checkBudget(spec, settings);
  // Without metrics, only a dataset tells which figures there will be.
  if (plan.metrics.length > 0) checkRequiredKeys(Object.keys(spec.gate?.require ?? {}), plan.metrics);
  const { probes, findings } = await probesOf(runtime, plans);
  const quotaWaitMs = Math.min(settings.models.quotaWaitMs, QUOTA_WAIT);
  const impatient = { ...runtime, settings: { ...settings, models: { ...settings.models, quotaWaitMs } } };
  const account = `check-${randomUUID()}`;
  const billing: Billing = {
    account,
    generationScope: account,
    budget: budgetOf(runtime, spec),
    cache: { read: false, write: false },
    savesUsage: false,
  };
  const called = await Promise.all(probes.map((probe) => tryProbe(impatient, billing, probe)));
  return [...called, ...findings];
}

/** Runs the plan's steps against models that only record, so that the requests are those of a run. */
async function probesOf(runtime: Runtime, plans: Plan[]): Promise<{ probes: Probe[]; findings: Finding[] }> {
  const probes = new Map<string, Probe>();
  const findings: Finding[] = [];

  async function record(step: string, run: (services: Services) => Promise<unknown>): Promise<void> {
    const add = (model: string, settings: unknown, send: Probe["send"]): Promise<never> => {
      const key = JSON.stringify([model, settings]);
      probes.getOrInsert(key, { model, usedBy: new Set(), send }).usedBy.add(step);
      return Promise.reject(RECORDED);
    };
    const models: Models = {
      ask(request, options) {
        const { model, responseSchema, generation, tools, row } = request;
        const send = async (real: Models): Promise<void> => {
          // Parsed afterwards, because a session would ask again for a reply that it cannot use.
          options.parse(await real.ask(request, { ...options, parse: (reply) => reply }));
        };
        return add(model, [Boolean(responseSchema), generation, tools, Boolean(row)], row ? undefined : send);
      },
      embed: (model, text) => add(model, "embedding", (real) => real.embed(model, text)),
    };
    const bucket: Services["bucket"] = (name) => runtime.bucket(name);
    const outcome = await orFailure(() => run({ models, bucket, signal: new AbortController().signal }));
    if (probes.values().some(({ usedBy }) => usedBy.has(step))) return;
    const reason = outcome instanceof RowFailure ? ` (${outcome.message})` : "";
    const message = `It calls no model for a made-up row${reason}. Run it on a few rows of your own.`;
    findings.push({ subject: step, status: "unknown", code: "not_called", message });
  }

  for (const { inference } of plans) {
    if (inference?.models.length)
      await record("generation", (services) => inference.fill(madeUpRow(inference.inputs), services));
  }
  // The variants of a matrix share their metrics.
  for (const { name, metric } of plans[0]!.metrics) {
    if (metric.kind === "model" || (metric.kind === "custom" && metric.plannedCalls)) {
      const row = madeUpRow([...metric.inputs, ...(metric.eitherInput ?? [])]);
      // A judge of tool use fails a row that does not say which calls were made.
      row.set("predicted_trajectory", []);
      await record(name, (services) => metric.score(row, services));
    } else if (metric.kind === "neural") {
      const installed = async (): Promise<string> => {
        await metric.check?.(runtime);
        return "Its local model is installed.";
      };
      findings.push(await findingOf(name, installed));
    }
  }
  return { probes: [...probes.values()], findings };
}

/** The columns differ, because a judge is not asked to choose between equal responses. */
function madeUpRow(columns: string[]): Row {
  const row = new Row({});
  for (const column of columns) row.set(column, `This is a test ${column}. ${PROBE_TEXT}`);
  return row;
}

/** Each probe has a session of its own, since one refusal halts a session. */
async function tryProbe(runtime: Runtime, billing: Billing, probe: Probe): Promise<ModelFinding> {
  const { model, usedBy, send } = probe;
  const price = priceOf(runtime.settings.models, model);
  const deadline = new AbortController();
  const late = new Refusal(
    "timed_out",
    `No reply within ${DEADLINE / SECOND} s. If the server is still loading the model, check again.`,
  );
  const timer = setTimeout(() => deadline.abort(late), DEADLINE);
  const { models } = openServices(runtime, billing, deadline.signal);
  const version = (): string | null => models.usage.model_versions?.[model]?.at(-1) ?? null;
  try {
    const finding = await findingOf(model, async () => {
      checkModel(runtime.settings.models, model);
      if (!send) return "The settings have it. It was not called, since it needs a row of your own.";
      await send(models);
      return `Answered as ${version()}. ${priceText(price, models.usage)}`;
    });
    await models.close();
    return {
      ...finding,
      used_by: [...usedBy],
      version: version(),
      price: price ?? null,
      usage: models.usage,
    };
  } finally {
    clearTimeout(timer);
  }
}

function priceText(price: Price | undefined, { usd, input_tokens = 0, output_tokens = 0 }: Usage): string {
  if (!price) return "It has no known price, so only max_calls limits it. Set one in EVALWEIR_PRICES.";
  const cost = `${count(input_tokens)} in and ${count(output_tokens)} out cost ${dollars(usd)}`;
  return `A million tokens cost $${price.input} in and $${price.output} out; this call's ${cost}.`;
}

async function findingOf(subject: string, check: () => Promise<string>): Promise<Finding> {
  try {
    return { subject, status: "passed", message: await check() };
  } catch (error) {
    if (!(error instanceof Refusal || error instanceof RowFailure)) throw error;
    return { subject, status: "failed", ...causeOf(error) };
  }
}
