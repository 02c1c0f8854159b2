/** The data of a monitor's page. */
import { monitorPeriod, type Period } from "../../monitors/view.ts";
import type { Runtime } from "../../scoring/runtime.ts";
import { Refusal } from "../../util/errors.ts";
import type { MonitorPage } from "../../web/page.ts";
import { sliceTable } from "../../web/report.ts";
import { estimatesIn } from "./run-lists.ts";

export async function monitorPage(runtime: Runtime, name: string, period: Period): Promise<MonitorPage> {
  if (period.window && Number.isNaN(Date.parse(period.window)))
    throw new Refusal("bad_request", "window: expected the start of a window, such as 2027-01-09T12:00:00Z");
  const { view, hasEarlier, together } = await monitorPeriod(runtime, name, period);
  const { windows, baselines, spec, ...rest } = view;
  const thresholds = (spec?.monitor?.alerts ?? []).flatMap(({ metric, threshold }) =>
    metric === undefined || threshold === undefined
      ? []
      : { metric, label: "threshold" as const, value: threshold },
  );
  const { slices = {}, ...figures } = together.figures;
  const metrics = Object.keys(figures.statistics);
  return {
    kind: "monitor",
    ...rest,
    windows: windows.map((window) => {
      const { start, end, closed, erased, events } = window;
      return { start, end, closed, erased, events, metrics: estimatesIn(window) };
    }),
    hasEarlier,
    figures,
    slices: Object.entries(slices).map(([column, groups]) => sliceTable(column, groups, metrics)),
    firstReasons: together.firstReasons,
    windowsLeftOut: together.leftOut,
    mapping: spec?.columns,
    levels: [
      ...baselines.map(({ metric, value }) => ({ metric, label: "baseline" as const, value })),
      ...thresholds,
    ],
  };
}
