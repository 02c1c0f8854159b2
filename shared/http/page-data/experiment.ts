/** The data of an experiment's page: how each run was set up, and which runs compare. */
import { headOf, scoreAlike, shareCases } from "../../results/compare/comparable.ts";
import type { StoredResult } from "../../results/rows.ts";
import { folderOfRun, type Run } from "../../runs/run.ts";
import type { Runtime } from "../../scoring/runtime.ts";
import type { Evaluations } from "../../service/evaluations.ts";
import { Refusal } from "../../util/errors.ts";
import { isObject } from "../../util/json.ts";
import { remembered } from "../../util/process-state.ts";
import type { ExperimentPage } from "../../web/page.ts";
import { type ListedRun, listedRuns, type ListQuery } from "./run-lists.ts";

/** Keys of a spec that name a run or limit its spending, or that the page shows in another way. */
const NOT_SETUP = new Set("experiment run metrics judge gate outputs budget_usd max_calls rpm".split(" "));
const MAX_REMEMBERED_PAIRS = 10_000;

export async function experimentPage(
  evaluations: Evaluations,
  name: string,
  query: ListQuery,
): Promise<ExperimentPage> {
  const { runs, older } = await listedRuns(evaluations, { experiment: name }, query);
  if (name === "" || (runs.length === 0 && !query.search))
    throw new Refusal("not_found", `there is no run in an experiment ${JSON.stringify(name)}`);
  const groups = await groupsOf(evaluations.runtime, runs);
  return {
    kind: "experiment",
    name,
    runs: runs.map((listed) => ({
      ...listed.line,
      setup: setupOf(listed),
      group: groups.findIndex((group) => group.includes(listed)),
      gatePassed: listed.summary.gate?.passed,
    })),
    older,
    search: query.search,
  };
}

function setupOf({ run, summary, line }: ListedRun): Record<string, string> {
  const judges = new Set(
    line.metrics.flatMap(({ signature }) => /\|judge:([^|]+)/.exec(signature)?.[1] ?? []),
  );
  const versioned = [...judges].map((judge) => {
    const versions = summary.run.usage.model_versions?.[judge]?.filter((version) => !judge.endsWith(version));
    return versions?.length ? `${judge} (${versions.join(", ")})` : judge;
  });
  const { parameters } = summary.metadata as { parameters?: object };
  const entries: [string, unknown][] = [
    [
      "dataset",
      run.dataset.length > 1 ? `${run.dataset[0]} and ${run.dataset.length - 1} more` : run.dataset[0],
    ],
    ["judge", versioned.join(", ") || undefined],
    ...Object.entries(run.spec).filter(([key]) => !NOT_SETUP.has(key)),
    ...Object.entries(parameters ?? {}),
  ];
  return Object.fromEntries(
    entries
      .flatMap(([key, value]): [string, unknown][] =>
        isObject(value)
          ? Object.entries(value).map(([inner, each]) => [`${key}.${inner}`, each])
          : [[key, value]],
      )
      .filter(([, value]) => value !== undefined)
      .map(([key, value]) => [key, typeof value === "string" ? value : JSON.stringify(value)]),
  );
}

/** By two run ids, whether the runs share their cases. A finished run's rows never change. */
const knownPairs = (): Map<string, boolean> => new Map();

/** Groups the finished runs that have scores. Those in a group are of the same cases, and scored alike. */
async function groupsOf(runtime: Runtime, runs: ListedRun[]): Promise<ListedRun[][]> {
  const known = runtime.state.get(knownPairs);
  if (known.size > MAX_REMEMBERED_PAIRS) known.clear();
  const heads = new Map<Run, Promise<StoredResult | undefined>>();
  const head = (run: Run): Promise<StoredResult | undefined> =>
    remembered(heads, run, async () => {
      const result = await folderOfRun(runtime, run).open();
      return result && headOf(result);
    });
  const haveSameCases = async (a: Run, b: Run): Promise<boolean> => {
    // Runs that the SDK logged have no sources, and so count as one dataset.
    if (JSON.stringify(a.sources) === JSON.stringify(b.sources)) return true;
    const key = `${a.id} ${b.id}`;
    if (!known.has(key)) {
      const [first, second] = [await head(a), await head(b)];
      known.set(key, first !== undefined && second !== undefined && (await shareCases([first, second])));
    }
    return known.get(key)!;
  };
  const groups: ListedRun[][] = [];
  const groupFor = async ({ run, summary }: ListedRun): Promise<ListedRun[] | undefined> => {
    for (const group of groups) {
      const isAlike = group.every((other) => scoreAlike([other.summary, summary]));
      if (isAlike && (await haveSameCases(group[0]!.run, run))) return group;
    }
    return undefined;
  };
  for (const listed of runs) {
    if (listed.run.phase !== "done" || listed.line.metrics.length === 0) continue;
    const group = await groupFor(listed);
    if (group) group.push(listed);
    else groups.push([listed]);
  }
  return groups;
}
