import { describe, expect, test } from "vitest";
import { createApp } from "../../shared/http/app.ts";
import { MAX_BODY_BYTES } from "../../shared/http/guards.ts";
import { readBytes } from "../../shared/ports/bucket.ts";
import { settingsOf } from "../../shared/spec/settings.ts";
import { systemClock } from "../../shared/util/clock.ts";
import { createMemoryBackend } from "../fakes/memory-backend.ts";
import { startModelServer } from "../fakes/model-server.ts";
import { stages } from "../support/stages.ts";
import { jsonl } from "../support/workspace.ts";

const ROWS = [
  { response: "the gate", reference: "the gate" },
  { response: "the weir", reference: "a lock" },
];
const SPEC = { metrics: ["exact_match"] };

function api(options?: Parameters<typeof stages>[0]) {
  const parts = stages(options);
  const app = createApp(parts.runtime);
  async function call(path: string, init?: RequestInit) {
    const response = await app.request(path, init);
    return { status: response.status, body: (await response.json()) as any };
  }
  const post = (path: string, body?: unknown) =>
    call(path, { method: "POST", body: typeof body === "string" ? body : JSON.stringify(body) });
  /** Requests a run, lets it end, and gives its summary. */
  async function evaluate(request: unknown) {
    const { status, body } = await post("/v1/runs", request);
    expect(body.error).toBeUndefined();
    expect(status).toBe(200);
    await parts.drain();
    return (await call(`/v1/runs/${body.run.id}`)).body;
  }
  const resultText = async (id: string) =>
    String(await readBytes(parts.runtime.bucket("results"), `runs/${id}/result.json`));
  return { ...parts, call, post, evaluate, resultText, inbox: parts.runtime.bucket("inbox") };
}

describe("POST /v1/runs", () => {
  test("answers at once, and announces the end with the caller's id and labels", async () => {
    const { post, drain, notifications } = api();
    const labels = { team: "search", build: 81 };
    const { body } = await post("/v1/runs", { request_id: "r1", rows: ROWS, spec: SPEC, labels });
    expect(body.run).toMatchObject({ status: "queued", request_id: "r1" });
    await drain();
    expect(notifications).toMatchObject([
      {
        specversion: "1.0",
        type: "evalweir.run.finished",
        data: {
          request_id: "r1",
          labels: { team: "search", build: "81" },
          result_uri: `gs://results/runs/${body.run.id}/result.json`,
          summary: { summary_metrics: { row_count: 2, "exact_match/mean": 0.5 } },
        },
      },
    ]);
  });

  test("keeps inline rows digit for digit, fails a bad one alone, and keeps no copy", async () => {
    const { evaluate, resultText, runtime } = api();
    const row =
      '{"id":9007199254740993,"cost":1.50,"tiny":1e-400,"__proto__":{"a":1},"response":"a","reference":"a"';
    const clean = await evaluate(`\ufeff{"rows": [\n${row}}\n], "dataset": null}`);
    expect(await resultText(clean.run.id)).toContain(row);
    expect(await Array.fromAsync(runtime.bucket("work").list(""))).toEqual([]);

    const mixed = await evaluate(`{"rows":[["a"],${row}},{"response":"nan","reference":NaN},"a"]}`);
    expect(mixed.statistics.exact_match).toMatchObject({ scored: 1, failed: 3 });
  });

  test("reads a file, a list of files in their order, or a folder", async () => {
    const { evaluate, resultText, inbox } = api();
    await inbox.write("set/part-10.jsonl", jsonl([{ id: "late", ...ROWS[0] }]));
    await inbox.write("set/part-9.csv", "id,response,reference\nearly,a,b\n");
    const idsOf = async (dataset: unknown) => {
      const { run } = await evaluate({ dataset });
      return JSON.parse(await resultText(run.id)).metrics_table.map(({ id }: any) => id);
    };
    expect(await idsOf("gs://inbox/set/part-9.csv")).toEqual(["early"]);
    expect(await idsOf(["gs://inbox/set/part-10.jsonl", "gs://inbox/set/part-9.csv"])).toEqual([
      "late",
      "early",
    ]);
    expect(await idsOf("gs://inbox/set/")).toEqual(["early", "late"]);
  });

  test("takes the spec found for the dataset only if it brings none", async () => {
    const { evaluate, inbox } = api();
    await inbox.write("a/b.jsonl", jsonl(ROWS));
    await inbox.write("evalweir.yaml", "metrics: [chrf]");
    const dataset = "gs://inbox/a/b.jsonl";
    expect(Object.keys((await evaluate({ dataset })).statistics)).toEqual(["chrf"]);
    expect(Object.keys((await evaluate({ dataset, spec: SPEC })).statistics)).toEqual(["exact_match"]);
  });

  test("a repeat in another layout finds the run and announces it again, though the file is gone", async () => {
    const { evaluate, inbox, notifications } = api();
    await inbox.write("a.jsonl", jsonl(ROWS));
    const first = await evaluate({
      request_id: "r",
      dataset: "gs://inbox/a.jsonl",
      labels: { a: "1", b: "2" },
    });
    await inbox.delete("a.jsonl");
    const again =
      '{ "labels": {"b": "2", "a": "1"},\n "dataset": ["gs://inbox/a.jsonl"], "request_id": "\\u0072" }';
    expect(await evaluate(again)).toEqual(first);
    expect(notifications).toHaveLength(2);
    expect(notifications[1]).toEqual(notifications[0]);
  });

  test("the order of a row's keys makes no other body, and its last digit does", async () => {
    const { post, drain, notifications } = api();
    const send = (row: string) => post("/v1/runs", `{"request_id":"r","rows":[${row}]}`);
    const first = await send('{"id":9007199254740993,"response":"a","reference":"a"}');
    expect((await send('{"reference":"a","response":"a","id":9007199254740993}')).body).toEqual(first.body);
    expect(await send('{"id":9007199254740992,"response":"a","reference":"a"}')).toMatchObject({
      status: 409,
      body: { error: { code: 409, status: "ALREADY_EXISTS" } },
    });
    await drain();
    expect(notifications.map(({ data }) => data.status)).toEqual(["succeeded"]);
  });

  test("of two bodies that race for one id, one is run whole and the other refused", async () => {
    const { post, drain, notifications } = api();
    const answers = await Promise.all(ROWS.map((row) => post("/v1/runs", { request_id: "r", rows: [row] })));
    await drain();
    expect(answers.map(({ status }) => status)).toEqual([200, 409]);
    expect(notifications.map(({ data }) => data.summary.summary_metrics["exact_match/mean"])).toEqual([1]);
  });

  test("without a request_id each request is a new run", async () => {
    const { evaluate } = api();
    expect((await evaluate({ rows: ROWS })).run.id).not.toBe((await evaluate({ rows: ROWS })).run.id);
  });

  test.each([
    ['{"rows": [{"secret": x}]}', /^request: the body is not valid JSON in UTF-8$/],
    ["[]", /expected object/],
    [{}, /either `dataset` or `rows`/],
    [{ rows: ROWS, dataset: "gs://inbox/a" }, /either `dataset` or `rows`/],
    [{ rows: [] }, /rows: Too small/],
    [{ rows: ROWS, requestId: "r" }, /did you mean "request_id"/],
    [{ rows: ROWS, request_id: "r".repeat(257) }, /request_id: .*256/],
    [{ rows: ROWS, labels: { "a b": "c" } }, /a key has up to 128/],
    [{ rows: ROWS, labels: Object.fromEntries(Array.from({ length: 65 }, (_, i) => [i, ""])) }, /64 labels/],
    [`{"rows":${"[".repeat(100_000)}${"]".repeat(100_000)}}`, /nested more than 100/],
  ])("a malformed request is answered with its fault, and makes no run: %#", async (request, message) => {
    const { post, waiting } = api();
    const { status, body } = await post("/v1/runs", request);
    expect([status, body.error.status]).toEqual([400, "INVALID_ARGUMENT"]);
    expect(body.error.message).toMatch(message);
    expect(waiting).toEqual([]);
  });

  test.each([
    [{ rows: ROWS, spec: { metrics: ["blue"] } }, 400, "bad_spec"],
    [{ rows: ROWS, spec: { metrcs: [] } }, 400, "bad_spec"],
    [{ dataset: "gs://inbox/missing.jsonl" }, 404, "not_found"],
    [{ dataset: "gs://elsewhere/a.jsonl" }, 403, "forbidden"],
    [{ dataset: "/srv/a.jsonl" }, 400, "bad_address"],
  ])("a refusal is answered and announced, and leaves its id free: %j", async (request, status, code) => {
    const { post, call, drain, evaluate, notifications } = api();
    const found = async () =>
      (await call("/v1/runs?request_id=r")).body.runs.map(({ run }: any) => run.status);
    const refused = await post("/v1/runs", { request_id: "r", ...request });
    expect([refused.status, refused.body.error.details[0].reason]).toEqual([status, code.toUpperCase()]);
    await drain();
    expect(notifications).toMatchObject([
      { type: "evalweir.run.failed", data: { request_id: "r", summary: { run: { error: { code } } } } },
    ]);
    expect(await found()).toEqual(["failed"]);
    await evaluate({ request_id: "r", rows: ROWS });
    expect(await found()).toEqual(["succeeded"]);
  });

  test("a body of unknown length is refused once it passes the limit", async () => {
    const body = new ReadableStream({ pull: (stream) => stream.enqueue(new Uint8Array(MAX_BODY_BYTES / 4)) });
    const headers = { "transfer-encoding": "chunked" };
    const { status } = await api().call("/v1/runs", { method: "POST", headers, body, duplex: "half" });
    expect(status).toBe(413);
  });

  test("a page of another site cannot start a run", async () => {
    const init = { method: "POST", body: JSON.stringify({ rows: ROWS }) };
    const from = async (site: string) =>
      (await api().call("/v1/runs", { ...init, headers: { "sec-fetch-site": site } })).status;
    expect([await from("cross-site"), await from("same-site"), await from("same-origin")]).toEqual([
      403, 403, 200,
    ]);
  });
});

describe("GET /v1/runs", () => {
  test("pages through all runs, or one experiment's, newest first", async () => {
    const { evaluate, call, runtime } = api();
    for (let n = 0; n < 5; n++) {
      await evaluate({ request_id: n, rows: ROWS, spec: { experiment: n % 2 ? "odd" : "even" } });
      await (runtime.clock as any).advance(1);
    }
    async function manifestsOf(query: string, token = ""): Promise<string[]> {
      const { runs, next_page_token } = (await call(`/v1/runs?${query}&page_token=${token}`)).body;
      const page = runs.map(({ run }: any) => run.request_id).join("");
      return [page, ...(next_page_token ? await manifestsOf(query, next_page_token) : [])];
    }
    expect(await manifestsOf("page_size=2")).toEqual(["43", "21", "0"]);
    expect(await manifestsOf("page_size=3&experiment=even")).toEqual(["420"]);
    expect(await manifestsOf("request_id=3")).toEqual(["3"]);
    expect(await manifestsOf("request_id=none")).toEqual([""]);
  });

  test.each([
    ["/v1/runs?requestid=r", 400],
    ["/v1/runs?page_size=many", 400],
    ["/v1/runs?page_token=x", 400],
    ["/v1/runs/none", 404],
    ["/v1/nothing", 404],
  ])("%s is refused", async (path, code) => {
    expect(await api().call(path)).toMatchObject({ status: code, body: { error: { code } } });
  });

  test("a run has ended for whoever has heard so", async () => {
    const { post, call, drain, runtime } = api();
    const { id } = (await post("/v1/runs", { rows: ROWS })).body.run;
    const publish = runtime.queue.publish.bind(runtime.queue);
    let seen;
    runtime.queue.publish = async (topic, message) => {
      if (topic === "evalweir-notifications") seen = (await call(`/v1/runs/${id}`)).body.run.status;
      return publish(topic, message);
    };
    await drain();
    expect(seen).toBe("succeeded");
  });

  test("a fault of our own is logged, and the caller learns nothing of it", async () => {
    const { call, runtime } = api();
    const logged: unknown[] = [];
    runtime.log = (...entry) => logged.push(entry);
    runtime.store.get = () => Promise.reject(new Error("disk /srv/store is full"));
    const { status, body } = await call("/v1/runs/a");
    expect([status, body.error.status]).toEqual([500, "INTERNAL"]);
    expect(JSON.stringify(body)).not.toContain("/srv");
    expect(logged).toEqual([["ERROR", "request failed", { error: "disk /srv/store is full" }]]);
  });
});

describe(":cancel and :retry", () => {
  test("a cancelled run ends as cancelled; one that lasts or succeeded cannot be retried", async () => {
    const { post, call, drain, evaluate } = api();
    const { id } = (await post("/v1/runs", { rows: ROWS })).body.run;
    expect((await post(`/v1/runs/${id}:retry`)).status).toBe(409);
    expect((await post(`/v1/runs/${id}:cancel`)).status).toBe(200);
    await drain();
    expect((await call(`/v1/runs/${id}`)).body.run.status).toBe("cancelled");

    const done = (await evaluate({ rows: ROWS })).run.id;
    expect((await post(`/v1/runs/${done}:retry`)).status).toBe(409);
    expect((await post(`/v1/runs/${done}:cancel`)).body.run.status).toBe("succeeded");
    expect((await post(`/v1/runs/${done}:pause`)).status).toBe(404);
    expect((await post("/v1/runs/none:cancel")).status).toBe(404);
  });

  test("a run can be retried the moment its end is announced", async () => {
    const { post, evaluate, runtime } = api();
    const publish = runtime.queue.publish.bind(runtime.queue);
    let retried;
    runtime.queue.publish = async (topic, message) => {
      await publish(topic, message);
      const { run_id } = message.attributes;
      if (run_id) retried ??= await post(`/v1/runs/${run_id}:retry`);
    };
    await evaluate({ rows: [...ROWS, { response: "no reference" }], spec: SPEC });
    expect(retried).toMatchObject({ status: 200, body: { run: { attempt: 2 } } });
  });

  test("a retry with a higher budget finishes the run, under the same request_id", async () => {
    await using judge = await startModelServer();
    const { post, call, drain, evaluate, runtime } = api({ settings: settingsOf(judge.env) });
    Object.assign(runtime, createMemoryBackend({ queue: runtime.queue, clock: systemClock }));
    const rows = ROWS.map((row) => ({ prompt: "Which?", ...row }));
    const spec = { metrics: ["fluency"], judge: { samples: 1 }, budget_usd: 0 };
    const { run } = await evaluate({ request_id: "r", rows, spec });
    expect(run).toMatchObject({ status: "partial", error: { code: "budget_exhausted" } });

    expect((await post(`/v1/runs/${run.id}:retry`, { metrics: ["bleu"] })).status).toBe(400);
    const retried = await post(`/v1/runs/${run.id}:retry`, { budget_usd: 1 });
    expect((await post(`/v1/runs/${run.id}:retry`, { budget_usd: 1 })).body.run.id).toBe(retried.body.run.id);
    await drain();
    expect((await call("/v1/runs?request_id=r")).body.runs).toMatchObject([
      { run: { attempt: 2, status: "succeeded" }, summary_metrics: { "fluency/mean": 4 } },
      { run: { attempt: 1, status: "partial" } },
    ]);
  });
});

test("`cache: false` asks the judge again", async () => {
  await using judge = await startModelServer();
  const { evaluate, runtime } = api({ settings: settingsOf(judge.env) });
  Object.assign(runtime, createMemoryBackend({ queue: runtime.queue, clock: systemClock }));
  const rows = ["This.", "That."].map((response) => ({ prompt: "Which?", response }));
  const spec = { metrics: ["fluency"], judge: { samples: 1 } };
  const calls = [];
  for (const cache of [undefined, true, false])
    calls.push((await evaluate({ rows, spec, cache })).run.usage.calls);
  expect(calls).toEqual([2, 1, 2]);
});
