/** The schema of the notifications about runs and alerts. */
import { z } from "zod";
import type { Alert } from "../../monitors/state.ts";
import type { CloudEvent, RunEnd } from "../../runs/announce.ts";
import { labels, objectOf, runStatus, summarySchema, time } from "./result.ts";

const runEnd = objectOf<RunEnd>({
  run_id: z.string(),
  status: runStatus,
  request_id: z.string().optional(),
  labels,
  result_uri: z.string(),
  summary: summarySchema,
});

const alert = objectOf<Alert>({
  id: z.string(),
  monitor: z.string(),
  rule: z.string(),
  kind: z.enum(["drift", "threshold", "failures", "silence", "spec"]),
  state: z.enum(["open", "resolved"]),
  metric: z.string().optional(),
  message: z.string(),
  value: z.number().optional(),
  limit: z.number().optional(),
  since: time.optional(),
  events: z.int().optional(),
  event_ids: z.array(z.string()),
  opened_at: time,
  resolved_at: time.optional(),
  resolution: z.enum(["recovered", "rule_changed"]).optional(),
});

function eventOf(types: string[], data: z.ZodType): z.ZodType<CloudEvent> {
  return objectOf<CloudEvent>({
    specversion: z.literal("1.0"),
    source: z.literal("evalweir"),
    datacontenttype: z.literal("application/json"),
    id: z.string().describe("The same for every repeat of an event."),
    type: z.enum(types),
    subject: z.string(),
    time,
    data,
  });
}

export const notificationSchema = z.union([
  eventOf(["evalweir.run.finished", "evalweir.run.failed"], runEnd),
  eventOf(["evalweir.alert.opened", "evalweir.alert.resolved"], alert),
]);
