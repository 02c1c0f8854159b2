/** The labels that people give on a run's page. They are stored beside the result, which they never change. */
import { z } from "zod";
import { absentIfNotFound, type Bucket, readBytes } from "../../ports/bucket.ts";
import { Refusal } from "../../util/errors.ts";
import { parseOrUndefined } from "../../util/json.ts";
import { LABELS_FILE } from "../files.ts";
import type { FoundResult } from "../folder.ts";
import type { Judged } from "./judged.ts";
import { labelScaleOf } from "./labelling.ts";
import type { Labels } from "./labels.ts";

/** A result never changes, so its run and a position identify a row, even where ids are absent or repeated. */
const fileSchema = z.object({
  labels: z.array(z.object({ run: z.string(), metric: z.string(), position: z.int(), label: z.number() })),
});
type Entry = z.infer<typeof fileSchema>["labels"][number];

export interface LabelChange {
  position: number;
  /** Null removes the row's label. */
  label: number | null;
}

export class LabelFile {
  readonly #bucket: Bucket;
  readonly #name: string;

  constructor(bucket: Bucket, { file }: FoundResult) {
    this.#bucket = bucket;
    this.#name = file.name.slice(0, file.name.lastIndexOf("/") + 1) + LABELS_FILE;
  }

  async read(judged: Judged): Promise<Labels> {
    return labelsAmong((await this.#load()).entries, judged);
  }

  /** Optimistic concurrency: the changes are applied to the newest file, until a write finds it unchanged. */
  async change(judged: Judged, changes: LabelChange[]): Promise<Labels> {
    for (const change of changes) check(change, judged);
    const changed = new Map(changes.map(({ position, label }) => [position, label]));
    const own = { run: judged.summary.run.id, metric: judged.metric };
    const added = [...changed].flatMap(([position, label]) =>
      label === null ? [] : { ...own, position, label },
    );
    for (;;) {
      const { entries, generation } = await this.#load();
      const kept = entries.filter((entry) => !(isOf(entry, judged) && changed.has(entry.position)));
      const labels = [...kept, ...added];
      const text = `{"labels":[\n${labels.map((entry) => JSON.stringify(entry)).join(",\n")}\n]}\n`;
      if (await this.#bucket.write(this.#name, text, { ifGeneration: generation, durable: true }))
        return labelsAmong(labels, judged);
    }
  }

  async #load(): Promise<{ entries: Entry[]; generation: string | null }> {
    const { generation } = (await this.#bucket.stat(this.#name)) ?? {};
    if (generation === undefined) return { entries: [], generation: null };
    const bytes = await readBytes(this.#bucket, this.#name, { generation }).catch(absentIfNotFound);
    if (!bytes) return this.#load();
    const { data } = fileSchema.safeParse(parseOrUndefined(bytes.toString()));
    if (!data) {
      const uri = this.#bucket.uri(this.#name);
      throw new Refusal("damaged_labels", `${uri} is not a file of labels; mend it, or move it away`);
    }
    return { entries: data.labels, generation };
  }
}

/** A folder of `--out` may have held another run, whose labels must not count. */
function isOf({ run, metric }: Entry, judged: Judged): boolean {
  return run === judged.summary.run.id && metric === judged.metric;
}

function labelsAmong(entries: Entry[], judged: Judged): Labels {
  const own = entries.filter((entry) => isOf(entry, judged));
  const values = new Map(own.map(({ position, label }) => [position, label]));
  return { source: LABELS_FILE, values, areOnScale: labelScaleOf(judged).isOwn };
}

function check({ position, label }: LabelChange, judged: Judged): void {
  if (Number.isNaN(judged.scores[position] ?? NaN))
    throw new Refusal("bad_label", `there is no row with a ${judged.metric} score at position ${position}`);
  const allowed = labelScaleOf(judged).choices.map((choice) => choice.label);
  if (label !== null && !allowed.includes(label))
    throw new Refusal(
      "bad_label",
      `a label for ${judged.metric} is one of ${allowed.join(", ")}, not ${label}`,
    );
}
