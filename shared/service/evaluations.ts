/** Everything that can be done with runs, locally or in a deployment. The CLI, the library and HTTP are built on it. */
import { dirname, isAbsolute, resolve } from "node:path";
import type { CompareOptions } from "../results/compare/compare.ts";
import type { Comparison, MatrixResult } from "../results/compare/comparison.ts";
import type { ExportedFile } from "../results/export/export.ts";
import { MATRIX_FILE } from "../results/files.ts";
import type { FoundResult } from "../results/folder.ts";
import type { Summary } from "../results/summary.ts";
import { namedRuns, runsEndedBefore } from "../runs/delete/choose.ts";
import { deleteRuns } from "../runs/delete/delete-runs.ts";
import { findResult } from "../runs/find-result.ts";
import { folderOfRun, type Run } from "../runs/run.ts";
import { cancelRun, getRun, listRuns, requireRun, type RunFilter } from "../runs/store.ts";
import { summaryOf } from "../runs/summary.ts";
import { resumeOrStart, type RunCommand, type Started } from "../runs/triggers/command.ts";
import { rejoinOrRequest } from "../runs/triggers/remote.ts";
import { handleRequest, runsOfRequest } from "../runs/triggers/request.ts";
import { newestAttempt, retryRun } from "../runs/triggers/retry.ts";
import { startForeground } from "../runs/triggers/start.ts";
import type { Runtime } from "../scoring/runtime.ts";
import type { ExportFormat } from "../spec/gate.ts";
import { durationOf, durationUpTo } from "../spec/monitor.ts";
import type { Settings } from "../spec/settings.ts";
import type { Spec } from "../spec/spec.ts";
import { SECOND } from "../util/clock.ts";
import { Refusal } from "../util/errors.ts";
import { validate } from "../util/validate.ts";
import { deleteExpired } from "./expiry.ts";
import { type HostOptions, LocalHost } from "./local-host.ts";
import type { RowChoice } from "./rows.ts";
import { eraseNotifications } from "./notifications-file.ts";
import { waitForRun, type WaitOptions } from "./wait.ts";

/** Where the stages run. With neither, as behind HTTP, the caller is remote and may not name local paths. */
export interface Target {
  host?: LocalHost;
  /** The Google Cloud project whose functions run them. */
  project?: string;
}

export interface RunList {
  runs: Run[];
  /** The id to continue after, if there are more. */
  next?: string;
}

/** Which runs to delete: those of `ids`, or all that ended longer ago than `olderThan`, such as `90d`. */
export interface Deletion {
  ids?: string[];
  olderThan?: string;
  /** Only says which they are. */
  dryRun?: boolean;
}

/** A run's end is announced just before its document says so, and a caller who has heard of it may delete the run. */
const END_WAIT = 10 * SECOND;

export class Evaluations {
  readonly runtime: Runtime;
  readonly host: LocalHost | undefined;
  readonly project: string | undefined;
  hasFinishedRun = false;

  constructor(runtime: Runtime, { host, project }: Target = {}) {
    this.runtime = runtime;
    this.host = host;
    this.project = project;
  }

  /** Starts a new run, which lasts only while this process waits for it. */
  start(command: RunCommand): Promise<Run> {
    this.#warmUp(command);
    return startForeground(this.runtime, command);
  }

  /**
   * Resumes the interrupted run of an equal command, or starts one. A deployment reads the dataset from `addresses`.
   */
  resumeOrStart(command: RunCommand, addresses: string[] = []): Promise<Started> {
    if (this.project) return rejoinOrRequest(this.runtime, addresses, command);
    this.#warmUp(command);
    return resumeOrStart(this.runtime, command);
  }

  /** Starts or finds the run that a request's body asks for. */
  request(body: Uint8Array): Promise<Run> {
    return handleRequest(this.runtime, body);
  }

  /** Starts another attempt, with the spec that `revise` makes of the newest one's. */
  async retry(id: string, revise: (spec: Spec) => Spec | Promise<Spec>): Promise<Run> {
    const spec = await revise((await newestAttempt(this.runtime.store, id)).spec);
    return retryRun(this.runtime, id, { spec, foreground: this.host && true });
  }

  cancel(id: string): Promise<Run> {
    return cancelRun(this.runtime, id);
  }

  /** Resolves once the run is done. */
  async wait(id: string, options?: WaitOptions): Promise<Run> {
    const run = await waitForRun(this.runtime, this.host?.events, id, options);
    this.hasFinishedRun = true;
    return run;
  }

  /** The run once it is done, or as it stands when `signal` aborts. */
  async waitUntil(id: string, signal: AbortSignal): Promise<Run> {
    try {
      return await this.wait(id, { signal });
    } catch (error) {
      if (error !== signal.reason) throw error;
      return this.get(id);
    }
  }

  /** Deletes runs with all that they stored, and returns their ids, those of their variants included. */
  async delete({ ids = [], olderThan, dryRun }: Deletion): Promise<string[]> {
    const { store, clock, profile } = this.runtime;
    if ((ids.length === 0) === (olderThan === undefined))
      throw new Refusal("usage", "name either the runs to delete, or an age such as 90d");
    const ended = async (id: string): Promise<Run> => {
      const run = await this.get(id);
      return run.phase === "aggregating" ? this.waitUntil(id, AbortSignal.timeout(END_WAIT)) : run;
    };
    const age =
      olderThan === undefined
        ? undefined
        : durationOf(validate(durationUpTo("36500d"), olderThan, "the age", "usage"));
    const runs = age
      ? await runsEndedBefore(store, clock.now() - age)
      : await namedRuns(store, await Promise.all([...new Set(ids)].map(ended)));
    const deleted = runs.map(({ id }) => id);
    if (dryRun) return deleted;
    if (profile.home !== undefined) await eraseNotifications(profile.home, new Set(deleted));
    await deleteRuns(this.runtime, runs);
    return deleted;
  }

  get(id: string): Promise<Run> {
    return requireRun(this.runtime.store, id);
  }

  async find(id: string): Promise<Run | undefined> {
    return (await getRun(this.runtime.store, id))?.data;
  }

  /** The runs that a `request_id` led to, newest first. */
  async listOfRequest(requestId: string, size: number): Promise<RunList> {
    return { runs: await runsOfRequest(this.runtime.store, requestId, size) };
  }

  /** Newest first. */
  async list(filter: RunFilter, size: number, after?: Run): Promise<RunList> {
    const found = await listRuns(this.runtime.store, filter, size + 1, after);
    return { runs: found.slice(0, size), next: found.length > size ? found[size - 1]!.id : undefined };
  }

  /** The written summary of a finished run, or its figures so far. */
  summary(run: Run): Promise<Summary> {
    return summaryOf(this.runtime, run);
  }

  /** The variants and the comparison of a finished matrix. Undefined for any other run. */
  async matrix(run: Run): Promise<MatrixResult | undefined> {
    const bytes = run.variants && (await folderOfRun(this.runtime, run).read(MATRIX_FILE));
    return bytes && (JSON.parse(bytes.toString()) as MatrixResult);
  }

  /** A reference is a run id, a result folder, a file in one, or a `latest.json`. */
  result(reference: string): Promise<FoundResult> {
    return findResult(this.runtime, reference, this.#access);
  }

  /** Compares the other results with the first. */
  async compare(references: string[], options: CompareOptions = {}): Promise<Comparison> {
    const { compareRuns } = await import("../runs/compare.ts");
    return compareRuns(this.runtime, references, { ...options, ...this.#access });
  }

  /** What an export's reference stands for: a result or, for `monitors/NAME`, that monitor's name. */
  exportSource(reference: string): Promise<FoundResult | string> {
    const monitor = /^monitors\/([^/]+)\/?$/.exec(reference)?.[1];
    return this.result(reference).catch((error: unknown) => {
      if (monitor !== undefined && error instanceof Refusal && error.code === "not_found") return monitor;
      throw error;
    });
  }

  /** The files of a result, or of some rows, in another format. The main one is first. */
  async export(
    source: FoundResult | string,
    format: ExportFormat,
    choice: RowChoice = {},
  ): Promise<ExportedFile[]> {
    if (!isWholeResult(source, choice)) {
      const { exportRows } = await import("./rows.ts");
      return exportRows(this.runtime, source, format, choice);
    }
    const { exportFiles } = await import("../results/export/export.ts");
    return exportFiles(source, format);
  }

  /** Writes those files into a folder of this machine, by default a whole result's own, and returns their paths. */
  async exportTo(
    source: FoundResult | string,
    format: ExportFormat,
    out?: string,
    choice: RowChoice = {},
  ): Promise<string[]> {
    const folder = this.runtime.bucket(out === undefined ? this.#ownFolder(source, choice) : resolve(out));
    const files = await this.export(source, format, choice);
    for (const { name, content } of files) await folder.write(name, content);
    return files.map(({ name }) => folder.uri(name));
  }

  #ownFolder(source: FoundResult | string, choice: RowChoice): string {
    if (!isWholeResult(source, choice))
      throw new Refusal("usage", "only a whole result is exported beside itself; name a folder with --out");
    const own = this.runtime.bucket(source.file.bucket).uri(source.file.name);
    if (isAbsolute(own)) return dirname(own);
    throw new Refusal("usage", `${own} is not on this machine; name a folder for the files with --out`);
  }

  get #access(): { local: boolean } {
    return { local: (this.host ?? this.project) !== undefined };
  }

  #warmUp({ sources }: RunCommand): void {
    this.host?.scorers.warmUp(sources.reduce((bytes, { size }) => bytes + size, 0));
  }
}

function isWholeResult(source: FoundResult | string, choice: RowChoice): source is FoundResult {
  return typeof source !== "string" && Object.values(choice).every((value) => (value ?? false) === false);
}

/** Opens the embedded backend, with every stage in this process, for as long as `use` lasts. */
export async function useLocal<T>(
  settings: Settings,
  use: (evaluations: Evaluations) => Promise<T>,
  options?: HostOptions,
): Promise<T> {
  const host = new LocalHost(settings, options);
  try {
    const evaluations = new Evaluations(host.runtime, { host });
    const outcome = await use(evaluations);
    // There may be no `serve` to do this. It comes last, so that it never holds up the result.
    if (evaluations.hasFinishedRun) await deleteExpired(host.runtime);
    return outcome;
  } finally {
    await host.close();
  }
}
