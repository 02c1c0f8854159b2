import { openGcpBackend } from "../shared/backends/gcp/index.ts";
import { countSetting } from "../shared/count-setting.ts";
import type { Pipeline } from "../shared/pipeline/pipeline.ts";
import { loadSettings } from "../shared/spec/settings.ts";

const DEFAULT_WINDOW = 32;
let pipeline: Promise<Pipeline> | undefined;

/** One for all requests of an instance, so that the clients' connections are reused. */
export function cloudPipeline(): Promise<Pipeline> {
  const { env } = process;
  return (pipeline ??= loadSettings(env).then((settings) => ({
    ...openGcpBackend(env),
    settings,
    storesScores: true,
    window: countSetting(env, "EVALWEIR_WINDOW") ?? DEFAULT_WINDOW,
  })));
}
