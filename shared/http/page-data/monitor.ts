/** The data of a monitor's page. */
import { monitorPeriod } from "../../monitors/view.ts";
import type { Period } from "../../monitors/windows/tables.ts";
import type { Runtime } from "../../scoring/runtime.ts";
import type { MonitorPage } from "../../web/page.ts";
import { sliceTable } from "../../web/report.ts";
import { estimatesIn } from "./run-lists.ts";

export async function monitorPage(runtime: Runtime, name: string, period: Period): Promise<MonitorPage> {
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
