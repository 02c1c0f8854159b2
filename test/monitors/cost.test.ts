import { expect, test, vi } from "vitest";
import { answers, monitored } from "./harness.ts";

test.each([1, 50])(
  "a batch of %i takes the operations on which the documented cost rests",
  async (events) => {
    const { send, runtime, clock } = await monitored({ metrics: ["bleu"] });
    await clock.advance(1000);
    const { store, queue } = runtime;
    const get = vi.spyOn(store, "get");
    const getMany = vi.spyOn(store, "getMany");
    const query = vi.spyOn(store, "query");
    const commit = vi.spyOn(store, "commit");
    const publish = vi.spyOn(queue, "publish");
    const write = vi.spyOn(runtime.bucket("work"), "write");
    await send(answers(events));

    const read = new Set([
      ...get.mock.calls.map((address) => address.join()),
      ...getMany.mock.calls.flatMap(([collection, ids]) => ids.map((id) => [collection, id].join())),
    ]);
    const writes = commit.mock.calls.flatMap(([written]) => written);
    expect({
      reads: read.size + query.mock.calls.length,
      writes: writes.filter(({ data }) => data !== undefined).length,
      messages: publish.mock.calls.length,
      objects: write.mock.calls.length,
    }).toEqual({ reads: events + 4, writes: events + 5, messages: 2, objects: 1 });
  },
);
