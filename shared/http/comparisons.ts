/** The route that pages through the changed rows of a comparison. */
import { Hono } from "hono";
import { z } from "zod";
import type { Evaluations } from "../service/evaluations.ts";
import { once, pageOf, queryOf, rowsQuery, rowsResponse } from "./rows.ts";

const changesQuery = rowsQuery.extend({
  run: z.array(z.string()).length(2, "expected two: the baseline, and then the candidate"),
  metric: once(z.string()),
  change: once(z.enum(["worse", "better", "level", "lost"])),
  pair_by: z.array(z.string()).optional(),
});

export function comparisonRoutes(evaluations: Evaluations): Hono {
  return new Hono().get("/v1/comparisons/rows", async (context) => {
    const query = queryOf(context, changesQuery);
    const { ChangedRows } = await import("../service/changed-rows.ts");
    const results = [
      await evaluations.result(query.run[0]!),
      await evaluations.result(query.run[1]!),
    ] as const;
    const rows = await ChangedRows.open(evaluations.runtime, results, {
      metric: query.metric,
      pairBy: query.pair_by,
    });
    const { lines, total, next_page_token } = await pageOf(rows, query);
    return rowsResponse(lines, { total, next_page_token });
  });
}
