/** Makes a metric from the user's own function. */
import pLimit from "p-limit";
import pTimeout from "p-timeout";
import { z } from "zod";
import { SECOND } from "../util/clock.ts";
import { messageOf, RowFailure } from "../util/errors.ts";
import { idOf } from "../util/hash.ts";
import { defineMetric, type Direction, type MetricDefinition, type MetricResult } from "./metric.ts";
import { plainRow } from "./plain-row.ts";

/** `true` is 1, `false` is 0, and `null` says that the metric does not apply to the row. */
type Score = number | boolean | null;

/** Each key beside `score` becomes the column `NAME/key`. */
export type CustomScore = Score | { score: Score; [column: string]: unknown };

export interface CustomMetricDefinition {
  name: string;
  score: (row: Record<string, unknown>) => CustomScore | Promise<CustomScore>;
  range?: readonly [number, number];
  better?: Direction;
  /** The columns that every row must have. */
  inputs?: readonly string[];
  /** Runs are comparable only if this is equal. Default: a hash of the source of `score`. */
  version?: string | number;
  /** How many rows are scored at once, unless the spec says. Default: 16. */
  concurrency?: number;
  /** The time that one row may take, unless the spec says. Default: 60. */
  timeoutSeconds?: number;
}

export function versionOf(score: (row: never) => unknown): string {
  return idOf(score.toString());
}

export interface CallOptions {
  timeoutSeconds: number;
  signal?: AbortSignal;
  /** The run or the monitor that the row belongs to. */
  account?: string;
}

/** Calls the user's function on this thread. An error or a timeout in it is a `RowFailure`. */
export function callHere(
  definition: CustomMetricDefinition,
  cells: Record<string, unknown>,
  { timeoutSeconds, signal }: CallOptions,
): Promise<MetricResult> {
  async function call(): Promise<MetricResult> {
    try {
      return resultOf(await definition.score(cells));
    } catch (error) {
      if (error instanceof RowFailure) throw error;
      throw new RowFailure("metric_error", messageOf(error), { cause: error });
    }
  }
  return pTimeout(call(), {
    milliseconds: timeoutSeconds * SECOND,
    signal,
    fallback() {
      throw new RowFailure("timed_out", `no score after ${timeoutSeconds} s; raise timeout_seconds`);
    },
  });
}

export function customMetric(definition: CustomMetricDefinition, call = callHere): MetricDefinition {
  const { name, range, better, inputs = [], concurrency = 16, timeoutSeconds = 60 } = definition;
  const options = z.strictObject({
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
    create({ concurrency, timeout_seconds }, { mappedColumns = [] }) {
      const limit = pLimit(concurrency);
      return {
        kind: "custom",
        inputs,
        range,
        better,
        signature: { version: definition.version ?? versionOf(definition.score) },
        score: (row, { signal, account }) =>
          limit(() => {
            signal.throwIfAborted();
            for (const column of inputs) row.require(column);
            const cells = plainRow(row, [...inputs, ...mappedColumns]);
            return call(definition, cells, { timeoutSeconds: timeout_seconds, signal, account });
          }),
      };
    },
  });
}

function resultOf(result: CustomScore): MetricResult {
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
  if (score === null) return { status: "not_applicable", reason: "the function returned null", details };
  return { status: "scored", score: Number(score), details };
}
