import { onTestFinished } from "vitest";
import type { AskOptions, ModelReply, ModelRequest, Models } from "../../shared/models/model.ts";
import { ModelSession } from "../../shared/models/session.ts";
import { type CustomModel, readModelSettings, type SessionOptions } from "../../shared/models/settings.ts";
import { RowFailure } from "../../shared/util/errors.ts";
import { ProcessState } from "../../shared/util/process-state.ts";
import { MemoryStore } from "../fakes/memory-backend.ts";
import { type ModelServerOptions, startModelServer } from "../fakes/model-server.ts";
import { fastClock } from "../fakes/processes.ts";

export { viewOf } from "../fakes/processes.ts";

export const GEMINI = "gemini-3.5-flash-lite";
export const OPENAI = "openai:small";

type Options = ModelServerOptions & {
  env?: Record<string, string>;
  custom?: Record<string, CustomModel>;
  speed?: number;
};

export async function setUp({ env, custom, speed = 50, ...options }: Options = {}) {
  const clock = fastClock(speed);
  const server = await startModelServer({ now: () => clock.now(), ...options });
  onTestFinished(server.close);
  const store = new MemoryStore(clock);
  const settings = readModelSettings({ ...server.env, ...env }, custom);

  const state = new ProcessState();

  /** Another `store` stands for another process. */
  function open(overrides: Partial<SessionOptions> = {}) {
    const session = new ModelSession({
      store,
      clock,
      state: overrides.store ? new ProcessState() : state,
      settings,
      account: "run",
      generationScope: "run",
      budget: { usd: 25, maxCalls: 10_000 },
      cache: { read: true, write: true },
      signal: new AbortController().signal,
      ...overrides,
    });
    onTestFinished(() => session.close().catch(() => {}));
    return session;
  }
  return { server, store, clock, settings, open };
}

function parse({ text }: ModelReply) {
  if (text === "junk") throw new RowFailure("unreadable", text);
  return text;
}

export function ask(models: Models, text: string, extra: Partial<ModelRequest & AskOptions<string>> = {}) {
  const request = { model: GEMINI, messages: [{ role: "user" as const, text }], ...extra };
  return models.ask(request, { parse, cache: { sample: 0 }, ...extra });
}

/** Each row's reply, or the code of its error. */
export function askAll(models: Models, texts: string[], extra?: Parameters<typeof ask>[2]) {
  return Promise.all(
    texts.map((text) => ask(models, text, extra).catch((error) => `${error.name} ${error.code}`)),
  );
}

export function rows(count: number, prefix = "row") {
  return Array.from({ length: count }, (_, index) => `${prefix} ${index}`);
}

export function echo({ prompt }: { prompt: string }) {
  return prompt;
}
