/**
 * A sandbox is a child process that runs the settings module's custom metrics. A thread would not do: an array that
 * outgrows V8's limit aborts its whole process, and no thread's limit covers buffers.
 */
import { type ChildProcess, fork } from "node:child_process";
import type { Socket } from "node:net";
import { extname } from "node:path";
import { fileURLToPath } from "node:url";
import type { AskJudge } from "../../metrics/custom-judge.ts";
import type { MetricResult } from "../../metrics/metric.ts";
import { Batcher } from "../../util/batcher.ts";
import { causeOf, messageOf, Refusal, RowFailure } from "../../util/errors.ts";
import {
  type Ask,
  type Call,
  type Reply,
  type SandboxMessage,
  type SandboxSetup,
  type KillCause,
  KILL_CAUSE_FD,
} from "./protocol.ts";

const ENTRY = fileURLToPath(new URL(`./sandbox-process${extname(import.meta.filename)}`, import.meta.url));
/** Room for the module itself, so that the watchdog acts before V8 does. */
const SPARE_HEAP_MB = 1024;

/** The sandbox died during a call, which may not be the one at fault. */
export class SandboxDied extends Error {}

export class Sandbox {
  isAlive = true;
  readonly #child: ChildProcess;
  readonly #causePipe: Socket;
  readonly #pending = new Map<number, PromiseWithResolvers<MetricResult> & { judge: AskJudge }>();
  readonly #ready = Promise.withResolvers<void>();
  readonly #outgoing = new Batcher<Call>(async (calls) => {
    await this.#ready.promise;
    // If it has died, `#onDeath` answers these calls.
    this.#child.send(calls, () => {});
  });
  #hasLoaded = false;
  #lastId = 0;

  /** `moduleHash` is that of the module from which the metrics' signatures were made. */
  constructor(setup: SandboxSetup, moduleHash: string) {
    this.#child = fork(ENTRY, [JSON.stringify(setup)], {
      // Standard output is for the command's result, whatever the settings module logs.
      stdio: ["ignore", 2, 2, "pipe", "ipc"],
      serialization: "advanced",
      execArgv: [`--max-old-space-size=${setup.megabytes + SPARE_HEAP_MB}`],
    });
    let cause = "";
    this.#causePipe = this.#child.stdio[KILL_CAUSE_FD] as Socket;
    this.#causePipe.on("data", (chunk) => (cause += String(chunk)));
    this.#child.on("error", (error) => this.#failAll(() => error));
    this.#child.on("close", (status, signal) => {
      const reason = `scoring it ended the process (${signal ?? `exit status ${status}`})`;
      this.#onDeath(cause ? (JSON.parse(cause) as KillCause) : { reason, culprit: 0 });
    });
    this.#child.on("message", (message: SandboxMessage) => {
      if (Array.isArray(message)) return this.#onAnswers(message);
      if ("ask" in message) return void this.#onAsk(message);
      this.#hasLoaded = true;
      if (message.moduleHash === moduleHash) return this.#ready.resolve();
      const problem = `${setup.module} has changed since it was loaded; start evalweir again`;
      this.#failAll(() => new Refusal("bad_settings", problem));
      this.close();
    });
  }

  get load(): number {
    return this.#pending.size;
  }

  call(call: Omit<Call, "id">, judge: AskJudge): Promise<MetricResult> {
    const id = ++this.#lastId;
    const answer = Promise.withResolvers<MetricResult>();
    this.#pending.set(id, { ...answer, judge });
    if (this.load === 1) this.#keepParentAlive(true);
    this.#outgoing.add({ ...call, id }).catch(answer.reject);
    return answer.promise;
  }

  close(): void {
    this.isAlive = false;
    this.#child.kill("SIGKILL");
  }

  async #onAsk({ ask, call, question, request }: Ask): Promise<void> {
    const send = (reply: Reply): void => void this.#child.send(reply, () => {});
    try {
      const caller = this.#pending.get(call);
      if (!caller) throw new RowFailure("metric_error", "the row already has its outcome");
      send({ ask, answer: await caller.judge(question, request) });
    } catch (error) {
      // `withJudge` keeps any other error, and throws it in place of the row's outcome.
      send({
        ask,
        failure:
          error instanceof RowFailure ? causeOf(error) : { code: "not_run", message: messageOf(error) },
      });
    }
  }

  #onAnswers(answers: Extract<SandboxMessage, unknown[]>): void {
    for (const answer of answers) {
      const caller = this.#pending.get(answer.id);
      this.#pending.delete(answer.id);
      if ("result" in answer) caller?.resolve(answer.result);
      else caller?.reject(new RowFailure(answer.failure.code, answer.failure.message));
    }
    if (this.load === 0) this.#keepParentAlive(false);
  }

  #onDeath({ reason, culprit }: KillCause): void {
    this.#failAll((id) => {
      if (!this.#hasLoaded)
        return new Error("the process for custom metrics could not load the settings module");
      return id === culprit ? new RowFailure("poisonous_row", reason) : new SandboxDied(reason);
    });
  }

  #failAll(errorFor: (id: number) => Error): void {
    this.isAlive = false;
    for (const [id, { reject }] of this.#pending) reject(errorFor(id));
    this.#pending.clear();
  }

  #keepParentAlive(isBusy: boolean): void {
    for (const handle of [this.#child, this.#child.channel, this.#causePipe])
      handle?.[isBusy ? "ref" : "unref"]();
  }
}
