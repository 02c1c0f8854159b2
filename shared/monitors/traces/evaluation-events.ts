/** Sends the scores of traces back to a tracing tool, as OpenTelemetry's `gen_ai.evaluation.result` events. */
import type { Outcome } from "../../metrics/metric.ts";
import type { QueueMessage } from "../../ports/queue.ts";
import type { Plan } from "../../scoring/plan.ts";
import type { Runtime } from "../../scoring/runtime.ts";
import { TOPICS } from "../../scoring/topics.ts";
import { HOUR, SECOND } from "../../util/clock.ts";
import { messageOf } from "../../util/errors.ts";
import type { BatchedEvent, EventBatch } from "../batch.ts";
import { optionsOf } from "../options.ts";

const MAX_EXPLANATION = 4000;
const MAX_WAIT = HOUR;
const TIMEOUT = 10 * SECOND;
const RETRIED = [429, 502, 503, 504];
const INFO = 9;

/** After a timeout, deliveries fail at once for as long again, so that they cannot pile up in memory. */
const destination = (): { hungAt: number } => ({ hungAt: -Infinity });

/** Queues the events of committed scores, so that a slow address holds up no scoring. Never throws. */
export async function publishEvaluations(
  { settings, queue, clock, log }: Runtime,
  { metrics }: Plan,
  { monitor, spec, receivedAt }: EventBatch,
  scored: { event: BatchedEvent; outcomes: Outcome[] }[],
): Promise<void> {
  if (!settings.otlp) return;
  const { storeText, keepFor } = optionsOf(spec);
  const timeUnixNano = `${Math.floor(clock.now())}000000`;
  const recordOf = (span: object, name: string, outcome: Outcome): object => ({
    ...span,
    timeUnixNano,
    observedTimeUnixNano: timeUnixNano,
    severityNumber: INFO,
    eventName: "gen_ai.evaluation.result",
    attributes: attributeList({ "gen_ai.evaluation.name": name, ...resultOf(outcome, storeText) }),
  });
  const logRecords = scored.flatMap(({ event: { span }, outcomes }) =>
    outcomes.flatMap((outcome, i) =>
      span && outcome.status !== "not_applicable" ? [recordOf(span, metrics[i]!.name, outcome)] : [],
    ),
  );
  if (logRecords.length === 0) return;
  const resource = { attributes: attributeList({ "service.name": "evalweir", "evalweir.monitor": monitor }) };
  const request = { resourceLogs: [{ resource, scopeLogs: [{ scope: { name: "evalweir" }, logRecords }] }] };
  const expiresAt = Math.min(clock.now() + MAX_WAIT, receivedAt + keepFor);
  try {
    const { encode } = await import("./protobuf.ts");
    const attributes = { monitor, expires_at: String(expiresAt) };
    await queue.publish(TOPICS.evaluations, { data: encode("logs", request), attributes });
  } catch (error) {
    log("WARNING", "scores not exported", { monitor, error: messageOf(error) });
  }
}

function resultOf(outcome: Outcome, storeText: boolean): Record<string, unknown> {
  if (outcome.status === "failed") return { "error.type": outcome.code };
  if (outcome.status !== "scored") return {};
  const { explanation } = outcome.details ?? {};
  return {
    "gen_ai.evaluation.score.value": outcome.score,
    ...(storeText &&
      typeof explanation === "string" && {
        "gen_ai.evaluation.explanation": explanation.slice(0, MAX_EXPLANATION).toWellFormed(),
      }),
  };
}

function attributeList(values: Record<string, unknown>): object[] {
  return Object.entries(values).map(([key, value]) => ({
    key,
    value: typeof value === "number" ? { doubleValue: value } : { stringValue: value },
  }));
}

/** Throws where the protocol allows a retry, so that the message is delivered again. */
export async function exportEvaluations(runtime: Runtime, { data, attributes }: QueueMessage): Promise<void> {
  const { settings, clock, state, log } = runtime;
  if (!settings.otlp) return;
  const giveUp = (error: string): void =>
    log("WARNING", "scores not exported", { monitor: attributes.monitor ?? "", error });
  if (!(Number(attributes.expires_at) > clock.now())) return giveUp("they waited too long");
  if (clock.now() < state.get(destination).hungAt + TIMEOUT)
    throw new Error("the OTLP address does not answer");

  const signal = AbortSignal.timeout(TIMEOUT);
  const response = await fetch(settings.otlp.url, {
    method: "POST",
    headers: { ...settings.otlp.headers, "content-type": "application/x-protobuf" },
    body: data as Uint8Array<ArrayBuffer>,
    // The headers hold a key, which is for this address alone.
    redirect: "manual",
    signal,
  }).finally(() => signal.aborted && (state.get(destination).hungAt = clock.now()));
  await response.body?.cancel();
  const answer = `the OTLP address answered ${response.status}`;
  if (RETRIED.includes(response.status)) throw new Error(answer);
  if (!response.ok) giveUp(answer);
}
