/** The global options, and the settings and `Evaluations` that they select. */
import { resolve } from "node:path";
import type { Command } from "commander";
import type { Log } from "../../shared/ports/backend.ts";
import { Evaluations, useLocal } from "../../shared/service/evaluations.ts";
import { localEnv } from "../../shared/service/local-host.ts";
import { loadSettings, type Settings } from "../../shared/spec/settings.ts";
import { Refusal } from "../../shared/util/errors.ts";
import { writeVertexOutput } from "../../shared/vertex/output-files.ts";

export interface GlobalOptions {
  home: string;
  project?: string;
  settings?: string;
  json?: boolean;
}

export function globalsOf(command: Command): GlobalOptions {
  return command.optsWithGlobals<GlobalOptions>();
}

export function settingsFor(command: Command): Promise<Settings> {
  const { home, settings } = globalsOf(command);
  return loadSettings(
    localEnv({ ...process.env, EVALWEIR_HOME: home, EVALWEIR_SETTINGS: settings && resolve(settings) }),
  );
}

/** Uses the deployment if a project is named, and otherwise this machine. */
export function withEvaluations<T>(
  command: Command,
  use: (evaluations: Evaluations) => Promise<T>,
): Promise<T> {
  return globalsOf(command).project ? withDeployment(command, use) : withLocal(command, use);
}

export async function withLocal<T>(
  command: Command,
  use: (evaluations: Evaluations) => Promise<T>,
  log?: Log,
): Promise<T> {
  if (globalsOf(command).project && command.getOptionValueSourceWithGlobals("project") === "cli") {
    throw new Refusal(
      "usage",
      "this runs on your own machine, so leave out --project; a deployment reads gs:// datasets",
    );
  }
  return useLocal(await settingsFor(command), use, { log, writeExtraFiles: writeVertexOutput });
}

export async function withDeployment<T>(
  command: Command,
  use: (deployment: Evaluations) => Promise<T>,
): Promise<T> {
  const { project } = globalsOf(command);
  if (!project) {
    throw new Refusal(
      "usage",
      "a gs:// dataset runs on a deployment; name its project with --project or EVALWEIR_PROJECT",
    );
  }
  const { useDeployment } = await import("../../shared/service/deployment.ts");
  return useDeployment(project, await settingsFor(command), use);
}
