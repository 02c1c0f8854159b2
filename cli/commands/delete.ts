/** `evalweir delete`: removes runs, with all that they stored. */
import type { Command } from "commander";
import { globalsOf, withEvaluations } from "../options/global.ts";
import { print, printJson } from "../output/terminal.ts";

export function addDeleteCommand(program: Command): void {
  program
    .command("delete")
    .description("remove runs, with their results, copies of their input and cached replies")
    .argument("[ids...]")
    .option("--older-than <age>", "every run that ended longer ago than this, such as 90d")
    .option("--dry-run", "only list the runs")
    .action((ids: string[], options: { olderThan?: string; dryRun?: boolean }, command: Command) =>
      withEvaluations(command, async (evaluations) => {
        const deleted = await evaluations.delete({ ids, ...options });
        if (globalsOf(command).json)
          return printJson({ [options.dryRun ? "would_delete" : "deleted"]: deleted });
        for (const id of deleted) print(`${options.dryRun ? "Would delete" : "Deleted"} run ${id}`);
        if (deleted.length === 0) print("No run to delete.");
      }),
    );
}
