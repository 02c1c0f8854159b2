/** The traces that wait in a monitor's pieces, and when each one closes. */
import type { Runtime } from "../../scoring/runtime.ts";
import { durationOf } from "../../spec/monitor.ts";
import type { Spec } from "../../spec/spec.ts";
import { HOUR } from "../../util/clock.ts";
import { optionsOf } from "../options.ts";
import { type Fragment, type Piece, type StoredPiece, traceIdsOf, unpackPiece } from "./pieces.ts";

/** A trace whose spans keep coming for longer is not one turn. */
const MAX_OPEN = HOUR;

export interface Waits {
  /** For how long no span must have come, once the root has. */
  quiet: number;
  /** The same for a trace without a root. */
  timeout: number;
}

export interface OpenTrace {
  id: string;
  /** In order of arrival. A piece may have several fragments of a trace. */
  fragments: [Piece, Fragment][];
}

export function waitsOf({ profile }: Runtime, spec: Spec): Waits {
  const { trace_quiet: quiet, trace_timeout: timeout = "5m" } = spec.monitor ?? {};
  return {
    quiet: quiet ? durationOf(quiet) : Math.min(profile.traceQuiet, optionsOf(spec).keepFor / 2),
    timeout: durationOf(timeout),
  };
}

/** `pieces` are oldest first. A trace is left out if it began in a piece that arrived after `beganBy`. */
export function openTraces(pieces: Piece[], beganBy = Infinity): OpenTrace[] {
  const traces = new Map<string, OpenTrace>();
  for (const piece of pieces) {
    for (const fragment of piece.fragments) {
      const id = fragment.trace;
      const known = traces.get(id);
      if (known) known.fragments.push([piece, fragment]);
      else if (piece.receivedAt <= beganBy) traces.set(id, { id, fragments: [[piece, fragment]] });
    }
  }
  return [...traces.values()];
}

/** Of the recent pieces, only those that continue an earlier trace are unpacked. */
export function dueTraces(
  stored: StoredPiece[],
  waits: Waits,
  listeningSince: number,
  now: number,
): OpenTrace[] {
  const beganBy = now - Math.min(waits.quiet, waits.timeout, MAX_OPEN);
  const earlier = new Set(stored.filter(({ receivedAt }) => receivedAt <= beganBy).flatMap(traceIdsOf));
  if (earlier.size === 0) return [];
  const pieces = stored.filter((piece) => traceIdsOf(piece).some((id) => earlier.has(id))).map(unpackPiece);
  return openTraces(pieces, beganBy).filter((trace) => closesAt(trace, waits, listeningSince) <= now);
}

export const arrivalOf = ({ fragments }: OpenTrace): number => fragments[0]![0].receivedAt;
const lastArrivalOf = ({ fragments }: OpenTrace): number => fragments.at(-1)![0].receivedAt;

export const isEndless = (trace: OpenTrace): boolean => lastArrivalOf(trace) - arrivalOf(trace) > MAX_OPEN;

/** Time before `listeningSince` is not quiet time, since no span could arrive then. */
function closesAt(trace: OpenTrace, { quiet, timeout }: Waits, listeningSince: number): number {
  if (isEndless(trace)) return 0;
  const hasRoot = trace.fragments.some(([, fragment]) => fragment.hasRoot);
  return Math.max(lastArrivalOf(trace), listeningSince) + (hasRoot ? quiet : timeout);
}

export function bytesOf({ fragments }: OpenTrace): number {
  return fragments.reduce((sum, [, { start, end }]) => sum + end - start, 0);
}

export const piecesOf = (traces: OpenTrace[]): Piece[] => [
  ...new Set(traces.flatMap(({ fragments }) => fragments.map(([piece]) => piece))),
];
