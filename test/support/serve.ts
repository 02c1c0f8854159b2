/** A real `evalweir serve` in a folder of its own, and the programs that are run against it. */
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { promisify } from "node:util";

const ROOT = join(import.meta.dirname, "../..");

export type Serve = Awaited<ReturnType<typeof startServe>>;

/** `models` is the environment that leads to a model server. `build` is a checkout that has been built. */
export async function startServe(models: Record<string, string> = {}, build = ROOT) {
  const bin = join(build, "dist/cli.js");
  const folder = mkdtempSync(join(tmpdir(), "evalweir-serve-"));
  const home = join(folder, ".evalweir");
  // Nothing of the developer's is inherited, so that no client finds credentials or a proxy.
  const env = {
    PATH: process.env.PATH,
    HOME: folder,
    METADATA_SERVER_DETECTION: "none",
    NO_GCE_CHECK: "true",
  };
  const server = spawn(process.execPath, [bin, "serve", "--port", "0", "--json"], {
    cwd: folder,
    env: { ...env, ...models },
    stdio: ["ignore", "pipe", "inherit"],
  });
  const closed = once(server, "close");
  const [line] = await Promise.race([once(server.stdout, "data"), closed]);
  const url: string = JSON.parse(String(line)).url;

  const ended = new AbortController();

  /** Runs a program, and parses what it prints. */
  async function json(file: string, args: string[], more: Record<string, string> = {}) {
    const options = {
      cwd: folder,
      env: { ...env, ...more },
      maxBuffer: 1 << 28,
      timeout: 600_000,
      signal: ended.signal,
    };
    return JSON.parse((await promisify(execFile)(file, args, options)).stdout);
  }
  const cli = (...args: string[]) => json(process.execPath, [bin, ...args, "--json"], models);

  /** Writes what `gs://BUCKET/PATH` means here. */
  function write(name: string, lines: unknown[]) {
    const path = join(home, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, lines.map((value) => `${JSON.stringify(value)}\n`).join(""));
    return path;
  }

  return {
    url,
    home,
    pid: server.pid!,
    cli,
    write,
    json,
    /** The result of `evalweir run`, in a home that shares no cache with the server. */
    async run(dataset: string, spec: object) {
      const summary = await cli(
        "run",
        dataset,
        "--spec",
        write("spec.json", [spec]),
        "--home",
        join(folder, "other"),
      );
      return JSON.parse(readFileSync(join(summary.run.output, "result.json"), "utf8"));
    },
    async [Symbol.asyncDispose]() {
      ended.abort();
      server.kill("SIGKILL");
      await closed;
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
