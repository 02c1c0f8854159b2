import { execFileSync } from "node:child_process";
import { join } from "node:path";

/**
 * Tests that start a process run the built code, as users do. It also starts three times as fast.
 * `.ci/run` sets SKIP_BUILD, since a build empties `dist/` under the checks that run beside it.
 */
export function setup() {
  if (process.env.SKIP_BUILD) return;
  execFileSync("npm", ["run", "--silent", "build"], {
    cwd: join(import.meta.dirname, ".."),
    stdio: "inherit",
  });
}
