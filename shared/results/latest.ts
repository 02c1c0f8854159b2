/** Keeps and follows `latest.json`, which points to the newest result of a dropped file. */
import { posix } from "node:path";
import pMap from "p-map";
import { type Bucket, ObjectNotFound, readJson } from "../ports/bucket.ts";
import { LATEST_FILE, SUMMARY_FILE } from "./files.ts";
import { absentIfNotJson, type FoundResult, ResultFolder, summaryJson } from "./folder.ts";
import type { Summary } from "./summary.ts";

/** Copies a summary to `latest.json`, unless that holds a newer upload or a later attempt. */
export async function advanceLatest(results: Bucket, folder: string, summary: Summary): Promise<void> {
  const name = `${folder}/${LATEST_FILE}`;
  for (;;) {
    const generation = (await results.stat(name))?.generation;
    try {
      const current = generation && (await readJson<Partial<Summary>>(results, name, { generation }));
      if (current && current.run && rankOf(current.run) >= rankOf(summary.run)) return;
    } catch (error) {
      if (error instanceof ObjectNotFound) continue;
      if (!(error instanceof SyntaxError)) throw error;
    }
    if (await results.write(name, summaryJson(summary), { ifGeneration: generation ?? null })) return;
  }
}

/** If `latest.json` holds one of these runs, replaces it with the newest of the others, or deletes it. */
export async function withdrawLatest(results: Bucket, folder: string, runs: Set<string>): Promise<void> {
  const name = `${folder}/${LATEST_FILE}`;
  for (;;) {
    const file = await results.stat(name);
    const current = file && (await readJson<Partial<Summary>>(results, name).catch(absentIfNotJson));
    if (!current?.run || !runs.has(current.run.id)) return;
    const others = (await Array.fromAsync(results.list(`${folder}/`)))
      .map((object) => object.name.slice(folder.length + 1))
      .filter((path) => posix.matchesGlob(path, `*/${SUMMARY_FILE}`) && !runs.has(posix.dirname(path)));
    const read = (path: string): Promise<Summary> => readJson(results, `${folder}/${path}`);
    const ranks = await pMap(others, async (path) => rankOf((await read(path)).run), { concurrency: 16 });
    const newest = others[ranks.indexOf(ranks.toSorted().at(-1)!)];
    if (newest === undefined) return results.delete(name);
    await results.write(name, summaryJson(await read(newest)), { ifGeneration: file!.generation });
  }
}

/** A sort key that puts newer uploads last and, within one upload, later attempts. */
export function rankOf({ uploaded_at, started_at, attempt, id }: Summary["run"]): string {
  return [uploaded_at, started_at, String(attempt).padStart(6, "0"), id].join(" ");
}

/** The result that a folder's `latest.json` names. */
export async function followLatest({ bucket, prefix }: ResultFolder): Promise<FoundResult | undefined> {
  if (!(await bucket.stat(prefix + LATEST_FILE))) return undefined;
  const id = (await readJson<Partial<Summary>>(bucket, prefix + LATEST_FILE).catch(absentIfNotJson))?.run?.id;
  if (typeof id !== "string" || !/^[\w-]+$/.test(id)) return undefined;
  const latest = await new ResultFolder(bucket, `${prefix}${id}/`).open();
  return latest && { ...latest, series: prefix };
}
