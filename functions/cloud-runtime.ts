/** The runtime of a deployed function. */
import { openGcpBackend } from "../shared/backends/gcp/index.ts";
import { cloudProfile, createRuntime, type Runtime } from "../shared/scoring/runtime.ts";
import { loadSettings } from "../shared/spec/settings.ts";

let runtime: Promise<Runtime> | undefined;

/** One for all requests of an instance, so that the clients' connections are reused. */
export function cloudRuntime(): Promise<Runtime> {
  const { env } = process;
  return (runtime ??= loadSettings(env).then((settings) =>
    createRuntime(openGcpBackend(env), settings, cloudProfile(env)),
  ));
}
