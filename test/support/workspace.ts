import { spawn } from "node:child_process";
import { once } from "node:events";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished, vi } from "vitest";
import { inheritedEnv } from "./environment.ts";

const ROOT = join(import.meta.dirname, "../..");

export const jsonl = (rows: unknown[]) => rows.map((row) => `${JSON.stringify(row)}\n`).join("");

/** Registers what is to be done at the end, last first. */
export type CleanUp = (action: () => void | Promise<void>) => void;

/** A user's folder, in which the real command line runs. By default it lasts for one test. */
export function workspace(env: Record<string, string> = {}, cleanUp: CleanUp = onTestFinished) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "evalweir-")));
  cleanUp(() => rmSync(folder, { recursive: true, force: true, maxRetries: 3 }));
  const path = (name: string) => join(folder, name);
  const read = (name: string) => readFileSync(path(name), "utf8");

  function write(name: string, content: string | Uint8Array) {
    mkdirSync(dirname(path(name)), { recursive: true });
    writeFileSync(path(name), content);
    return name;
  }

  function start(
    args: string[],
    options: { env?: Record<string, string>; input?: string | Uint8Array; build?: string } = {},
  ) {
    const child = spawn(process.execPath, [join(options.build ?? ROOT, "dist/cli.js"), ...args], {
      cwd: folder,
      env: { ...inheritedEnv(), ...env, ...options.env },
    });
    const output = { stdout: "", stderr: "" };
    child.stdout.setEncoding("utf8").on("data", (text) => (output.stdout += text));
    child.stderr.setEncoding("utf8").on("data", (text) => (output.stderr += text));
    child.stdin.end(options.input);
    const ended = once(child, "close").then(([status]) => ({ status: status as number | null, ...output }));
    cleanUp(async () => {
      child.kill("SIGKILL");
      await ended;
    });
    return { child, output, ended };
  }

  const cli = (...args: Parameters<typeof start>) => start(...args).ended;

  /** Runs a dataset, and reads its `result.json`. */
  async function evaluate(args: string[], options?: Parameters<typeof start>[1]) {
    const ended = await cli(["run", ...args, "--json"], options);
    const summary = JSON.parse(ended.stdout);
    if (!summary.run) throw new Error(ended.stderr);
    const text = readFileSync(join(summary.run.output, "result.json"), "utf8");
    return { ...ended, summary, text, result: JSON.parse(text) };
  }

  async function serve(args: string[] = [], options?: Parameters<typeof start>[1]) {
    const server = start(["serve", "--port", "0", ...args], options);
    const url = await eventually(() => /^http\S+/.exec(server.output.stdout)?.[0]);
    return { ...server, url };
  }

  /** Waits for a JSON file to appear, and to satisfy `ready`. */
  const awaitJson = (name: string, ready = (_: any) => true) =>
    eventually(() => {
      const value = existsSync(path(name)) && JSON.parse(read(name));
      return value && ready(value) && value;
    });

  return { folder, path, read, write, start, cli, evaluate, serve, awaitJson };
}

export function eventually<T>(look: () => T | Promise<T>) {
  return vi.waitUntil(look, { timeout: 50_000, interval: 25 });
}

/** The names of the files below a folder that hold this text. A server may be removing some meanwhile. */
export function filesWith(text: string, folder: string): string[] {
  try {
    return readdirSync(folder, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile() && readFileSync(join(entry.parentPath, entry.name)).includes(text))
      .map(({ name }) => name);
  } catch (error: any) {
    if (error.code !== "ENOENT") throw error;
    return filesWith(text, folder);
  }
}
