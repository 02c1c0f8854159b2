/** Makes a metric from the user's own function. */
import pLimit from "p-limit";
import pTimeout from "p-timeout";
import { z } from "zod";
import { messageOf, Refusal, RowFailure } from "../util/errors.ts";
import { idOf } from "../util/hash.ts";
import { type Cells, isObject } from "../util/json.ts";
import { type AskJudge, plannedQuestion, withJudge } from "./custom-judge.ts";
import { judgeOf, judgeOptions, Question } from "./judge/judge.ts";
import { rawForm } from "./judge/reply.ts";
import { defineMetric, type Direction, type MetricDefinition, type MetricResult } from "./metric.ts";
import { plainRow } from "./plain-row.ts";
import { RowTimer } from "./row-timer.ts";
import { canonical } from "./tools/canonical.ts";

/** `true` is 1, `false` is 0, and `null` says that the metric does not apply to the row. */
type Score = number | boolean | null;

/** Each key beside `score` becomes the column `NAME/key`. */
export type CustomScore = Score | { score: Score; [column: string]: unknown };

/** What a custom metric's function gets beside the row. */
export interface CustomContext {
  /** The metric's `options`, with the spec's values in place of the defaults. */
  // oxlint-disable-next-line typescript/no-explicit-any -- They have the types of the caller's defaults.
  options: Record<string, any>;
  /** Asks the run's judge. The metric must have `usesJudge`. */
  judge: AskJudge;
}

export interface CustomMetricDefinition {
  name: string;
  score: (row: Record<string, unknown>, context: CustomContext) => CustomScore | Promise<CustomScore>;
  /** The options that a spec may set, each with its default. A value must have its default's type, unless that is null. */
  options?: Record<string, unknown>;
  /** Set this if `score` asks the judge. The metric then takes a judge's options too. */
  usesJudge?: boolean;
  range?: readonly [number, number];
  better?: Direction;
  /** The columns that every row must have. */
  inputs?: readonly string[];
  /** Runs are comparable only if this is equal. Default: a hash of the source of `score`. */
  version?: string | number;
  /** True if `version` is only such a hash. */
  readonly hasDefaultVersion?: boolean;
  /** How many rows are scored at once, unless the spec says. Default: 16, or 256 with a judge. */
  concurrency?: number;
  /** The time that one row may take, unless the spec says. Default: 60. */
  timeoutSeconds?: number;
}

export function versionOf(score: (...given: never[]) => unknown): string {
  return idOf(score.toString());
}

export interface CallOptions {
  timeoutSeconds: number;
  signal?: AbortSignal;
  /** The run or the monitor that the row belongs to. */
  account?: string;
  options: CustomContext["options"];
  judge: AskJudge;
}

/** Calls the user's function on this thread. An error or a timeout in it is a `RowFailure`. */
export function callHere(
  definition: CustomMetricDefinition,
  cells: Record<string, unknown>,
  { timeoutSeconds, signal, options, judge }: CallOptions,
): Promise<MetricResult> {
  const timer = new RowTimer(timeoutSeconds);
  async function call(): Promise<MetricResult> {
    try {
      const context: CustomContext = {
        options: structuredClone(options),
        judge: (question, request) => timer.pausedFor(judge(question, request)),
      };
      return resultOf(await definition.score(cells, context));
    } catch (error) {
      if (error instanceof RowFailure) throw error;
      throw new RowFailure("metric_error", messageOf(error), { cause: error });
    }
  }
  return pTimeout(Promise.race([call(), timer.expiry]), { milliseconds: Infinity, signal }).finally(() =>
    timer.stop(),
  );
}

const judgeSettings = judgeOptions.omit({ samples: true, language: true });
const RESERVED = ["metric", "name", "concurrency", "timeout_seconds"];

const noJudge: AskJudge = () =>
  Promise.reject(new RowFailure("metric_error", "to ask the judge, give the metric `usesJudge: true`"));

export function customMetric(
  definition: CustomMetricDefinition,
  call = callHere,
  moduleHash?: string,
): MetricDefinition {
  const { name, range, better, inputs = [], usesJudge, timeoutSeconds = 60 } = definition;
  const { concurrency = usesJudge ? 256 : 16 } = definition;
  const judgeShape = usesJudge ? judgeSettings.shape : {};
  const own = Object.entries(definition.options ?? {});
  const taken = own.find(([key]) => RESERVED.includes(key) || key in judgeShape);
  if (taken)
    throw new Refusal("bad_settings", `the metric ${name} cannot have an option "${taken[0]}"; rename it`);
  const options = z.strictObject({
    ...Object.fromEntries(own.map(([key, value]) => [key, optionLike(value)])),
    ...judgeShape,
    concurrency: z.int().min(1).max(1000).prefault(concurrency).describe("How many rows are scored at once."),
    timeout_seconds: z
      .number()
      .positive()
      .max(600)
      .prefault(timeoutSeconds)
      .describe("The time that one row may take."),
  });

  return defineMetric({
    name,
    description: "A custom metric.",
    options,
    create(
      { concurrency, timeout_seconds, ...given }: Cells & { concurrency: number; timeout_seconds: number },
      context,
    ) {
      const limit = pLimit(concurrency);
      const chosen = Object.fromEntries(own.map(([key]) => [key, given[key]]));
      const judge = usesJudge ? judgeOf(given, context) : undefined;
      return {
        kind: "custom",
        inputs,
        range,
        better,
        signature: {
          version: definition.version ?? versionOf(definition.score),
          options: own.length > 0 ? idOf(canonical(chosen)) : undefined,
          judge: judge?.model,
          prompt: judge && new Question(judge, "", rawForm).hash,
        },
        moduleHash:
          (definition.hasDefaultVersion ?? definition.version === undefined) ? moduleHash : undefined,
        plannedCalls: judge && ((row) => [plannedQuestion(judge, row)]),
        score: (row, services) =>
          limit(() => {
            const { signal, account } = services;
            signal.throwIfAborted();
            for (const column of inputs) row.require(column);
            const cells = plainRow(row, [...inputs, ...(context.mappedColumns ?? [])]);
            const callWith = (ask: AskJudge): Promise<MetricResult> =>
              call(definition, cells, {
                timeoutSeconds: timeout_seconds,
                signal,
                account,
                options: chosen,
                judge: ask,
              });
            return judge ? withJudge(judge, services, callWith) : callWith(noJudge);
          }),
      };
    },
  });
}

/** The schema of an option, from its default. */
function optionLike(value: unknown): z.ZodType {
  if (typeof value === "number") return z.number().default(value);
  if (typeof value === "string") return z.string().default(value);
  if (typeof value === "boolean") return z.boolean().default(value);
  if (Array.isArray(value)) return z.array(z.unknown()).default(value);
  return isObject(value) ? z.record(z.string(), z.unknown()).default(value) : z.unknown().default(null);
}

/** `ifNull` is the reason of a row that the metric does not apply to. */
export function resultOf(result: CustomScore, ifNull = "the function returned null"): MetricResult {
  const { score, ...columns } = typeof result === "object" && result !== null ? result : { score: result };

  if (score !== null && typeof score !== "boolean" && !Number.isFinite(score)) {
    const found = typeof score === "number" ? score : typeof score;
    throw new RowFailure("not_a_number", `the score is ${found}; return a finite number, a boolean or null`);
  }
  if (Object.hasOwn(columns, "status")) {
    throw new RowFailure("metric_error", "the column `status` marks unscored rows; give it another name");
  }
  // A value that JSON cannot hold fails this row now, instead of the whole table later.
  const details = JSON.parse(JSON.stringify(columns)) as Record<string, unknown>;
  if (score === null) return { status: "not_applicable", reason: ifNull, details };
  return { status: "scored", score: Number(score), details };
}
