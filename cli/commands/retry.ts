/** `evalweir retry`: starts another attempt at a run's failed rows. */
import type { Command } from "commander";
import { withEvaluations } from "../options/global.ts";
import { collect, revise } from "../options/spec.ts";
import { followRun, type OutputOptions } from "../output/follow-run.ts";
import { checkOut, localPath } from "../output/out-folder.ts";

export function addRetryCommand(program: Command): void {
  program
    .command("retry")
    .description("try a run's failed rows again; the calls that succeeded are not paid twice")
    .argument("<id>")
    .option("--set <key=value>", "change one key of the spec, such as budget_usd=50", collect)
    .option("--out <dir>", "copy the result to this folder", localPath)
    .action((id: string, _: unknown, command: Command) =>
      withEvaluations(command, async (evaluations) => {
        const options = command.optsWithGlobals<OutputOptions & { set?: string[] }>();
        await checkOut(options.out);
        const attempt = await evaluations.retry(id, (spec) => revise(spec, options));
        await followRun(evaluations, attempt.id, options);
      }),
    );
}
