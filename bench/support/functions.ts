/** The built functions on the emulators, for benchmarks. Reads CPU time from /proc, so it needs Linux. */
import { createReadStream } from "node:fs";
import { basename } from "node:path";
import { pipeline } from "node:stream/promises";
import { type Deployment, startDeployment } from "../../test/cloud/deployment.ts";
import { cpuSecondsOf } from "./measure.ts";

let uploads = 0;

Object.assign(process.env, { METADATA_SERVER_DETECTION: "none", NO_GCE_CHECK: "true" });

export function deploy(scorers: number, env: Record<string, string> = {}) {
  return startDeployment({ scorers, env, pump: 8 });
}

/** From the end of the upload to the notification. `cpuSeconds` is the functions' own, without the emulators'. */
export async function timeUpload(cloud: Deployment, file: string, spec: object) {
  const folder = `upload-${uploads++}`;
  const name = `${folder}/${basename(file)}`;
  await cloud.upload(`${folder}/evalweir.json`, JSON.stringify(spec));
  await pipeline(
    createReadStream(file),
    cloud.buckets.datasets.file(name).createWriteStream({ resumable: false }),
  );
  const [started, cpuBefore] = [performance.now(), cpuSecondsIn(cloud)];
  const { summary } = (await cloud.endOf(name, 900_000)).data;
  return {
    summary,
    seconds: (performance.now() - started) / 1000,
    cpuSeconds: cpuSecondsIn(cloud) - cpuBefore,
  };
}

function cpuSecondsIn({ instances }: Deployment) {
  return instances.reduce((sum, { pid }) => sum + cpuSecondsOf(pid!), 0);
}
