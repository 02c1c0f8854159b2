/** `evalweir cancel`: stops a run, and waits for its result. */
import type { Command } from "commander";
import { globalsOf, withEvaluations } from "../options/global.ts";
import { print, printJson } from "../output/terminal.ts";

export function addCancelCommand(program: Command): void {
  program
    .command("cancel")
    .description("stop a run; its result keeps the rows that were scored")
    .argument("<id>")
    .action((id: string, _: unknown, command: Command) =>
      withEvaluations(command, async (evaluations) => {
        await evaluations.cancel(id);
        const summary = await evaluations.summary(await evaluations.wait(id));
        if (globalsOf(command).json) return printJson(summary);
        const { status, output } = summary.run;
        print(
          `Run ${id} ${status === "cancelled" ? "is cancelled" : `had already ended as ${status}`}: ${output}`,
        );
      }),
    );
}
