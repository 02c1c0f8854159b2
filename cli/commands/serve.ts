/** `evalweir serve`: runs the inbox, the monitors, the API and the pages until it is interrupted. */
import { once } from "node:events";
import { type Command, InvalidArgumentError } from "commander";
import type { Log } from "../../shared/ports/backend.ts";
import { globalsOf, withLocal } from "../options/global.ts";
import { print, printMessage } from "../output/terminal.ts";

export function addServeCommand(program: Command): void {
  program
    .command("serve")
    .description("watch the inbox, and serve the API and the pages on 127.0.0.1")
    .option("--port <n>", "0 picks a free one", port, 8080)
    .action((options: { port: number }, command: Command) =>
      withLocal(
        command,
        async (evaluations) => {
          const { startServer } = await import("../../shared/http/local-server.ts");
          const server = await startServer(evaluations.host!, options.port);
          const inbox = evaluations.runtime.bucket(evaluations.runtime.buckets.datasets).uri("");
          printMessage(`Drop datasets into ${inbox}`);
          print(globalsOf(command).json ? JSON.stringify({ url: server.url, inbox }) : server.url);
          await Promise.race([once(process, "SIGINT"), once(process, "SIGTERM")]);
          await server.close();
        },
        log,
      ),
    );
}

const log: Log = (severity, message, fields = {}) => {
  if (severity === "INFO" && "batch" in fields) return;
  const details = Object.entries(fields).map(([key, value]) => `${key}=${JSON.stringify(value)}`);
  printMessage([new Date().toISOString(), severity, message, ...details].join(" "));
};

function port(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) > 65_535) throw new InvalidArgumentError("Expected 0 to 65535.");
  return Number(text);
}
