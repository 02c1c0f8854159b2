/** A real `evalweir serve` in a folder of its own, and the programs that are run against it. */
import { execFile, type IOType, spawn, type SpawnOptions } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { promisify } from "node:util";

const ROOT = join(import.meta.dirname, "../..");

export type Serve = Awaited<ReturnType<typeof startServe>>;

/** Only the process, for whoever keeps a home across several. `kill` is as `kill -9`. */
export async function spawnServe(
  args: string[],
  { build = ROOT, log = "ignore", ...options }: SpawnOptions & { build?: string; log?: IOType } = {},
) {
  const command = [join(build, "dist/cli.js"), "serve", "--port", "0", "--json", ...args];
  const child = spawn(process.execPath, command, { ...options, stdio: ["ignore", "pipe", log] });
  const closed = once(child, "close");
  const [line] = await Promise.race([once(child.stdout!, "data"), closed]);
  async function kill() {
    child.kill("SIGKILL");
    await closed;
  }
  return { url: JSON.parse(String(line)).url as string, pid: child.pid!, kill, [Symbol.asyncDispose]: kill };
}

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
  const server = await spawnServe([], { cwd: folder, env: { ...env, ...models }, build, log: "inherit" });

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
    url: server.url,
    home,
    pid: server.pid,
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
      await server.kill();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
