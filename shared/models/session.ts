/** The model calls of one batch, which go through the cache, the budget and the rate limiter. */
import { setMaxListeners } from "node:events";
import { SECOND } from "../util/clock.ts";
import { RowFailure } from "../util/errors.ts";
import { remembered } from "../util/process-state.ts";
import { Budget } from "./budget/budget.ts";
import { guessTokens, priceOf } from "./budget/prices.ts";
import { UsageMeter } from "./budget/usage.ts";
import { OutputCap } from "./budget/worst-case.ts";
import { type Entry, ReplyCache } from "./cache.ts";
import { type ModelConnection, openConnection } from "./connection.ts";
import { inputWasCut, promptOf, seemsCut } from "./cut-input.ts";
import { createEmbedder, type Embedder, vectorOf } from "./embeddings.ts";
import { flexPrice } from "./flex.ts";
import { checkExtraKeys } from "./generation.ts";
import type { AskOptions, ModelReply, ModelRequest, Models, Rpm, Usage } from "./model.ts";
import type { Completion } from "./providers/provider.ts";
import { PROBE_TEXT, RejectionWatch, SettingsRejected } from "./rejections.ts";
import { type Answered, RetryingCaller } from "./retry-and-backoff.ts";
import type { SessionOptions } from "./settings.ts";
import { digest } from "./store.ts";

type Connection = ModelConnection & { embed: Embedder };

const PARSE_ATTEMPTS = 3;

/** Nothing is read, written or loaded until the first call. */
export class ModelSession implements Models {
  readonly #options: SessionOptions;
  readonly #halt = new AbortController();
  readonly #budget: Budget;
  readonly #meter: UsageMeter;
  readonly #caller: RetryingCaller;
  readonly #cache: ReplyCache;
  readonly #connections = new Map<string, Connection>();
  readonly #rejections = new Map<string, RejectionWatch>();
  readonly #pending = new Set<Promise<unknown>>();
  readonly #onAbort = (): void => this.#halt.abort(this.#options.signal.reason);
  #ticker: NodeJS.Timeout | undefined;
  #ticking = Promise.resolve();
  #closing: Promise<void> | undefined;

  constructor(options: SessionOptions) {
    const { signal } = this.#halt;
    setMaxListeners(0, signal);
    const halted = new Promise<never>((_, reject) =>
      signal.addEventListener("abort", () => reject(signal.reason)),
    );
    halted.catch(() => {});
    this.#options = options;
    this.#meter = new UsageMeter(options);
    this.#budget = new Budget(options, this.#meter, signal);
    this.#caller = new RetryingCaller(options, this.#budget, this.#meter, signal);
    this.#cache = new ReplyCache(options, halted);
  }

  /** How many replies this session has added to the cache. */
  get freshReplies(): number {
    return this.#cache.fresh;
  }

  /** The usage of this session alone. It is complete once the session is closed. */
  get usage(): Usage {
    return this.#meter.usage;
  }

  async ask<T>(request: ModelRequest, options: AskOptions<T>): Promise<T> {
    checkExtraKeys(request.generation, this.#options.settings.extraBodyKeys);
    return this.#get(request.model, options.rpm, (connection) => {
      const { system, messages, responseSchema, generation, tools, row } = request;
      const { isOwn } = connection.model;
      // The user's own code may change unnoticed, so its replies are never shared between runs.
      const scope = this.#scope(isOwn || !("sample" in options.cache));
      const content = {
        system,
        messages,
        responseSchema,
        generation,
        tools,
        row: isOwn ? row : undefined,
      };
      return {
        key: digest(connection.id, scope, options.cache, content),
        sharedModel: scope === null ? connection.id : undefined,
        parse(reply: ModelReply) {
          // The cache may hold the reply to a prompt that was cut, from before that failed a row.
          const prompt = promptOf(request);
          if (!isOwn && seemsCut(prompt, reply.inputTokens)) throw inputWasCut(prompt, reply.inputTokens!);
          return options.parse(reply);
        },
        fetch: () => this.#generate(connection, request, options),
      };
    });
  }

  embed(model: string, text: string, options: { rpm?: Rpm } = {}): Promise<Float32Array> {
    return this.#get(model, options.rpm, (connection) => ({
      key: digest(connection.id, this.#scope(false), "embedding", text),
      sharedModel: this.#scope(false) === null ? connection.id : undefined,
      parse: vectorOf,
      async fetch() {
        const reply = await connection.embed(text);
        return { reply, value: vectorOf(reply) };
      },
    }));
  }

  /** Waits for the calls in flight, returns unused leases and records the usage. */
  close(): Promise<void> {
    return (this.#closing ??= this.#close());
  }

  #scope(isPrivate: boolean): string | null {
    return isPrivate || !this.#options.cache.read ? this.#options.generationScope : null;
  }

  async #get<Reply extends { modelVersion: string }, Value>(
    model: string,
    rpm: Rpm = "auto",
    describe: (connection: Connection) => Omit<Entry<Reply, Value>, "onReuse">,
  ): Promise<Value> {
    this.#options.signal.throwIfAborted();
    if (this.#closing) this.#halt.signal.throwIfAborted();
    this.#start();
    const onReuse = ({ modelVersion }: Reply): void =>
      this.#meter.count({ cached: 1, model_versions: { [model]: [modelVersion] } });
    const result = Promise.try(() => this.#cache.get({ ...describe(this.#connection(model, rpm)), onReuse }));
    this.#pending.add(result);
    try {
      return await result;
    } catch (error) {
      const concernsOthers = !(
        error instanceof RowFailure ||
        (this.#options.isShared && error instanceof SettingsRejected)
      );
      if (concernsOthers) this.#halt.abort(error);
      throw error;
    } finally {
      this.#pending.delete(result);
    }
  }

  #connection(model: string, rpm: Rpm): Connection {
    return remembered(this.#connections, `${rpm} ${model}`, () => {
      const connection = openConnection(this.#options, model, rpm);
      return {
        ...connection,
        embed: createEmbedder(this.#caller, connection, this.#options.probesEachRejection),
      };
    });
  }

  async #generate<T>(
    connection: ModelConnection,
    request: ModelRequest,
    { parse, cache }: AskOptions<T>,
  ): Promise<{ reply: ModelReply; value: T }> {
    const { model, responseSchema, tools, generation } = request;
    const settings = { model, responseSchema, tools, generation };
    const rejections = remembered(
      this.#rejections,
      JSON.stringify(settings),
      () => new RejectionWatch(model, this.#options.probesEachRejection),
    );
    // A cap on the model under test would change what is measured.
    const newCap = (): OutputCap | undefined =>
      "sample" in cache && !generation?.max_output_tokens ? new OutputCap() : undefined;
    const cap = newCap();
    const probe = (): Promise<unknown> =>
      this.#call(connection, { ...settings, messages: [{ role: "user", text: PROBE_TEXT }] }, newCap(), true);
    for (let attempt = 1; ; attempt++) {
      let reply: ModelReply | undefined;
      try {
        const call = (): Promise<Answered<Completion>> => this.#call(connection, request, cap);
        // The user's own code needs a real row, so it cannot be probed.
        const { value, tokens, version, latencyMs, usd } = await (connection.model.isOwn
          ? call()
          : rejections.watch(call, probe));
        reply = {
          ...value,
          modelVersion: version,
          inputTokens: tokens?.input,
          outputTokens: tokens?.output,
          latencyMs,
          usd,
        };
        return { reply, value: parse(reply) };
      } catch (error) {
        if (!(error instanceof RowFailure)) throw error;
        if (cap?.raiseAfter(error)) continue;
        // Retry a judge's incomplete reply. Retrying the model under test would make it look better than it is.
        const mayEndBetter = "sample" in cache && ["truncated", "unfinished"].includes(error.code);
        if (attempt >= (reply ? PARSE_ATTEMPTS : mayEndBetter ? 2 : 1)) throw error;
      }
    }
  }

  #call(
    connection: ModelConnection,
    request: ModelRequest,
    cap: OutputCap | undefined,
    isUrgent?: boolean,
  ): Promise<Answered<Completion>> {
    const { system, messages, responseSchema, tools, generation = {} } = request;
    const input = guessTokens(JSON.stringify([system, messages, responseSchema, tools]));
    const price = priceOf(this.#options.settings, connection.model.name);
    return this.#caller.call({
      connection,
      size: { input, maxOutput: generation.max_output_tokens, cap },
      isUrgent,
      triesFlex: this.#options.prefersFlex && connection.model.takesFlex,
      async send(client, signal, tokens, flex) {
        const capped = tokens
          ? { ...request, generation: { ...generation, max_output_tokens: tokens } }
          : request;
        const answer = await client.generate(capped, signal, flex);
        return answer.isFlex && price ? { ...answer, price: flexPrice(price) } : answer;
      },
    });
  }

  /**
   * Starts the timer that saves usage and renews leases. If the process is killed, its usage stays and its leases
   * expire.
   */
  #start(): void {
    if (this.#ticker) return;
    this.#options.signal.addEventListener("abort", this.#onAbort);
    const tick = (): Promise<void> => this.#meter.save();
    this.#ticker = setInterval(() => {
      this.#budget.renew();
      this.#ticking = this.#ticking.then(tick).catch((error: unknown) => this.#halt.abort(error));
    }, SECOND).unref();
  }

  async #close(): Promise<void> {
    this.#halt.abort(new Error("The model session is closed."));
    await Promise.allSettled(this.#pending);
    clearInterval(this.#ticker);
    this.#options.signal.removeEventListener("abort", this.#onAbort);
    await this.#ticking;
    await Promise.all([this.#meter.save(), this.#budget.close()]);
  }
}
