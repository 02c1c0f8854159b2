/** `evalweir check`: tells whether a spec's models answer here, and whether a project is ready for a deployment. */
import type { Command } from "commander";
import type { Runtime } from "../../shared/scoring/runtime.ts";
import type { Finding } from "../../shared/service/check/finding.ts";
import { useLocal } from "../../shared/service/evaluations.ts";
import { localDataset } from "../../shared/service/local-files.ts";
import { inferenceTargets } from "../../shared/spec/inference.ts";
import { Refusal } from "../../shared/util/errors.ts";
import { type GlobalOptions, settingsFor } from "../options/global.ts";
import { collect, joinLists, specFor, type SpecOptions } from "../options/spec.ts";
import { EXIT } from "../output/exit-status.ts";
import { print, printJson } from "../output/terminal.ts";

interface CheckOptions extends SpecOptions, GlobalOptions {
  region?: string;
}

const SPEC_FILE = /(\.ya?ml|evalweir\.json)$/i;

export function addCheckCommand(program: Command): void {
  program
    .command("check")
    .description("make one small call to each model of a spec; with --project, check what a deployment needs")
    .argument("[file]", "a spec, or a dataset that has one; default: the nearest evalweir.yaml")
    .option("--metrics <a,b>", "the metrics, in place of the spec's", joinLists)
    .option("--spec <file>", "the spec, under any name")
    .option("--set <key=value>", "change one key of the spec, such as judge.model=openai:NAME", collect)
    .option("--region <name>", "the deployment's region, for its quota (default: us-central1)")
    .action(async (file: string | undefined, _: unknown, command: Command) => {
      const options = command.optsWithGlobals<CheckOptions>();
      const { project, region = "us-central1" } = options;
      if (options.region && !project) throw new Refusal("usage", "--region goes with --project");
      const settings = await settingsFor(command);
      const findings: Finding[] = [];
      const namesSpec = Boolean(file ?? options.spec ?? options.metrics ?? options.set);
      // EVALWEIR_PROJECT stays set for those who only use a deployment, and they need no role to deploy.
      if (project && (!namesSpec || command.getOptionValueSourceWithGlobals("project") === "cli")) {
        const { checkProject } = await import("../../shared/service/check/project.ts");
        findings.push(...(await checkProject(project, region, settings.env)));
      }
      if (!project || namesSpec)
        findings.push(...(await useLocal(settings, ({ runtime }) => checkSpec(runtime, file, options))));
      report(findings, options);
    });
}

async function checkSpec(
  runtime: Runtime,
  file: string | undefined,
  options: SpecOptions,
): Promise<Finding[]> {
  const isSpec = file !== undefined && SPEC_FILE.test(file);
  if (isSpec && options.spec) throw new Refusal("usage", `name one spec: ${file} or ${options.spec}`);
  // A misspelt dataset would get another spec.
  if (file !== undefined && !isSpec) await localDataset(runtime, file);
  const spec = await specFor(runtime, file ?? ".", isSpec ? { ...options, spec: file } : options);
  // With nothing else to check, any judged metric will try the default judge.
  const isBare =
    !spec.matrix && !(file ?? options.spec) && !spec.metrics?.length && inferenceTargets(spec).length === 0;
  const checked = isBare ? { judge: spec.judge, metrics: [{ metric: "fluency" }] } : spec;
  const { checkModels } = await import("../../shared/service/check/models.ts");
  const findings = await checkModels(runtime, checked);
  if (findings.length > 0) return findings;
  return [{ subject: "spec", status: "passed", message: "It is valid, and uses no model." }];
}

function report(findings: Finding[], { json }: GlobalOptions): void {
  const has = (status: Finding["status"]): boolean => findings.some((finding) => finding.status === status);
  process.exitCode = has("failed") ? EXIT.nothingEvaluated : has("unknown") ? EXIT.incomplete : EXIT.done;
  if (json) return printJson({ passed: process.exitCode === EXIT.done, checks: findings });
  for (const { subject, status, code, message, used_by } of findings) {
    const users = used_by ? `, for ${used_by.join(", ")}` : "";
    print(`${status.padEnd(9)}${subject}${users}\n${" ".repeat(9)}${code ? `${code}: ` : ""}${message}`);
  }
}
