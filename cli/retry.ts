import type { Command } from "commander";
import { newestAttempt, retryRun } from "../shared/pipeline/retry.ts";
import { attend, type OutputOptions } from "./attend.ts";
import { isDeployment, withService } from "./context.ts";
import { localPath } from "./local-path.ts";
import { checkOut } from "./out-folder.ts";
import { collect, revise } from "./spec-options.ts";

export function addRetryCommand(program: Command): void {
  program
    .command("retry")
    .description("try a run's failed rows again; the calls that succeeded are not paid twice")
    .argument("<id>")
    .option("--set <key=value>", "change one key of the spec, such as budget_usd=50", collect)
    .option("--out <dir>", "copy the result to this folder", localPath)
    .action((id: string, _: unknown, command: Command) =>
      withService(command, async (service) => {
        const options = command.optsWithGlobals<OutputOptions & { set?: string[] }>();
        checkOut(options.out);
        const spec = await revise((await newestAttempt(service.pipeline.store, id)).spec, options);
        const attempt = await retryRun(service.pipeline, id, { spec, attended: !isDeployment(service) });
        await attend(service, attempt.id, options);
      }),
    );
}
