/** Builds the released commit into `.cache/`, from git and with its own `npm ci`. */
import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/** Version 0.1.0, which wrote format 1. */
const COMMIT = "4ad7588f4809ce96d2adfbef236129ebcc542fb2";
const ROOT = join(import.meta.dirname, "../..");
export const RELEASE = join(ROOT, ".cache/release-0.1.0");

export function setup() {
  const stamp = join(RELEASE, `built-from-${COMMIT}`);
  if (existsSync(stamp)) return;
  const archive = spawnSync("git", ["archive", COMMIT], { cwd: ROOT, maxBuffer: Infinity });
  if (archive.status !== 0) {
    throw new Error(
      `These tests build the released commit ${COMMIT}, and git cannot read it here. ` +
        `Use a clone with its whole history; in a shallow one, run \`git fetch --unshallow\`.\n` +
        String(archive.error ?? archive.stderr),
    );
  }
  rmSync(RELEASE, { recursive: true, force: true });
  mkdirSync(RELEASE, { recursive: true });
  execFileSync("tar", ["-x", "-f", "-"], { cwd: RELEASE, input: archive.stdout });
  execFileSync("npm", ["ci", "--no-audit", "--no-fund", "--loglevel=error"], {
    cwd: RELEASE,
    stdio: "inherit",
  });
  writeFileSync(stamp, "");
}
