/**
 * Pieces: the batches in which spans wait for the rest of their trace. A piece is an object with the spans, and a
 * document without text that lists their traces.
 */
import { randomInt } from "node:crypto";
import pMap from "p-map";
import { isRoot, type Span } from "../../dataset/traces/span.ts";
import { absentIfNotFound, readBytes } from "../../ports/bucket.ts";
import type { Store, Stored, Write } from "../../ports/store.ts";
import type { Runtime } from "../../scoring/runtime.ts";
import type { Spec } from "../../spec/spec.ts";
import { idOf } from "../../util/hash.ts";
import { MEGABYTE } from "../../util/limits.ts";
import { MONITOR_COLLECTIONS } from "../collections.ts";
import { optionsOf } from "../options.ts";
import { writePart } from "../windows/parts.ts";
import { decrypt, encrypt, spanKey } from "./encryption.ts";

const MAX_PIECE = { traces: 500, bytes: 4 * MEGABYTE };
const PAGE = 500;

/** What a piece has of one trace. */
export interface Fragment {
  trace: string;
  spans: number;
  /** Where its spans lie in the object, as a JSON array. */
  start: number;
  end: number;
  hasRoot?: true | undefined;
  /** Set if none of its spans can be a model call. */
  isPlain?: true | undefined;
}

export interface Piece {
  monitor: string;
  /** Random. */
  number: number;
  receivedAt: number;
  object: string;
  bytes: number;
  isEncrypted: boolean;
  /** Those whose trace is still open. */
  fragments: Fragment[];
}

/** A fragment before it is stored. */
export type NewFragment = Omit<Fragment, "start" | "end"> & { data: Buffer };

export function fragmentOf(trace: string, spans: Span[]): NewFragment {
  return {
    trace,
    spans: spans.length,
    hasRoot: spans.some(isRoot) || undefined,
    isPlain: spans.every(({ kind }) => kind === "other") || undefined,
    data: Buffer.from(JSON.stringify(spans)),
  };
}

/** The redact hook takes a whole row, so it cannot be applied to a span. */
export function needsEncryption({ settings }: Runtime, spec: Spec): boolean {
  return settings.redact !== undefined || !optionsOf(spec).storeText;
}

export function pieceWrite(piece: Piece): Write {
  const { monitor, number, fragments } = piece;
  return {
    collection: MONITOR_COLLECTIONS.pieces,
    id: `${idOf(monitor)}-${number}`,
    data: fragments.length > 0 ? piece : undefined,
    fields: { monitor },
  };
}

/** Resolves once the fragments are durable. The objects are parts, so the sweeper holds them to the retention. */
export async function writePieces(
  runtime: Runtime,
  monitor: string,
  spec: Spec,
  all: NewFragment[],
): Promise<Piece[]> {
  const key = needsEncryption(runtime, spec) && spanKey(runtime);
  const receivedAt = runtime.clock.now();
  async function write(given: NewFragment[]): Promise<Piece> {
    let bytes = 0;
    const fragments = given.map(({ data, ...rest }) => ({
      ...rest,
      start: bytes,
      end: (bytes += data.length),
    }));
    const plain = Buffer.concat(given.map(({ data }) => data));
    const object = await writePart(runtime, { monitor, spec, receivedAt }, key ? encrypt(key, plain) : plain);
    const number = randomInt(2 ** 48 - 1);
    const piece = { monitor, number, receivedAt, object, bytes, isEncrypted: Boolean(key), fragments };
    await runtime.store.commit([pieceWrite(piece)]);
    return piece;
  }
  const pieces = await pMap(
    cut(all, MAX_PIECE.traces, MAX_PIECE.bytes, ({ data }) => data.length),
    write,
    { concurrency: 8 },
  );
  await runtime.store.flush?.();
  return pieces;
}

/** Cuts items into runs within both limits. An item that is too large by itself gets a run of its own. */
export function cut<T>(items: T[], maxItems: number, maxSize: number, sizeOf: (item: T) => number): T[][] {
  const runs: T[][] = [];
  let size = 0;
  for (const item of items) {
    const last = runs.at(-1);
    size += sizeOf(item);
    if (last && last.length < maxItems && size <= maxSize) {
      last.push(item);
    } else {
      runs.push([item]);
      size = sizeOf(item);
    }
  }
  return runs;
}

/** Undefined if the object has been erased, or the key has changed. */
export async function readPiece(runtime: Runtime, piece: Piece): Promise<Buffer | undefined> {
  const stored = await readBytes(runtime.bucket(runtime.buckets.work), piece.object).catch(absentIfNotFound);
  return stored && piece.isEncrypted ? decrypt(spanKey(runtime), stored) : stored;
}

/** Oldest first. */
export async function waitingPieces(store: Store, monitor: string): Promise<Piece[]> {
  const pieces: Piece[] = [];
  let page: Stored<Piece>[] = [];
  do {
    const last = page.at(-1);
    const query = { where: { monitor }, after: last && { id: last.id }, limit: PAGE };
    page = await store.query<Piece>(MONITOR_COLLECTIONS.pieces, query);
    pieces.push(...page.map(({ data }) => data));
  } while (page.length === PAGE);
  return pieces.sort((a, b) => a.receivedAt - b.receivedAt || a.number - b.number);
}

/** It reads one piece for each monitor, since a monitor's pieces are next to each other in the order of ids. */
export async function* monitorsWithPieces(store: Store): AsyncIterable<string> {
  for (let after; ;) {
    const [first]: Stored<Piece>[] = await store.query<Piece>(MONITOR_COLLECTIONS.pieces, {
      after,
      limit: 1,
    });
    if (!first) return;
    yield first.data.monitor;
    after = { id: `${idOf(first.data.monitor)}~` };
  }
}
