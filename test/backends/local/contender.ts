/** Run as a process or a thread: `contender.ts HOME count|hang`. */
import { openLocalBackend } from "../../../shared/backends/local/index.ts";
import { ObjectNotFound, readJson } from "../../../shared/ports/bucket.ts";

const [home, task] = process.argv.slice(2);
const backend = openLocalBackend(home!);
const work = backend.bucket("work");

async function incrementObject() {
  const generation = (await work.stat("counter"))?.generation;
  try {
    const count = generation ? await readJson<number>(work, "counter", { generation }) : 0;
    return await work.write("counter", `${count + 1}`, { ifGeneration: generation ?? null });
  } catch (error) {
    if (error instanceof ObjectNotFound) return false;
    throw error;
  }
}

async function incrementDocument() {
  const { data = 0, version = null } = (await backend.store.get<number>("counters", "a")) ?? {};
  return backend.store.commit([{ collection: "counters", id: "a", data: data + 1, ifVersion: version }]);
}

async function* neverEnding() {
  yield "half";
  console.log(backend.queue.id);
  await backend.clock.sleep(60_000);
}

if (task === "hang") await work.write("run/object", neverEnding());

for (let round = 0; round < 50; round++) {
  while (!(await incrementObject()));
  while (!(await incrementDocument()));
  const name = `shared/folder/${backend.queue.id}`;
  await work.write(name, "");
  await work.delete(name);
  await backend.store.query("counters", { where: { round }, limit: 1 });
  if (round % 10 === 0) await backend.store.purge("counters");
}
await backend.close();
