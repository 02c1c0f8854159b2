/** Holds infra/ to the code's constants. scripts/check-infra.sh shows that Terraform creates what the wiring says. */
import { globSync } from "node:fs";
import { expect, test } from "vitest";
import { FUNCTIONS } from "../../functions/index.ts";
import { openGcpBackend } from "../../shared/backends/gcp/index.ts";
import { MODEL_COLLECTIONS } from "../../shared/models/store.ts";
import {
  EXPIRING_MONITOR_COLLECTIONS,
  MONITOR_COLLECTIONS,
  MONITOR_INDEXES,
} from "../../shared/monitors/collections.ts";
import { DELIVERY_DEADLINE } from "../../shared/runs/delivery.ts";
import { BATCHES, SCORES, WORK_RETENTION } from "../../shared/runs/scorer/commit-batch.ts";
import { DELETED_RUNS } from "../../shared/runs/delete/tombstones.ts";
import { type RunFilter, RUNS } from "../../shared/runs/store.ts";
import { TOPICS } from "../../shared/scoring/topics.ts";
import { APIS, QUOTAS } from "../../shared/service/check/needs.ts";
import { deploymentEnv } from "../../shared/service/deployment.ts";
import { DAY, SECOND } from "../../shared/util/clock.ts";
import { VARIABLE_NAMES } from "../../shared/util/variables.ts";
import { CONTEXTS } from "../../shared/vertex/experiments.ts";
import { read, ROOT, wiring } from "./wiring.ts";

const textOf = (pattern: string) => globSync(pattern, { cwd: ROOT }).map(read).join("\n");
const captures = (text: string, pattern: RegExp) => [...text.matchAll(pattern)].map((match) => match[1]!);
const terraform = textOf("infra/*.tf");

test("the topics are the code's", () => {
  expect(new Set(Object.keys(wiring.topics))).toEqual(new Set(Object.values(TOPICS)));
});

test("the entry points are the code's, and each is pushed the topics that it handles", async () => {
  const entryPoints = Object.values(wiring.functions).map(({ entry_point }) => entry_point);
  expect(new Set(entryPoints)).toEqual(new Set(Object.keys(FUNCTIONS)));
  for (const [name, load] of Object.entries(FUNCTIONS)) {
    const { handlers = {} } = (await load()) as { handlers?: object };
    const pushed = Object.entries(wiring.topics)
      .filter(([, { handled_by }]) => handled_by && wiring.functions[handled_by]!.entry_point === name)
      .map(([topic]) => topic);
    expect(new Set(pushed), name).toEqual(new Set(Object.keys(handlers)));
  }
});

// grants.test.ts shows that the handlers write to no other collection.
test("the collections and their TTL policies are the code's", () => {
  const expiring = [BATCHES, SCORES, ...Object.values(MODEL_COLLECTIONS), ...EXPIRING_MONITOR_COLLECTIONS];
  const lasting = [RUNS, DELETED_RUNS, ...Object.values(MONITOR_COLLECTIONS), CONTEXTS];
  const created = Object.keys(wiring.collections);
  expect(new Set(created)).toEqual(new Set([...expiring, ...lasting]));
  expect(new Set(created.filter((name) => wiring.collections[name]!.expires))).toEqual(new Set(expiring));
});

test("the indexes are the code's", () => {
  const everyFilter: Required<RunFilter> = { active: true, experiment: "", key: "" };
  const needed = [
    ...Object.keys(everyFilter).map((where) => ({
      collection: RUNS,
      where,
      orderBy: "started",
      descending: true,
    })),
    ...MONITOR_INDEXES,
  ];
  const created = wiring.indexes.map(({ order_by, ...index }) => ({ ...index, orderBy: order_by }));
  expect(new Set(created)).toEqual(new Set(needed));
});

test("the code reads every variable that Terraform sets, and needs no other", () => {
  const set = captures(read("infra/functions.tf"), /^ +((?:EVALWEIR|GOOGLE)_\w+) += /gm);
  const [reserved] = captures(terraform, /own_variables = \[(.*?)\]/gs);
  expect(new Set(set)).toEqual(new Set(captures(reserved!, /"(\w+)"/g)));
  const defaults = captures(read("infra/functions.tf"), /"(EVALWEIR_\w+)"/g);
  for (const name of [...set, ...defaults]) expect(VARIABLE_NAMES).toContain(name);
  expect(openGcpBackend(Object.fromEntries(set.map((name) => [name, name]))).buckets.work).toBe(
    "EVALWEIR_WORK_BUCKET",
  );
});

test("the command line derives the names that Terraform is tested to give", () => {
  const tested = read("infra/tests/deployment.tftest.hcl");
  for (const [name, value] of Object.entries(deploymentEnv("acme-evals", {}))) {
    expect(tested).toMatch(new RegExp(`${name} += "${value}"`));
  }
});

test("times agree", () => {
  expect(wiring.work_days * DAY).toBe(WORK_RETENTION);
  expect(Number(captures(terraform, /delivery_seconds = (\d+)/g)) * SECOND).toBeGreaterThan(
    DELIVERY_DEADLINE,
  );
});

test("the package, the functions and Cloud Build have one version of Node", () => {
  const major = /\d+/.exec(JSON.parse(read("package.json")).engines.node)![0];
  const named = captures(terraform + read("cloudbuild.yaml"), /(?:node:|nodejs=?)(\d+)/g);
  expect(named).toEqual([major, major, major]);
});

test.for([false, true])(
  "the default sizes fit the quota that the docs state (neural scorer: %s)",
  (neural) => {
    const [, cpus, gibibytes] = /quota of (\d+) CPUs and (\d+) GiB/.exec(read("docs/deployment.md"))!;
    const sizes = Object.entries(wiring.functions)
      .filter(([name]) => neural || name !== "neural-scorer")
      .map(([, { size, with_neural }]) => ({ ...size, ...(neural && with_neural) }));
    const total = {
      cpus: sizes.reduce((sum, { cpu, instances }) => sum + cpu * instances, 0),
      gibibytes: sizes.reduce(
        (sum, { memory, instances }) => sum + Number(memory.replace("Gi", "")) * instances,
        0,
      ),
    };
    expect(total.cpus).toBeLessThanOrEqual(Number(cpus));
    expect(total.gibibytes).toBeLessThanOrEqual(Number(gibibytes));
  },
);

test("`evalweir check` asks for the APIs that a deployment enables, and the quota that the docs state", () => {
  const [inTerraform] = captures(read("infra/main.tf"), /for_each = toset\(\[(.*?)\]/gs);
  const [inScript] = captures(read("scripts/deploy.sh"), /services enable \{(.*?)\}/g);
  const enabled = captures(`${inTerraform} ${inScript}`, /(\w+)/g).map((name) => `${name}.googleapis.com`);
  expect(new Set(APIS)).toEqual(new Set(enabled));
  const stated = QUOTAS.map(({ needed, unit }) => `${needed} ${unit}`).join(" and ");
  expect(read("docs/deployment.md")).toContain(`quota of ${stated}`);
});
