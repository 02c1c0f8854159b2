import { resolve } from "node:path";
import type { Command } from "commander";
import { localEnv, LocalService } from "../shared/backends/local/service.ts";
import { Refusal } from "../shared/errors.ts";
import type { Log } from "../shared/ports.ts";
import { loadSettings, type Settings } from "../shared/spec/settings.ts";
import type { Deployment } from "./deployment.ts";

export interface GlobalOptions {
  home: string;
  project?: string;
  settings?: string;
  json?: boolean;
}

/** What a command works on. */
export type Service = LocalService | Deployment;

export function globalsOf(command: Command): GlobalOptions {
  return command.optsWithGlobals<GlobalOptions>();
}

export function settingsFor(command: Command): Promise<Settings> {
  const { home, settings } = globalsOf(command);
  return loadSettings(
    localEnv({ ...process.env, EVALWEIR_HOME: home, EVALWEIR_SETTINGS: settings && resolve(settings) }),
  );
}

/** The deployment if a project is named, else this machine. */
export function withService<T>(command: Command, use: (service: Service) => Promise<T>): Promise<T> {
  return globalsOf(command).project ? withDeployment(command, use) : withLocalService(command, use);
}

export function isDeployment(service: Service): service is Deployment {
  return "project" in service;
}

export async function withLocalService<T>(
  command: Command,
  use: (service: LocalService) => Promise<T>,
  log?: Log,
): Promise<T> {
  if (globalsOf(command).project && command.getOptionValueSourceWithGlobals("project") === "cli") {
    throw new Refusal(
      "usage",
      "this runs on your own machine, so leave out --project; a deployment reads gs:// datasets",
    );
  }
  const service = new LocalService(await settingsFor(command), log);
  try {
    return await use(service);
  } finally {
    await service.close();
  }
}

export async function withDeployment<T>(
  command: Command,
  use: (deployment: Deployment) => Promise<T>,
): Promise<T> {
  const { project } = globalsOf(command);
  if (!project) {
    throw new Refusal(
      "usage",
      "a gs:// dataset runs on a deployment; name its project with --project or EVALWEIR_PROJECT",
    );
  }
  const { useDeployment } = await import("./deployment.ts");
  return useDeployment(project, await settingsFor(command), use);
}
