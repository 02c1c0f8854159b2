import { expect, test } from "vitest";
import { addModel, log, modelsFolder } from "../metrics/neural/support.ts";
import { vertex } from "./client.ts";

test("a model is loaded once for all requests, and again once it is prepared anew", async () => {
  const folder = addModel(modelsFolder(), "comet");
  const { evaluate } = vertex({ EVALWEIR_MODELS: folder });
  const request = { cometInput: { instance: { source: "Tor", prediction: "gate", reference: "door" } } };
  for (let tries = 0; tries < 2; tries++)
    expect((await evaluate(request)).body).toEqual({ cometResult: { score: expect.any(Number) } });
  expect(log.opened).toHaveLength(2);

  addModel(folder, "comet", { weights: "def" });
  expect((await evaluate(request)).status).toBe(200);
  expect(log.opened).toHaveLength(4);
});
