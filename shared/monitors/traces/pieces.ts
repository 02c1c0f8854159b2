/**
 * Pieces: the batches in which spans wait for the rest of their trace. A piece is an object with the spans, and a
 * document without text that lists their traces.
 */
import { randomInt } from "node:crypto";
import pMap from "p-map";
import { isRoot, type Span } from "../../dataset/traces/span.ts";
import { absentIfNotFound, readBytes } from "../../ports/bucket.ts";
import { queryPages, type Store, type Stored, type Write } from "../../ports/store.ts";
import type { Runtime } from "../../scoring/runtime.ts";
import type { Spec } from "../../spec/spec.ts";
import { idOf } from "../../util/hash.ts";
import { MEGABYTE } from "../../util/limits.ts";
import { MONITOR_COLLECTIONS } from "../collections.ts";
import { optionsOf } from "../options.ts";
import { writePart } from "../windows/parts.ts";
import { decrypt, encrypt, encryptionKey } from "./encryption.ts";

const MAX_PIECE = { traces: 500, bytes: 4 * MEGABYTE };
const PAGE = 500;

/** What a piece has of one trace. */
export interface Fragment {
  trace: string;
  spans: number;
  /** Where its spans lie in the object, as a JSON array. */
  start: number;
  end: number;
  hasRoot: boolean;
  /** True if none of its spans can be a model call. */
  isPlain: boolean;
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

/** A piece's document. Its fragments are text, so that looking through all that wait costs little for each. */
export interface StoredPiece extends Omit<Piece, "fragments"> {
  /** The fragments' traces, with spaces between them. */
  traces: string;
  /** The JSON of a `Place` for each. */
  places: string;
}

type Place = [spans: number, start: number, end: number, hasRoot: number, isPlain: number];

export const traceIdsOf = ({ traces }: StoredPiece): string[] => traces.split(" ");

export function unpackPiece({ traces, places, ...piece }: StoredPiece): Piece {
  const ids = traces.split(" ");
  const fragments = (JSON.parse(places) as Place[]).map(([spans, start, end, hasRoot, isPlain], i) => ({
    trace: ids[i]!,
    spans,
    start,
    end,
    hasRoot: hasRoot === 1,
    isPlain: isPlain === 1,
  }));
  return { ...piece, fragments };
}

function packPiece({ fragments, ...piece }: Piece): StoredPiece {
  const places = fragments.map((one): Place => [one.spans, one.start, one.end, +one.hasRoot, +one.isPlain]);
  return { ...piece, traces: fragments.map(({ trace }) => trace).join(" "), places: JSON.stringify(places) };
}

/** A fragment before it is stored. */
export type NewFragment = Omit<Fragment, "start" | "end"> & { json: string; bytes: number };

export function fragmentOf(trace: string, spans: Span[]): NewFragment {
  const json = JSON.stringify(spans);
  return {
    trace,
    spans: spans.length,
    hasRoot: spans.some(isRoot),
    isPlain: spans.every(({ kind }) => kind === "other"),
    json,
    bytes: Buffer.byteLength(json),
  };
}

/** The redact hook takes a whole row, so it cannot be applied to a span. */
function needsEncryption({ settings }: Runtime, spec: Spec): boolean {
  return settings.redact !== undefined || !optionsOf(spec).storeText;
}

export const pieceId = ({ monitor, number }: Piece): string => `${idOf(monitor)}-${number}`;

export function pieceWrite(piece: Piece): Write {
  const { monitor, fragments } = piece;
  return {
    collection: MONITOR_COLLECTIONS.pieces,
    id: pieceId(piece),
    data: fragments.length > 0 ? packPiece(piece) : undefined,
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
  const key = needsEncryption(runtime, spec) && encryptionKey(runtime);
  const receivedAt = runtime.clock.now();
  async function write(given: NewFragment[]): Promise<Piece> {
    let bytes = 0;
    const plain = Buffer.allocUnsafe(given.reduce((sum, fragment) => sum + fragment.bytes, 0));
    const fragments = given.map(({ trace, spans, hasRoot, isPlain, json }): Fragment => {
      const start = bytes;
      bytes += plain.write(json, start);
      return { trace, spans, hasRoot, isPlain, start, end: bytes };
    });
    const object = await writePart(runtime, { monitor, spec, receivedAt }, key ? encrypt(key, plain) : plain);
    const number = randomInt(2 ** 48 - 1);
    const piece = { monitor, number, receivedAt, object, bytes, isEncrypted: Boolean(key), fragments };
    await runtime.store.commit([pieceWrite(piece)]);
    return piece;
  }
  const pieces = await pMap(
    groupWithin(all, MAX_PIECE.traces, MAX_PIECE.bytes, ({ bytes }) => bytes),
    write,
    { concurrency: 8 },
  );
  await runtime.store.flush?.();
  return pieces;
}

/** Groups neighbouring items within both limits. An item that is too large by itself gets a group of its own. */
export function groupWithin<T>(
  items: T[],
  maxItems: number,
  maxSize: number,
  sizeOf: (item: T) => number,
): T[][] {
  const groups: T[][] = [];
  let size = 0;
  for (const item of items) {
    const last = groups.at(-1);
    size += sizeOf(item);
    if (last && last.length < maxItems && size <= maxSize) {
      last.push(item);
    } else {
      groups.push([item]);
      size = sizeOf(item);
    }
  }
  return groups;
}

/** Undefined if the object has been erased, or the key has changed. */
export async function readPiece(runtime: Runtime, piece: Piece): Promise<Buffer | undefined> {
  const stored = await readBytes(runtime.bucket(runtime.buckets.work), piece.object).catch(absentIfNotFound);
  return stored && piece.isEncrypted ? decrypt(encryptionKey(runtime), stored) : stored;
}

/** Oldest first. */
export async function waitingPieces(store: Store, monitor: string): Promise<StoredPiece[]> {
  const pieces: StoredPiece[] = [];
  const query = { where: { monitor }, limit: PAGE };
  for await (const page of queryPages<StoredPiece>(store, MONITOR_COLLECTIONS.pieces, query))
    pieces.push(...page);
  return pieces.sort((a, b) => a.receivedAt - b.receivedAt || a.number - b.number);
}

/** It reads one piece for each monitor, since a monitor's pieces are next to each other in the order of ids. */
export async function* monitorsWithPieces(store: Store): AsyncIterable<string> {
  for (let after; ;) {
    const [first]: Stored<StoredPiece>[] = await store.query<StoredPiece>(MONITOR_COLLECTIONS.pieces, {
      after,
      limit: 1,
    });
    if (!first) return;
    yield first.data.monitor;
    after = { id: `${idOf(first.data.monitor)}~` };
  }
}
