/** Runs scripts/deploy.sh with stand-ins for every program that it calls. */
import { spawnSync } from "node:child_process";
import { chmodSync, mkdirSync, symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { workspace } from "../support/workspace.ts";
import { read } from "./wiring.ts";

const STAND_IN = read("test/infra/stand-in.sh");

function checkout(programs = ["npm", "node", "gcloud", "tofu"]) {
  const space = workspace();
  const { path, write, folder } = space;
  mkdirSync(path("bin"));
  // Nothing else is on the path, so no real gcloud or tofu can be reached.
  for (const tool of ["bash", "dirname", "mkdir", "rm", "sed", "grep", "tee"]) {
    symlinkSync(spawnSync("which", [tool], { encoding: "utf8" }).stdout.trim(), path(`bin/${tool}`));
  }
  for (const program of [...programs, "sleep"]) chmodSync(path(write(`bin/${program}`, STAND_IN)), 0o755);
  write("scripts/deploy.sh", read("scripts/deploy.sh"));
  for (const file of ["buckets", "labels"]) write(`project/${file}`, "");

  function deploy(args: string[], env = {}, input = "yes\n") {
    write("calls", "");
    const { status, stdout, stderr } = spawnSync(path("bin/bash"), ["scripts/deploy.sh", ...args], {
      cwd: folder,
      env: { PATH: path("bin"), CALLS: path("calls"), PROJECT: path("project"), ...env },
      input,
      encoding: "utf8",
    });
    const calls = space.read("calls").replaceAll(`${folder}/`, "");
    return { status, stderr, output: stdout + stderr, calls };
  }
  return { write, deploy };
}

test("a new project fails as Google's do, and one command still ends well", () => {
  const { status, output, calls } = checkout().deploy(["acme-evals"]);
  expect(status).toBe(0);
  const variables =
    "-var=project=acme-evals -var=artifact=.cache/deploy/acme-evals/artifact.zip -var=existing_buckets=[]";
  const apply = `tofu -chdir=infra apply -auto-approve -parallelism=64 ${variables}`;
  const first = `${apply} -target=google_cloudfunctions2_function.this["sweeper"] -target=google_firestore_field.expiry`;
  expect(calls.trim().split("\n")).toEqual([
    "gcloud auth application-default print-access-token",
    expect.stringMatching(/^npm ci /),
    "node scripts/build-artifact.ts .cache/deploy/acme-evals/artifact.zip",
    expect.stringMatching(/^gcloud services enable .* --project acme-evals$/),
    expect.stringMatching(/^gcloud storage buckets list --project acme-evals /),
    expect.stringMatching(
      /^gcloud storage buckets create gs:\/\/acme-evals-evalweir-state .*--public-access-prevention/,
    ),
    expect.stringMatching(/^gcloud storage buckets describe /),
    "tofu -chdir=infra init -input=false -reconfigure -backend-config=bucket=acme-evals-evalweir-state",
    expect.stringMatching(/^gcloud storage buckets describe /),
    `tofu -chdir=infra plan -input=false ${variables}`,
    expect.stringMatching(/^gcloud storage buckets update gs:\/\/acme-evals-evalweir-state --versioning /),
    expect.stringMatching(/^gcloud beta services identity create /),
    first,
    "sleep 60",
    first,
    apply,
    "sleep 60",
    apply,
    "tofu -chdir=infra output -raw api_url",
    "node scripts/smoke-test.ts acme-evals https://api.example",
  ]);
  expect(output.match(/^Error: .*/gm)).toEqual([
    expect.stringContaining("has not been used in project"),
    expect.stringContaining("missing permission"),
  ]);
});

test.for([
  ["service agent", /^gcloud beta .*/m, "does not exist"],
  ["first function", /^ {2}apply '-target.*/m, "Error 409"],
] as const)("the stand-in tells if the script leaves out the %s", ([, line, error]) => {
  const { deploy, write } = checkout();
  write("scripts/deploy.sh", read("scripts/deploy.sh").replace(line, ":"));
  expect(deploy(["acme-evals"]).output).toContain(error);
});

test("an update applies once", () => {
  const { deploy } = checkout();
  deploy(["acme-evals"]);
  expect(deploy(["acme-evals"]).calls.match(/ apply /g)).toHaveLength(1);
});

test("an error that usually passes ends the script if it stays", () => {
  const { status, calls } = checkout().deploy(["acme-evals"], { FAIL: "apply", ERROR: "Error 409" });
  expect(status).toBe(2);
  expect(calls.match(/ apply /g)).toHaveLength(5);
});

test.for(["no\n", ""])("the answer %j changes nothing", (answer) => {
  const { deploy } = checkout();
  for (const args of [[], ["--destroy"]]) {
    const { status, calls } = deploy(["acme-evals", ...args], {}, answer);
    expect(status).toBe(2);
    expect(calls.trim().split("\n").at(-1)).toContain(" plan ");
  }
});

test.for(["settings.ts", "terraform.tfvars"])(
  "an update that lacks the deployment's %s is refused",
  (file) => {
    const { deploy, write } = checkout();
    write(`elsewhere/${file}`, "");
    expect(deploy(["acme-evals", "--config", "elsewhere"]).status).toBe(0);
    const { stderr, calls } = deploy(["acme-evals", "--yes"]);
    expect(stderr).toContain("Name its folder with --config");
    expect(calls).not.toContain(" apply ");
    expect(deploy(["acme-evals", "--config", "elsewhere"]).status).toBe(0);
  },
);

test("the project's folder gives the variables, the region, the settings module and its packages", () => {
  const { deploy, write } = checkout(["npm", "node", "gcloud", "terraform"]);
  write("deployments/acme-evals/terraform.tfvars", '# region = "no"\nregion   = "europe-west4"\n');
  write("deployments/acme-evals/settings.ts", "");
  write("deployments/acme-evals/package-lock.json", "");
  const { calls } = deploy(["--yes", "acme-evals"], { LOCATION: "EUROPE-WEST4" }, "");
  expect(calls).toContain("npm ci --prefix deployments/acme-evals");
  expect(calls).toContain("artifact.zip deployments/acme-evals/settings.ts");
  expect(calls).toContain("--location europe-west4 ");
  expect(calls).toMatch(/^terraform .* apply .* -var-file=deployments\/acme-evals\/terraform.tfvars /m);
});

test("the buckets that a destroy left are taken back in", () => {
  const BUCKETS =
    "acme-evals-evalweir-state acme-evals-evalweir-datasets acme-evals-evalweir-results acme-evals-evalweir-models-old";
  const { calls } = checkout().deploy(["acme-evals"], { BUCKETS });
  expect(calls).not.toContain("buckets create");
  expect(calls).toContain('-var=existing_buckets=["datasets","results"]');
});

test("a deployment is never moved to another region", () => {
  const env = { BUCKETS: "acme-evals-evalweir-state", LOCATION: "EUROPE-WEST4" };
  const { stderr, calls } = checkout().deploy(["acme-evals", "--yes"], env);
  expect(stderr).toContain("is in EUROPE-WEST4 and cannot move to us-central1");
  expect(calls).not.toContain("tofu");
});

test("--destroy erases monitors' text once the functions are gone, and needs a deployment", () => {
  const { calls } = checkout().deploy(["acme-evals", "--destroy"], { BUCKETS: "acme-evals-evalweir-state" });
  expect(calls.trim().split("\n").slice(-3)).toEqual([
    expect.stringMatching(/ destroy .* -target=google_cloudfunctions2_function.this$/),
    expect.stringMatching(/^node scripts\/erase-monitors.ts acme-evals /),
    expect.stringMatching(/ destroy .*artifact.zip$/),
  ]);
  expect(checkout().deploy(["acme-evals", "--destroy"]).stderr).toContain("has no deployment");
});

test.for(["print-access-token", "build-artifact", "buckets list", "apply", "smoke-test"])(
  "a failure of %s ends it",
  (FAIL) => {
    const { status, calls } = checkout().deploy(["acme-evals"], { FAIL });
    expect(status).not.toBe(0);
    expect(calls.trim().split("\n").at(-1)).toContain(FAIL);
  },
);

test.for(
  [[], ["Acme Evals"], ["acme-evals", "--force"], ["acme-evals", "--config", "missing"]].map((args) => ({
    args,
  })),
)("$args is refused before any call", ({ args }) =>
  expect(checkout().deploy(args)).toMatchObject({ status: 2, calls: "" }),
);

test("a missing program is named", () => {
  expect(checkout(["npm", "gcloud"]).deploy(["acme-evals"]).stderr).toContain("Install OpenTofu");
});
