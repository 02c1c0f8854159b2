/** The file in a home that takes the place of the notifications topic. */
import { appendFileSync, constants } from "node:fs";
import { open } from "node:fs/promises";
import { join } from "node:path";
import type { Queue } from "../ports/queue.ts";
import { TOPICS } from "../scoring/topics.ts";

const pathIn = (home: string): string => join(home, "notifications.jsonl");
const RUN_EVENT = /^\{"specversion":"1\.0".*?"id":"run-([\w-]+)"/;

/** Appends notifications to the file as they are published, since a crash would lose any that waited in memory. */
export function withNotificationsFile(queue: Queue, home: string): Queue {
  return {
    id: queue.id,
    hasDied: (id) => queue.hasDied(id),
    publish: async (topic, message) =>
      topic === TOPICS.notifications
        ? appendFileSync(pathIn(home), Buffer.concat([message.data, Buffer.from("\n")]))
        : queue.publish(topic, message),
  };
}

/**
 * Overwrites the notifications of these runs, whose summaries may quote rows. Each line keeps its length, so that
 * other processes can go on appending and reading.
 */
export async function eraseNotifications(home: string, runs: Set<string>): Promise<void> {
  await using file = await open(pathIn(home), constants.O_RDWR | constants.O_CREAT);
  let offset = 0;
  // In this encoding a character is a byte.
  for await (const line of file.readLines({ encoding: "latin1", autoClose: false })) {
    const run = RUN_EVENT.exec(line)?.[1];
    if (run && runs.has(run)) {
      const event = {
        specversion: "1.0",
        source: "evalweir",
        id: `deleted-${run}`,
        type: "evalweir.run.deleted",
      };
      await file.write(JSON.stringify({ ...event, data: { run_id: run } }).padEnd(line.length), offset);
    }
    offset += line.length + 1;
  }
}
