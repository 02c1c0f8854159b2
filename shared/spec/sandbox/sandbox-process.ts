/** The entry point of a sandbox: loads the settings module, and calls its custom metrics for the parent process. */
import { AsyncLocalStorage } from "node:async_hooks";
import { extname } from "node:path";
import { setImmediate } from "node:timers/promises";
import { Worker } from "node:worker_threads";
import type { AskJudge } from "../../metrics/custom-judge.ts";
import { callHere } from "../../metrics/custom.ts";
import { Batcher } from "../../util/batcher.ts";
import { causeOf, messageOf, RowFailure } from "../../util/errors.ts";
import { importSettingsModule } from "../settings.ts";
import {
  type Answer,
  type Call,
  PULSE,
  type Reply,
  type SandboxMessage,
  type SandboxSetup,
} from "./protocol.ts";
import type { WatchdogSetup } from "./watchdog.ts";

const BEAT_MS = 250;
const setup = JSON.parse(process.argv[2]!) as SandboxSetup;
// A parent that has gone ends this process through `disconnect`.
const tellParent = (message: SandboxMessage): void => void process.send!(message, () => {});
process.on("disconnect", () => process.exit());
// These reach the whole process group. The parent decides when to stop, or its rows would seem poisonous.
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => {});

const pulse = new Int32Array(new SharedArrayBuffer(Object.keys(PULSE).length * Int32Array.BYTES_PER_ELEMENT));
const beat = (): number => Atomics.add(pulse, PULSE.beats, 1);
setInterval(beat, BEAT_MS);
const workerData: WatchdogSetup = { ...setup, pulse, parent: process.ppid };
new Worker(new URL(`./watchdog${extname(import.meta.filename)}`, import.meta.url), {
  workerData,
  execArgv: [],
}).unref();

const { code, moduleHash } = await importSettingsModule(setup.module);
beat();
Atomics.store(pulse, PULSE.restingMegabytes, process.memoryUsage.rss() / 2 ** 20);

/** Fails the call in whose course an error escaped. */
const escapes = new AsyncLocalStorage<(error: unknown) => void>();
for (const event of ["uncaughtException", "unhandledRejection"])
  process.on(event, (error: unknown) => (escapes.getStore() ?? console.error)(error));

const replies = new Map<number, PromiseWithResolvers<unknown>>();
let lastAsk = 0;

function judgeFor(call: number): AskJudge {
  return async (question, request) => {
    const [ask, reply] = [++lastAsk, Promise.withResolvers()];
    tellParent({ ask, call, question, request });
    replies.set(ask, reply);
    return reply.promise;
  };
}

function onReply(reply: Reply): void {
  const asker = replies.get(reply.ask)!;
  replies.delete(reply.ask);
  if ("failure" in reply) asker.reject(new RowFailure(reply.failure.code, reply.failure.message));
  else asker.resolve(reply.answer);
}

async function answerTo({ id, metric, cells, unreadable, timeoutSeconds, options }: Call): Promise<Answer> {
  for (const [column, { code, message }] of unreadable) {
    const get = (): never => {
      throw new RowFailure(code, message);
    };
    Object.defineProperty(cells, column, { get, enumerable: false });
  }
  const definition = code.metrics.find(({ name }) => name === metric)!;
  const stray = Promise.withResolvers<never>();
  const onEscape = (error: unknown): void =>
    stray.reject(new RowFailure("poisonous_row", `an error was not handled: ${messageOf(error)}`));
  beat();
  Atomics.store(pulse, PULSE.call, id);
  const scoring = escapes.run(onEscape, () =>
    callHere(definition, cells, { timeoutSeconds, options, judge: judgeFor(id) }),
  );
  Atomics.store(pulse, PULSE.call, 0);
  try {
    // A stray rejection is reported only after the promises that are ready have run.
    return {
      id,
      result: await Promise.race([scoring.then((result) => setImmediate(result)), stray.promise]),
    };
  } catch (error) {
    return { id, failure: causeOf(error as RowFailure) };
  }
}

const answers = new Batcher<Answer>(async (ready) => tellParent(ready));
process.on("message", (message: Call[] | Reply) => {
  if (!Array.isArray(message)) return onReply(message);
  for (const call of message) void answerTo(call).then((answer) => answers.add(answer));
});
tellParent({ moduleHash });
