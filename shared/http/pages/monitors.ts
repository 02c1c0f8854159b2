import { listMonitors, monitorView } from "../../monitors/view.ts";
import type { Runtime } from "../../scoring/runtime.ts";
import type { MonitorPage, MonitorsPage } from "../../web/page.ts";
import { measuredIn } from "./measured.ts";

export async function monitorsPage(runtime: Runtime): Promise<MonitorsPage> {
  return { kind: "monitors", monitors: await listMonitors(runtime) };
}

export async function monitorPage(runtime: Runtime, name: string): Promise<MonitorPage> {
  const { windows, baselines, spec, ...view } = await monitorView(runtime, name);
  const thresholds = (spec?.monitor?.alerts ?? []).flatMap(({ metric, threshold }) =>
    metric === undefined || threshold === undefined
      ? []
      : { metric, label: "threshold" as const, value: threshold },
  );
  return {
    kind: "monitor",
    ...view,
    windows: windows.map((window) => {
      const { start, closed, events } = window;
      return { start, closed, events, metrics: measuredIn(window) };
    }),
    levels: [
      ...baselines.map(({ metric, value }) => ({ metric, label: "baseline" as const, value })),
      ...thresholds,
    ],
  };
}
