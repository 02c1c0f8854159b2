import { Row } from "../../../shared/dataset/rows/row.ts";
import type { Scored } from "../../../shared/metrics/metric.ts";
import { create } from "../scoring.ts";

export { create };

export function score(name: string, response: string, reference: string | string[], options = {}) {
  const verdict = create(name, options).score(new Row({ response, reference }));
  return typeof verdict === "number" ? verdict : (verdict as Scored).score;
}

export function countsOf(name: string, response: string, reference: string | string[], options = {}) {
  return (create(name, options).score(new Row({ response, reference })) as Scored).counts!;
}

export function corpusScore(name: string, rows: [string, string | string[]][]) {
  const counts = rows.map(([response, reference]) => countsOf(name, response, reference));
  return create(name).corpus!(counts.reduce((sums, row) => sums.map((sum, at) => sum + row[at]!)));
}
