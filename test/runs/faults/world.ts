/** Runs handlers one port call at a time, in an order and with faults that a seed decides. */
import { setImmediate } from "node:timers/promises";
import { isEventBatch } from "../../../shared/monitors/batch.ts";
import { MONITOR_COLLECTIONS } from "../../../shared/monitors/collections.ts";
import type { Bucket } from "../../../shared/ports/bucket.ts";
import type { QueueMessage } from "../../../shared/ports/queue.ts";
import type { Store } from "../../../shared/ports/store.ts";
import { cloudProfile, type Runtime } from "../../../shared/scoring/runtime.ts";
import { TOPICS } from "../../../shared/scoring/topics.ts";
import type { Settings } from "../../../shared/spec/settings.ts";
import { randomAt } from "../../../shared/stats/random.ts";
import { MINUTE } from "../../../shared/util/clock.ts";
import { ProcessState } from "../../../shared/util/process-state.ts";
import { createMemoryBackend } from "../../fakes/memory-backend.ts";

const DELIVERIES = 5;
const MAX_STEPS = 200_000;
const NO_DATA = new Uint8Array();

export type Handlers = Record<string, (runtime: Runtime, message: QueueMessage) => Promise<unknown>>;

export interface Faults {
  /** The chance of a fault at each step. */
  rate: number;
  /** How many faults may lose work or time. Duplicates and reordering are not limited. */
  budget: number;
}

interface Delivery {
  topic: string;
  message: QueueMessage;
  tries: number;
}

interface Call {
  delivery: Delivery;
  /** A conditional write reports false after a success whose answer was lost. */
  isConditional: boolean;
  /** It writes a window's file or document, and may be overtaken by later sweeps. */
  mayStall: boolean;
  perform(): Promise<unknown>;
  resolve: (value: unknown) => void;
  reject: (error: unknown) => void;
}

/** Only the sweep can make up for a lost message, and it cannot know of an upload or of live events. */
function mayBeLost({ topic, message }: Delivery) {
  return topic !== TOPICS.uploads && topic !== TOPICS.events && !isEventBatch(message);
}

/** The subscriptions of the others try until they succeed. */
function mayDie(delivery: Delivery) {
  return mayBeLost(delivery) || delivery.topic === TOPICS.batches;
}

export function seededRandom(seed: number) {
  let place = seed * 400_009;
  return () => randomAt(place++);
}

/** The outcomes of `count` schedules. An error names its seed. */
export async function overSeeds<T>(count: number, simulate: (seed: number) => Promise<T>, first = 1) {
  const outcomes: T[] = [];
  for (let seed = first; seed < first + count; seed++) {
    outcomes.push(
      await simulate(seed).catch((cause) => {
        throw new Error(`seed ${seed}: ${cause.message}`, { cause });
      }),
    );
  }
  return outcomes;
}

/** The kinds of fault that none of these schedules had. */
export function missingFaults(outcomes: { faultCounts: Record<string, number> }[]) {
  const kinds = Object.keys(outcomes[0]!.faultCounts);
  return kinds.filter((kind) => !outcomes.some(({ faultCounts }) => faultCounts[kind]! > 0));
}

/** Breaks a world's store, to show that the simulation notices. */
export const ignoringConditions =
  (collection: string) =>
  ({ backend: { store } }: World) => {
    const commit = store.commit.bind(store);
    store.commit = (writes) =>
      commit(
        writes.map((write) => (write.collection === collection ? { ...write, ifVersion: undefined } : write)),
      );
  };

export class World {
  readonly backend;
  readonly notifications: any[] = [];
  readonly faultCounts = { duplicate: 0, drop: 0, delay: 0, crash: 0, error: 0, lostAnswer: 0 };
  readonly #waiting: Delivery[] = [];
  readonly #running = new Set<Delivery>();
  /** What the processes remember that have no message now. One whose handler failed or crashed is not among them. */
  readonly #idle: ProcessState[] = [];
  #calls: Call[] = [];
  #stalled: { call: Call; until: number }[] = [];
  readonly #options;
  #faults: Faults;

  constructor(options: {
    random: () => number;
    handlers: Handlers;
    settings: Settings;
    batchesInFlight: number;
    faults: Faults;
    /** The chance that a message goes to an idle process, if there is one. Otherwise it starts a new one. */
    warmShare?: number;
  }) {
    this.#options = options;
    this.#faults = { ...options.faults };
    const publish = async (topic: string, message: QueueMessage) => {
      if (topic === TOPICS.notifications)
        this.notifications.push(JSON.parse(Buffer.from(message.data).toString()));
      else this.#waiting.push({ topic, message, tries: 0 });
    };
    this.backend = createMemoryBackend({ queue: { id: "simulated", hasDied: () => false, publish } });
  }

  send(topic: string, attributes: Record<string, string> = {}) {
    return this.backend.queue.publish(topic, { data: NO_DATA, attributes });
  }

  /** The ports without steps or faults, for looking at the outcome. */
  get observer(): Runtime {
    return {
      ...this.backend,
      settings: this.#options.settings,
      profile: cloudProfile({}),
      state: new ProcessState(),
    };
  }

  get isStalling() {
    return this.#stalled.length > 0;
  }

  async withoutFaults(work: () => Promise<void>) {
    const faults = this.#faults;
    this.#faults = { rate: 0, budget: 0 };
    await work();
    this.#faults = faults;
  }

  /** Whenever nothing else can happen, time passes and the scheduler asks for a sweep. */
  async runUntil(isDone: () => Promise<boolean>, onStep: (step: number) => unknown = () => {}) {
    for (let step = 0; step < MAX_STEPS; step++) {
      await setImmediate();
      await onStep(step);
      this.#resumeStalled();
      const choices = this.#waiting.length + this.#calls.length;
      const choice = Math.floor(this.#options.random() * choices);
      if (choices > 0) {
        if (this.#strikes(0.1)) await this.#delay();
        if (choice < this.#calls.length) await this.#answer(this.#calls.splice(choice, 1)[0]!);
        else this.#deliver(this.#waiting.splice(choice - this.#calls.length, 1)[0]!);
      } else if (this.#stalled.length > 0) {
        await this.#pass(15 * MINUTE);
      } else if (this.#running.size === 0) {
        if (await isDone()) return;
        await this.#pass(15 * MINUTE);
      } else if ([...this.#running].every(({ topic }) => topic === TOPICS.waitingEvents)) {
        const { clock } = this.backend;
        await clock.advance((clock.nextWake ?? clock.now()) - clock.now());
      }
    }
    throw new Error("the run did not end");
  }

  #resumeStalled() {
    const now = this.backend.clock.now();
    for (const { call, until } of this.#stalled)
      if (until <= now) this.#calls.push({ ...call, mayStall: false });
    this.#stalled = this.#stalled.filter(({ until }) => until > now);
  }

  async #pass(ms: number) {
    await this.backend.clock.advance(ms);
    await this.send(TOPICS.sweeps);
  }

  #delay() {
    this.faultCounts.delay++;
    return this.#pass(13 * MINUTE);
  }

  #strikes(weight = 1) {
    return this.#options.random() < this.#faults.rate * weight && this.#faults.budget-- > 0;
  }

  #deliver(delivery: Delivery) {
    if (mayBeLost(delivery) && this.#strikes(3)) {
      this.faultCounts.drop++;
      return;
    }
    if (this.#faults.rate > 0 && this.#options.random() < 0.15) {
      this.faultCounts.duplicate++;
      this.#waiting.push({ ...delivery });
    }
    this.#running.add(delivery);
    const { handlers, random, warmShare } = this.#options;
    // Ingest remembers the ports of its first message, and here each delivery has ports of its own.
    const isWarm = warmShare !== undefined && delivery.topic !== TOPICS.events && random() < warmShare;
    const state = (isWarm ? this.#idle.pop() : undefined) ?? new ProcessState();
    handlers[delivery.topic]!(this.#runtimeFor(delivery, state), delivery.message).then(
      () => this.#running.delete(delivery) && this.#idle.push(state),
      () => this.#nack(delivery),
    );
  }

  #nack(delivery: Delivery) {
    if (!this.#running.delete(delivery)) return;
    const isDead = delivery.tries + 1 >= DELIVERIES && mayDie(delivery);
    this.#waiting.push(
      isDead
        ? { ...delivery, topic: TOPICS.deadLetters, tries: 0 }
        : { ...delivery, tries: delivery.tries + 1 },
    );
  }

  async #answer(call: Call) {
    if (call.mayStall && this.#faults.rate > 0 && this.#options.random() < 0.1) {
      this.faultCounts.delay++;
      return this.#stalled.push({ call, until: this.backend.clock.now() + 45 * MINUTE });
    }
    if (!this.#strikes()) return call.perform().then(call.resolve, call.reject);
    const { random } = this.#options;
    const tookEffect = random() < 0.5;
    if (tookEffect) await call.perform().catch(() => {});
    if (tookEffect && call.isConditional && random() < 0.4) {
      this.faultCounts.lostAnswer++;
      call.resolve(false);
    } else if (random() < 0.5) {
      this.faultCounts.error++;
      call.reject(new Error("unavailable"));
    } else {
      this.faultCounts.crash++;
      this.#calls = this.#calls.filter(({ delivery }) => delivery !== call.delivery);
      this.#nack(call.delivery);
    }
  }

  /** The ports as one handler sees them. Once it has crashed, none of its calls returns. */
  #runtimeFor(delivery: Delivery, state: ProcessState): Runtime {
    const { backend } = this;
    const stepped = <T>(perform: () => Promise<T>, isConditional = false, mayStall = false) =>
      new Promise<T>((resolve, reject) => {
        if (this.#running.has(delivery))
          this.#calls.push({ delivery, isConditional, mayStall, perform, resolve, reject } as Call);
      });
    async function* streamed<T>(open: () => AsyncIterable<T>) {
      yield* await stepped(() => Array.fromAsync(open()));
    }
    const store: Store = {
      get: (...args) => stepped(() => backend.store.get(...args)),
      getMany: (...args) => stepped(() => backend.store.getMany(...args)),
      query: (...args) => stepped(() => backend.store.query(...args)),
      purge: (...args) => stepped(() => backend.store.purge(...args)),
      commit: (writes) =>
        stepped(
          () => backend.store.commit(writes),
          writes.some((write) => write.ifVersion !== undefined),
          writes[0]?.collection === MONITOR_COLLECTIONS.windows,
        ),
    };
    const bucket = (real: Bucket): Bucket => ({
      uri: (name) => real.uri(name),
      stat: (name) => stepped(() => real.stat(name)),
      read: (...args) => streamed(() => real.read(...args)),
      list: (prefix) => streamed(() => real.list(prefix)),
      copy: (...args) => stepped(() => real.copy(...args)),
      compose: (...args) => stepped(() => real.compose(...args)),
      delete: (name) => stepped(() => real.delete(name)),
      async write(name, content, options) {
        // A stream may call ports of its own, so it is read before the step that stores it.
        const chunks = typeof content === "string" || content instanceof Uint8Array ? [content] : content;
        const bytes = Buffer.concat(await Array.fromAsync(chunks, (chunk) => Buffer.from(chunk)));
        return stepped(
          () => real.write(name, bytes, options),
          options?.ifGeneration !== undefined,
          /^monitors\/(?!parts\/)/.test(name),
        );
      },
    });
    return {
      ...backend,
      settings: this.#options.settings,
      profile: {
        ...cloudProfile({}),
        batchesInFlight: this.#options.batchesInFlight,
        storesScores: false,
        monitorWritePause: 0,
        cacheWritePause: 0,
      },
      state,
      store,
      bucket: (name) => bucket(backend.bucket(name)),
      queue: { ...backend.queue, publish: (...args) => stepped(() => backend.queue.publish(...args)) },
    };
  }
}
