import { hash } from "node:crypto";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { Row } from "../../../shared/dataset/rows/row.ts";
import type { AsyncMetric, MetricContext, Scored, Services } from "../../../shared/metrics/metric.ts";
import { modelKindOf } from "../../../shared/metrics/neural/manifest.ts";
import { neuralMetrics } from "../../../shared/metrics/registry.ts";

const FAKE = join(import.meta.dirname, "fake-runtime.cjs");

/** What the fake runtime was asked to do in this test. */
export const log: { opened: string[]; steps: { texts: string[]; length: number }[]; onStep(): void } =
  createRequire(import.meta.url)(FAKE).log;

export function write(path: string, content: string) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content, { mode: 0o755 });
}

export function modelsFolder({ runtime = true } = {}) {
  const folder = mkdtempSync(join(tmpdir(), "evalweir-neural-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  Object.assign(log, { opened: [], steps: [], onStep() {} });
  for (const name of runtime ? ["onnxruntime-node", "tokenizers"] : []) {
    const entry = join(folder, ".runtime/node_modules", name, "index.js");
    write(entry, `module.exports = require(${JSON.stringify(FAKE)});`);
  }
  return folder;
}

export function addModel(folder: string, name: string, overrides: Record<string, unknown> = {}) {
  const contents = {
    "tokenizer.json": JSON.stringify(overrides),
    "encoder.onnx": "encode",
    "head.onnx": "head",
  };
  const files: Record<string, string> = {};
  for (const [file, content] of Object.entries(contents)) {
    write(join(folder, name, file), content);
    files[file] = hash("sha256", content);
  }
  const { metric, precision } = modelKindOf(name);
  const manifest = {
    format: 1,
    metric,
    checkpoint: "org/model",
    weights: "abc",
    precision,
    max_tokens: 60,
    pad_id: 1,
  };
  write(join(folder, name, "model.json"), JSON.stringify({ ...manifest, files, ...overrides }));
  return folder;
}

export function create(name: string, models: string | undefined, options = {}) {
  const definition = neuralMetrics.find((each) => each.name === name)!;
  const env: MetricContext["env"] = { EVALWEIR_MODELS: models };
  return definition.create(definition.options.parse(options), { name, env } as MetricContext) as AsyncMetric;
}

export function servicesWith(given: Partial<Services> = {}) {
  return { signal: new AbortController().signal, ...given } as Services;
}

export function scoreAll(metric: AsyncMetric, rows: Record<string, unknown>[], services = servicesWith()) {
  return Promise.all(rows.map((cells) => metric.score(new Row(cells), services))) as Promise<Scored[]>;
}
