/** The schema of a request for a run, and its parser. */
import { z } from "zod";
import { nullForNonFinite, outline } from "../../dataset/jsonl/outline.ts";
import { Refusal } from "../../util/errors.ts";
import { idOf } from "../../util/hash.ts";
import { isObject, isRawJSON, parseVerbatim } from "../../util/json.ts";
import { MAX_NESTING } from "../../util/limits.ts";
import { validate } from "../../util/validate.ts";
import type { Origin } from "../run.ts";
import { MAX_SHARDS } from "./start.ts";

/** Ids and labels become Pub/Sub attributes: 100 at most, with keys of 256 bytes and values of 1,024. */
const MAX_LABELS = 64;
const MAX_TEXT_LENGTH = 256;

/** A text, or an integer that is read as text, since people use a build's number as an id or a label. */
function textOrInteger(minLength: number): z.ZodType<string> {
  const text = z.string().min(minLength).max(MAX_TEXT_LENGTH);
  return z.union(
    [text.refine((value) => value.isWellFormed(), "expected Unicode text"), z.int().transform(String)],
    {
      error: `expected a text of up to ${MAX_TEXT_LENGTH} characters`,
    },
  );
}

const requestId = textOrInteger(1);
const labelKey = z.string().regex(/^[A-Za-z0-9][\w./-]{0,127}$/);
const labelValue = textOrInteger(0);
const labels = z
  .record(labelKey, labelValue, {
    error: ({ code }) =>
      code === "invalid_key" ? "a key has up to 128 ASCII letters, digits, `_`, `-`, `.` or `/`" : undefined,
  })
  .refine((given) => Object.keys(given).length <= MAX_LABELS, `expected ${MAX_LABELS} labels at most`)
  .meta({ maxProperties: MAX_LABELS });

export const requestSchema = z
  .strictObject({
    request_id: requestId
      .nullish()
      .describe("The caller's own id. A request that repeats it finds the same run."),
    dataset: z
      .union([z.string(), z.array(z.string()).min(1).max(MAX_SHARDS)], {
        error: `expected a gs:// address, or a list of up to ${MAX_SHARDS}`,
      })
      .nullish()
      .describe("A gs:// address of a file or, ending in /, of a folder; or a list of such."),
    rows: z.array(z.unknown()).min(1).nullish().describe("The rows themselves, in place of a dataset."),
    spec: z.unknown().optional().describe("Left out, it is the spec file found for the dataset."),
    cache: z.boolean().nullish().describe("False asks the judge again, even where an earlier run has."),
    labels: labels.nullish().describe("Come back in the summary and the notification."),
  })
  .refine(({ dataset, rows }) => (dataset == null) !== (rows == null), "give either `dataset` or `rows`");

export type Caller = Pick<Origin, "requestId" | "labels">;

export interface RequestBody {
  caller: Caller;
  addresses: string[];
  /** Inline rows. Their numbers keep the digits that were sent. */
  rows: unknown[] | undefined;
  /** The spec as it was sent, not yet validated. */
  spec: unknown;
  useCache: boolean;
  /** A hash that is the same for bodies that differ only in white space and the order of keys. */
  digest: string;
}

export function readRequestBody(bytes: Uint8Array): RequestBody {
  const { value, text, plainNumbers } = parseBody(bytes);
  const given = validate(requestSchema, value, "request", "bad_request");
  const rows = given.rows && !plainNumbers ? (parseVerbatim(text) as typeof given).rows : given.rows;
  const body = {
    caller: { requestId: given.request_id ?? undefined, labels: given.labels ?? undefined },
    addresses: [given.dataset ?? []].flat(),
    rows: rows ?? undefined,
    spec: given.spec ?? undefined,
    useCache: given.cache ?? true,
  };
  return { ...body, digest: idOf(JSON.stringify(body, withSortedKeys)) };
}

/** The id and labels that can be read from a malformed request, so that its sender can be notified. */
export function callerOf(bytes: Uint8Array): Caller {
  try {
    const given = Object(parseBody(bytes).value) as { request_id?: unknown; labels?: unknown };
    const readable = Object.entries(isObject(given.labels) ? given.labels : {})
      .filter(([key, value]) => labelKey.safeParse(key).success && labelValue.safeParse(value).success)
      .slice(0, MAX_LABELS);
    return {
      requestId: requestId.safeParse(given.request_id).data,
      labels: labels.parse(Object.fromEntries(readable)),
    };
  } catch (error) {
    if (error instanceof Refusal) return {};
    throw error;
  }
}

/** Parses a body as JSON. `NaN` counts as a missing value, as it does in a dataset. */
export function parseBody(bytes: Uint8Array): { value: unknown; text: string; plainNumbers: boolean } {
  try {
    const written = new TextDecoder("utf-8", { fatal: true }).decode(bytes);
    const { depth, nonFinite, plainNumbers } = outline(written);
    // Inline rows are nested two levels deep already.
    if (depth > MAX_NESTING + 2) {
      throw new Refusal("bad_request", `request: a value is nested more than ${MAX_NESTING} levels deep`);
    }
    const text = nonFinite ? nullForNonFinite(written) : written;
    return { value: JSON.parse(text), text, plainNumbers };
  } catch (error) {
    if (error instanceof Refusal) throw error;
    // The parser's own message may quote a row.
    const place = / at position \d+/.exec(String(error))?.[0] ?? "";
    throw new Refusal("bad_request", `request: the body is not valid JSON in UTF-8${place}`);
  }
}

function withSortedKeys(_key: string, value: unknown): unknown {
  if (!isObject(value) || isRawJSON(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}
