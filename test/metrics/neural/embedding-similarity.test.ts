import { expect, test } from "vitest";
import { Row } from "../../../shared/dataset/rows/row.ts";
import type { Models } from "../../../shared/models/model.ts";
import { addModel, create, modelsFolder, scoreAll, servicesWith } from "./support.ts";

/** Each text is its own vector, written as JSON; like a real server, this fails on a blank one. */
const models = { embed: async (_, text) => Float32Array.from(JSON.parse(text)) } as Models;
const remote = create("embedding_similarity", undefined, { model: "openai:small", rpm: 60 });
const score = async (response: string, reference: unknown) =>
  (await scoreAll(remote, [{ response, reference }], servicesWith({ models })))[0];

test.each([
  ["[3,4]", "[8,6]", 0.96],
  ["[1,0]", "[-2,0]", -1],
  ["[3,4]", ["[0,1]", "", "[1,0]"], 0.8],
  [" ", "[1,0]", 0],
  ["[1,0]", " ", { status: "not_applicable", reason: "the reference is blank" }],
])("%j against %j is %j", async (response, reference, expected) => {
  expect(await score(response, reference)).toEqual(expected);
});

test.each(["[0,0]", "[1,2,3]"])("the embedding %s fails its row", async (response) => {
  await expect(score(response, "[1,1]")).rejects.toMatchObject({ name: "RowFailure", code: "bad_embedding" });
});

test("plans a call for each text that it will send", () => {
  const plan = (response: string) => remote.plannedCalls!(new Row({ response, reference: ["b", "", "c"] }));
  expect(remote.kind).toBe("model");
  expect(plan("a")).toMatchObject(
    ["a", "b", "c"].map((prompt) => ({ model: "openai:small", prompt, rpm: 60 })),
  );
  expect(plan("")).toEqual([]);
});

test("a local model scores trimmed texts without any remote one", async () => {
  const local = create("embedding_similarity", addModel(modelsFolder(), "mini"), { model: "local:mini" });
  const rows = [" aaax\n", " "].map((response) => ({ response, reference: "x" }));
  expect(local.kind).toBe("neural");
  expect(await scoreAll(local, rows)).toMatchObject([{ score: 0.8 }, { score: 0 }]);
});
