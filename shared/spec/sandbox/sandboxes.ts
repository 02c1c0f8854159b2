/** Shares sandboxes among runs and monitors, and finds the row that killed one. */
import pLimit from "p-limit";
import pTimeout from "p-timeout";
import type { AskJudge } from "../../metrics/custom-judge.ts";
import type { CallOptions } from "../../metrics/custom.ts";
import type { MetricResult } from "../../metrics/metric.ts";
import { causeOf, RowFailure } from "../../util/errors.ts";
import type { Call, SandboxSetup } from "./protocol.ts";
import { Sandbox, SandboxDied } from "./sandbox.ts";

const MAX_SANDBOXES = 8;

/** A run or a monitor keeps a sandbox to itself while it has calls there, so that a row which blocks it holds up no other. */
export class Sandboxes {
  readonly #open: () => Sandbox;
  /** Each with the account that used it last. */
  readonly #shared = new Map<Sandbox, string | undefined>();
  readonly #oneAtATime = pLimit(1);
  #quarantine: Sandbox | undefined;

  constructor(setup: SandboxSetup, moduleHash: string) {
    this.#open = () => new Sandbox(setup, moduleHash);
  }

  call(
    metric: string,
    cells: Call["cells"],
    { timeoutSeconds, signal, account, options, judge }: CallOptions,
  ): Promise<MetricResult> {
    const call = { metric, cells, unreadable: unreadableIn(cells), timeoutSeconds, options };
    const answer = this.#sandboxFor(account)
      .call(call, judge)
      .catch((error: unknown) => {
        if (!(error instanceof SandboxDied)) throw error;
        return this.#oneAtATime(() => this.#callAlone(call, judge, signal));
      });
    // The sandbox keeps the time, since a row may wait there behind one that blocks it.
    return pTimeout(answer, { milliseconds: Infinity, signal });
  }

  #sandboxFor(account: string | undefined): Sandbox {
    for (const [sandbox, user] of this.#shared) {
      if (!sandbox.isAlive) this.#shared.delete(sandbox);
      else if (user === account) return sandbox;
    }
    const [leastBusy] = [...this.#shared.keys()].sort((a, b) => a.load - b.load);
    const mayOpen = leastBusy?.load !== 0 && this.#shared.size < MAX_SANDBOXES;
    const sandbox = mayOpen ? this.#open() : leastBusy!;
    this.#shared.set(sandbox, account);
    return sandbox;
  }

  async #callAlone(
    call: Omit<Call, "id">,
    judge: AskJudge,
    signal: AbortSignal | undefined,
  ): Promise<MetricResult> {
    try {
      signal?.throwIfAborted();
      if (!this.#quarantine?.isAlive) this.#quarantine = this.#open();
      return await this.#quarantine.call(call, judge);
    } catch (error) {
      throw error instanceof SandboxDied ? new RowFailure("poisonous_row", error.message) : error;
    } finally {
      if (this.#oneAtATime.pendingCount === 0) this.#quarantine?.close();
    }
  }
}

/** The columns that `plainRow` has hidden behind a getter, which cannot be sent. */
function unreadableIn(cells: Call["cells"]): Call["unreadable"] {
  const hidden = Object.getOwnPropertyNames(cells).filter(
    (name) => !Object.prototype.propertyIsEnumerable.call(cells, name),
  );
  return hidden.flatMap((column): Call["unreadable"] => {
    try {
      Reflect.get(cells, column);
      return [];
    } catch (error) {
      return [[column, causeOf(error as RowFailure)]];
    }
  });
}
