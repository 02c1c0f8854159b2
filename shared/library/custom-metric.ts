/** The library's `CustomMetric` class. */
import {
  type CustomContext,
  type CustomMetricDefinition,
  type CustomScore,
  versionOf,
} from "../metrics/custom.ts";
import type { Direction } from "../metrics/metric.ts";
import { Refusal } from "../util/errors.ts";
import { isObject } from "../util/json.ts";
import type { TableRow } from "./result.ts";

type Returned = CustomScore | Record<string, unknown>;

export interface CustomMetricOptions extends Omit<CustomMetricDefinition, "score"> {
  /** Returns a score, or an object that has it under the metric's name or `score`, beside more columns. */
  metricFunction: (row: TableRow, context: CustomContext) => Returned | Promise<Returned>;
}

/** Your own function as a metric, for a task or for the `metrics` of a settings module. */
export class CustomMetric implements CustomMetricDefinition {
  readonly name: string;
  readonly version: string | number;
  readonly range?: readonly [number, number];
  readonly better?: Direction;
  readonly inputs?: readonly string[];
  readonly options?: Record<string, unknown>;
  readonly usesJudge?: boolean;
  readonly concurrency?: number;
  readonly timeoutSeconds?: number;
  readonly #metricFunction: CustomMetricOptions["metricFunction"];

  constructor({ name, metricFunction, version, ...more }: CustomMetricOptions) {
    if (typeof name !== "string" || typeof metricFunction !== "function") {
      throw new Refusal("usage", "a CustomMetric needs { name, metricFunction }");
    }
    // Class fields exist before they are set, so `this` has each option's name.
    const unknown = Object.keys(more).find((key) => !Object.hasOwn(this, key));
    if (unknown !== undefined) throw new Refusal("usage", `a CustomMetric has no option "${unknown}"`);
    Object.assign(this, more);
    this.name = name;
    this.version = version ?? versionOf(metricFunction);
    this.#metricFunction = metricFunction;
  }

  get hasDefaultVersion(): boolean {
    return this.version === versionOf(this.#metricFunction);
  }

  async score(row: TableRow, context: CustomContext): Promise<CustomScore> {
    const returned: unknown = await this.#metricFunction(row, context);
    if (!isObject(returned) || !Object.hasOwn(returned, this.name)) return returned as CustomScore;
    const { [this.name]: score, ...columns } = returned;
    return { ...columns, score } as CustomScore;
  }
}
