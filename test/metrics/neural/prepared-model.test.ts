import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { type Bucket, ObjectNotFound } from "../../../shared/ports/bucket.ts";
import { addModel, create, log, modelsFolder, scoreAll, servicesWith, write } from "./support.ts";

const row = { source: "s", response: "rr", reference: "fff" };

// Models in a bucket use the runtime that is installed beside evalweir, and a clone has none.
const installed = vi.hoisted(() => ({ folder: "" }));
vi.mock(import("../../../shared/metrics/neural/onnx-runtime.ts"), async (original) => {
  const runtime = await original();
  return {
    ...runtime,
    requireOnnxRuntime: (folder) => runtime.requireOnnxRuntime(folder ?? installed.folder),
    loadOnnxRuntime: (folder) => runtime.loadOnnxRuntime(folder ?? installed.folder),
  };
});

const refusal = (code: string, words: string) => ({
  name: "Refusal",
  code,
  message: expect.stringContaining(words),
});

describe("refusals", () => {
  test("a missing model gives the command that prepares it", async () => {
    const models = join(modelsFolder(), "my models");
    const check = (model: string) => create("metricx", models, { model }).check!(servicesWith());
    await expect(check("metricx")).rejects.toMatchObject(
      refusal("model_missing", `evalweir prepare metricx --to '${models}'`),
    );
    await expect(check("metricx-xl")).rejects.toMatchObject(refusal("model_missing", "metricx-xl --from "));
  });

  test("a missing runtime gives the command that installs it", async () => {
    const models = addModel(modelsFolder({ runtime: false }), "comet");
    await expect(create("comet", models).check!(servicesWith())).rejects.toMatchObject(
      refusal(
        "runtime_missing",
        `npm install --ignore-scripts --prefix ${models}/.runtime onnxruntime-node@`,
      ),
    );
  });

  test.each(["model.json", "encoder.onnx"])("a damaged %s is refused until it is mended", async (file) => {
    const models = addModel(modelsFolder(), "comet");
    write(join(models, "comet", file), "{");
    const metric = create("comet", models);
    await expect(scoreAll(metric, [row])).rejects.toMatchObject(refusal("model_damaged", models));
    addModel(models, "comet");
    expect(await scoreAll(metric, [row])).toMatchObject([{ score: 321 }]);
  });

  test.each(["../comet", "/srv/comet", "gs://b/comet", "Unbabel/comet", ".runtime", ""])(
    "a spec cannot name the model %j",
    (model) => {
      expect(() => create("comet", "models", { model })).toThrow("not a path or URL");
      expect(() => create("embedding_similarity", "models", { model: `local:${model}` })).toThrow(
        "not a path",
      );
    },
  );

  test("a model serves only its own metric", async () => {
    const models = addModel(modelsFolder(), "comet", { metric: "metricx" });
    expect(() => create("comet", models, { model: "metricx" })).toThrow("for metricx");
    await expect(create("comet", models).check!(servicesWith())).rejects.toThrow("for metricx");
  });
});

describe("the weights", () => {
  test("are in the signature, whatever the model is called", () => {
    const models = addModel(addModel(addModel(modelsFolder(), "comet"), "comet-copy"), "comet-int8");
    const signature = (model: string) => create("comet", models, { model }).signature;
    expect(signature("comet")).toEqual({ version: "COMET_22_SRC_REF", weights: "abc-float32" });
    expect(signature("comet-copy")).toEqual(signature("comet"));
    expect(signature("comet-int8").weights).toBe("abc-int8");
  });

  test("that replace others are loaded for a new run, and refused for one that began with the old", async () => {
    const models = addModel(modelsFolder(), "comet");
    const begun = create("comet", models);
    await scoreAll(create("comet", models), [row]);
    addModel(models, "comet", { weights: "def" });
    await expect(scoreAll(begun, [row])).rejects.toMatchObject(refusal("wrong_weights", "def-float32"));
    expect(await scoreAll(create("comet", models), [row])).toMatchObject([
      { category: "org/model def-float32" },
    ]);
    expect(log.opened).toHaveLength(4);
  });
});

describe("a model in a bucket", () => {
  function bucketWithComet() {
    const folder = (installed.folder = modelsFolder());
    addModel(join(folder, "bucket/some/prefix"), "comet", { checkpoint: folder });
    const bucket = (name: string) =>
      ({
        async *read(object) {
          if (!existsSync(join(folder, name, object))) throw new ObjectNotFound(object);
          yield readFileSync(join(folder, name, object));
        },
      }) as Bucket;
    return { files: join(folder, "bucket/some/prefix/comet"), services: servicesWith({ bucket }) };
  }

  test.each(["gs://bucket/some/prefix", "gs://bucket/some/prefix/"])(
    "loads from %s, leaving no copy",
    async (models) => {
      const { services } = bucketWithComet();
      expect(await scoreAll(create("comet", models), [row], services)).toMatchObject([{ score: 321 }]);
      expect(log.opened.map((path) => existsSync(path))).toEqual([false, false]);
    },
  );

  test("has the signature of the same model in a folder, once pinned", async () => {
    const pinned = await create("comet", "gs://bucket/some/prefix").pin(bucketWithComet().services);
    const inFolder = create("comet", addModel(modelsFolder(), "comet"));
    expect(create("comet", "gs://bucket/some/prefix", pinned).signature).toEqual(inFolder.signature);
  });

  test.each([
    ["changed", (path: string) => write(path, "head")],
    ["missing", (path: string) => rmSync(path)],
  ])("is refused with a %s file", async (_, damage) => {
    const { files, services } = bucketWithComet();
    damage(join(files, "encoder.onnx"));
    await expect(scoreAll(create("comet", "gs://bucket/some/prefix"), [row], services)).rejects.toMatchObject(
      refusal("model_damaged", "gs://bucket/some/prefix/comet/encoder.onnx"),
    );
  });

  test("that is missing gives the commands that prepare and upload it", async () => {
    await expect(create("comet", "gs://bucket").check!(bucketWithComet().services)).rejects.toMatchObject(
      refusal(
        "model_missing",
        "prepare comet --to models && gcloud storage rsync models/comet gs://bucket/comet",
      ),
    );
  });
});
