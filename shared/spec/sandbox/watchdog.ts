/** A thread that kills its sandbox if that is blocked for too long, grows too large, or has lost its parent. */
import { writeSync } from "node:fs";
import { workerData } from "node:worker_threads";
import { PULSE, type SandboxSetup, type KillCause, KILL_CAUSE_FD } from "./protocol.ts";

export interface WatchdogSetup extends SandboxSetup {
  pulse: Int32Array;
  parent: number;
}

const TICK_MS = 50;
const { pulse, parent, rowSeconds, megabytes } = workerData as WatchdogSetup;

function kill(cause: KillCause): void {
  try {
    writeSync(KILL_CAUSE_FD, JSON.stringify(cause));
  } finally {
    process.kill(process.pid, "SIGKILL");
  }
}

// Ticks are counted instead of time, so that a suspended process is not taken for a blocked one.
let [lastBeats, silentTicks] = [0, 0];
setInterval(() => {
  const beats = Atomics.load(pulse, PULSE.beats);
  [lastBeats, silentTicks] = [beats, beats === lastBeats ? silentTicks + 1 : 0];
  if (process.ppid !== parent) kill({ reason: "its parent has exited", culprit: 0 });
  const resting = Atomics.load(pulse, PULSE.restingMegabytes);
  // The module may take any time and memory to load.
  if (resting === 0) return;
  if (silentTicks * TICK_MS > rowSeconds * 1000)
    kill({ reason: `scoring it took over ${rowSeconds} s`, culprit: Atomics.load(pulse, PULSE.call) });
  if (process.memoryUsage.rss() / 2 ** 20 - resting > megabytes)
    kill({ reason: `scoring it took over ${megabytes} MB (EVALWEIR_METRIC_MEGABYTES)`, culprit: 0 });
}, TICK_MS);
