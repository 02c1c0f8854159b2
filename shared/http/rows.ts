/** The routes that page through the rows of a run or a monitor, and that download them. */
import { type Context, Hono } from "hono";
import { z } from "zod";
import type { WindowTable } from "../monitors/windows/tables.ts";
import type { FoundResult } from "../results/folder.ts";
import type { RowSet } from "../results/query/row-set.ts";
import type { Evaluations } from "../service/evaluations.ts";
import { exportRows, type RowChoice, rowsOfResult, withMonitorRows } from "../service/rows.ts";
import { isoTime } from "../util/clock.ts";
import { MEGABYTE } from "../util/limits.ts";
import { validate } from "../util/validate.ts";
import type { RowsAnswer } from "../web/page.ts";

const DEFAULT_PAGE_SIZE = 50;
const MAX_PAGE_SIZE = 1000;
/** A page of long rows ends early. A function's response may have 32 MB. */
const MAX_PAGE_BYTES = 8 * MEGABYTE;
const HEADERS = { "cache-control": "no-store", "x-content-type-options": "nosniff" };
const CONTENT_TYPES = { jsonl: "application/x-ndjson", csv: "text/csv; charset=utf-8" };

export const once = <Schema extends z.ZodType>(schema: Schema): z.ZodOptional<z.ZodPreprocess<Schema>> =>
  z.preprocess((given) => (Array.isArray(given) && given.length === 1 ? given[0] : given), schema).optional();
const whole = z.string().regex(/^\d*$/, "expected a whole number").transform(Number);

/** The schemas take every parameter as the list of its values. Unknown ones are refused, not ignored. */
const filterQuery = z.strictObject({
  id: z.array(z.string()).optional(),
  position: z.array(whole).optional(),
  search: once(z.string().max(200)),
  where: z.array(z.string()).max(50).optional(),
  sort: once(z.string()),
});
export const rowsQuery = filterQuery.extend({ page_size: once(whole), page_token: once(whole) });
const exportQuery = filterQuery.extend({
  format: once(z.enum(["jsonl", "csv"])),
  sample: once(whole.pipe(z.number().positive())),
  inputs_only: once(z.stringbool()),
});
const period = { window: once(z.string()), since: once(z.string()), until: once(z.string()) };
const monitorRowsQuery = rowsQuery.extend(period);
const monitorExportQuery = exportQuery.extend(period);

type RowsQuery = z.output<typeof rowsQuery>;

export function rowRoutes(evaluations: Evaluations): Hono {
  const { runtime } = evaluations;
  const resultOf = async (id: string): Promise<FoundResult> =>
    evaluations.result((await evaluations.get(id)).id);
  async function download(
    source: FoundResult | string,
    { format = "jsonl", inputs_only, ...choice }: z.output<typeof exportQuery> & RowChoice,
  ): Promise<Response> {
    const [file] = await exportRows(runtime, source, format, { ...choice, inputsOnly: inputs_only });
    const name = (typeof source === "string" ? source : source.summary.run.id).replace(/[^\w.-]/g, "_");
    const body = ReadableStream.from(file!.content).pipeThrough(new TextEncoderStream());
    const disposition = `attachment; filename="${name}.${format}"`;
    return new Response(body, {
      headers: { ...HEADERS, "content-type": CONTENT_TYPES[format], "content-disposition": disposition },
    });
  }
  return new Hono()
    .get("/v1/runs/:id/rows", async (context) => {
      const query = queryOf(context, rowsQuery);
      const result = await resultOf(context.req.param("id"));
      const { lines, ...page } = await pageOf(rowsOfResult(runtime, result, { storesIndex: true }), query);
      return rowsResponse(lines, page);
    })
    .get("/v1/monitors/:name/rows", (context) => {
      const query = queryOf(context, monitorRowsQuery);
      return withMonitorRows(runtime, context.req.param("name"), query, async (rows) => {
        const { lines, ...page } = await pageOf(rows, query);
        const tables = (await rows.tablesOf(page.positions)) as WindowTable[];
        return rowsResponse(lines, { ...page, windows: tables.map(({ start }) => isoTime(start)) });
      });
    })
    .get("/v1/runs/:id/export", async (context) =>
      download(await resultOf(context.req.param("id")), queryOf(context, exportQuery)),
    )
    .get("/v1/monitors/:name/export", (context) =>
      download(context.req.param("name"), queryOf(context, monitorExportQuery)),
    );
}

export function queryOf<Schema extends z.ZodType>({ req }: Context, schema: Schema): z.output<Schema> {
  return validate(schema, req.queries(), "query", "bad_request");
}

/** The places, among the rows that match, at which a page begins and ends. */
function pageBounds({ page_size, page_token: from = 0 }: RowsQuery): [from: number, to: number] {
  return [from, from + Math.min(page_size || DEFAULT_PAGE_SIZE, MAX_PAGE_SIZE)];
}

/** `lines` are JSON texts, which go into the answer as they are, so that their numbers keep every digit. */
export function rowsResponse(
  lines: string[],
  rest: Pick<RowsAnswer, "total"> & Partial<RowsAnswer>,
): Response {
  return new Response(`{"rows":[${lines.join(",")}],${JSON.stringify(rest).slice(1)}`, {
    headers: { ...HEADERS, "content-type": "application/json" },
  });
}

export async function pageOf(
  set: Pick<RowSet, "select" | "sorted"> & { lines(rows: Uint32Array): Promise<string[]> },
  query: RowsQuery,
): Promise<Omit<RowsAnswer, "rows"> & { lines: string[] }> {
  const [from, to] = pageBounds(query);
  const matches = await set.select(query);
  const rows = await set.sorted(matches, query.sort, from, to);
  const lines: string[] = [];
  for (let bytes = 0; lines.length < rows.length && bytes < MAX_PAGE_BYTES;) {
    for (const line of await set.lines(rows.subarray(lines.length, lines.length + DEFAULT_PAGE_SIZE))) {
      if (bytes < MAX_PAGE_BYTES) lines.push(line);
      bytes += Buffer.byteLength(line);
    }
  }
  const next = from + lines.length;
  return {
    lines,
    positions: Array.from(rows.subarray(0, lines.length)),
    total: matches.length,
    next_page_token: next < matches.length ? String(next) : undefined,
  };
}
