/** Python environments for the reference checks and the benchmarks' peers, kept in `.cache/`. */
import { execFileSync } from "node:child_process";
import { hash } from "node:crypto";
import {
  existsSync,
  mkdirSync,
  mkdtempDisposableSync,
  readFileSync,
  renameSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";

const CACHE = join(import.meta.dirname, "../../.cache/python");
/** uv installs a hundred packages in seconds, where pip takes minutes. */
const UV_VERSION = "0.14.0";

// uv compiles nothing. With this variable set, every start of a Python peer would compile all that it imports again.
delete process.env.PYTHONDONTWRITEBYTECODE;

/** Runs a program with its output on standard error. */
export function install(program: string, ...args: string[]) {
  execFileSync(program, args, { stdio: ["ignore", 2, 2] });
}

/** The path of an interpreter that has these requirements. They are installed on first use, without the packages in an `excludes.txt` beside them. */
export function pythonWith(requirements: string) {
  const folder = join(CACHE, hash("sha256", readFileSync(requirements)).slice(0, 12));
  const done = join(folder, "installed");
  const excludes = join(dirname(requirements), "excludes.txt");
  if (!existsSync(done)) {
    makeEnvironment(folder, requirements, ...(existsSync(excludes) ? ["--excludes", excludes] : []));
    writeFileSync(done, "");
  }
  return join(folder, "bin/python");
}

/** Makes a virtual environment in `folder`. `options` go to the installer. The check `neural` calls it too. */
export function makeEnvironment(folder: string, requirements: string, ...options: string[]) {
  install(uv(), "venv", "--quiet", "--clear", "--python", "python3", folder);
  install(uv(), "pip", "install", "--quiet", "--python", folder, "--requirement", requirements, ...options);
}

/** Checks that start side by side may each install it, so only the finished program is moved into place. */
function uv() {
  const program = join(CACHE, `uv-${UV_VERSION}/bin/uv`);
  if (existsSync(program)) return program;
  mkdirSync(dirname(program), { recursive: true });
  using draft = mkdtempDisposableSync(join(CACHE, "draft-"));
  install("python3", "-m", "venv", draft.path);
  install(
    join(draft.path, "bin/pip"),
    "install",
    "--quiet",
    "--disable-pip-version-check",
    `uv==${UV_VERSION}`,
  );
  renameSync(join(draft.path, "bin/uv"), program);
  return program;
}
