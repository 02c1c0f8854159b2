/** The first reason that each metric gave for each failure code. */

/** Release 0.1.0 stored one for each code, without the metric. */
export type FirstReason = [code: string, reason: string, metric?: string];

/** They are part of a run's document, whose size is limited. */
const MAX_REASONS = 100;

/** The first of each code and metric, in their order. */
export function firstOfEach(reasons: FirstReason[]): FirstReason[] {
  const alike = Map.groupBy(reasons, ([code, , metric]) => `${code} ${metric}`);
  return [...alike.values()].slice(0, MAX_REASONS).map(([first]) => first!);
}

export interface FailureLine {
  metric: string;
  code: string;
  rows: number;
  /** Undefined if none was kept. */
  reason: string | undefined;
}

/** A line for each metric and failure code, with the most rows first. */
export function failureLines(
  statistics: Record<string, { failures?: Record<string, number> }>,
  reasons: FirstReason[],
): FailureLine[] {
  const lines = Object.entries(statistics).flatMap(([metric, { failures = {} }]) =>
    Object.entries(failures).map(([code, rows]) => ({ metric, code, rows })),
  );
  return lines
    .map((line) => {
      // A reason that names no metric may be another's, if several failed with its code.
      const isAlone = lines.filter(({ code }) => code === line.code).length === 1;
      const own = reasons.find(
        ([code, , metric]) => code === line.code && (isAlone || metric === line.metric),
      );
      return { ...line, reason: own?.[1] };
    })
    .sort((a, b) => b.rows - a.rows);
}
