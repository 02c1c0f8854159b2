/** Converts a dataset to JSONL where a delivery has a deadline: some files in each delivery, joined at the end. */
import { holdsTraces, type Source, toJsonl } from "../../dataset/formats/convert.ts";
import { TRACES_AMONG_ROWS } from "../../dataset/formats/index.ts";
import { unreadable } from "../../dataset/formats/source.ts";
import { fileLine } from "../../dataset/jsonl/lines.ts";
import type { Backend } from "../../ports/backend.ts";
import { type Clock, MINUTE } from "../../util/clock.ts";
import { Refusal } from "../../util/errors.ts";
import { MEGABYTE } from "../../util/limits.ts";
import { DELIVERY_DEADLINE } from "../delivery.ts";
import { inputName, type Run, workFolder } from "../run.ts";

/** A step takes files up to these totals, or a single larger file. */
const STEP = { bytes: 64 * MEGABYTE, files: 200 };
/** A file cannot be converted from its middle, so each must fit in one delivery. */
const MAX_FILE_GB = 5;
const MAX_FILE_BYTES = MAX_FILE_GB * 1024 * MEGABYTE;
/** If files of fewer bytes outlast a delivery, the cause is a stalled read, and splitting them would not help. */
const SMALL_BYTES = MEGABYTE;
/** A function's temporary files take up its memory. */
const SCRATCH_BYTES = 256 * MEGABYTE;

/** Converts the first step that is not yet stored. Returns true once the run's input is whole. */
export async function convertNextStep(backend: Backend, run: Run, sources: Source[]): Promise<boolean> {
  const tooLarge = sources.find(({ size }) => size > MAX_FILE_BYTES);
  if (tooLarge) throw overLimit(tooLarge, `has over ${MAX_FILE_GB} GB`);
  const work = backend.bucket(backend.buckets.work);
  const convert = async (files: Source[], name: string): Promise<void> => {
    const content = async function* (): AsyncGenerator<Uint8Array> {
      // `toJsonl` names the files only if it is given several.
      if (files.length === 1 && sources.length > 1) yield fileLine(files[0]!.name);
      yield* withinLimits(toJsonl(files, run.spec, SCRATCH_BYTES), files, backend.clock);
    };
    await work.write(name, content(), { ifGeneration: null });
  };

  const steps = stepsOf(sources);
  // A trace may be spread over all the files.
  if (steps.length <= 1 || (await holdsTraces(sources, run.spec))) {
    await convert(sources, inputName(run.id));
    return true;
  }
  // The aggregator deletes these with the run's other work files.
  const folder = `${workFolder(run.id)}converted/`;
  const names = steps.map((_, at) => `${folder}${at}.jsonl`);
  const stored = new Set(await Array.fromAsync(work.list(folder), ({ name }) => name));
  const next = names.findIndex((name) => !stored.has(name));
  if (next > 0 && (await holdsTraces(steps[next]!, run.spec)))
    throw unreadable(steps[next]![0]!, TRACES_AMONG_ROWS);
  if (next >= 0) await convert(steps[next]!, names[next]!);
  else await work.compose({ bucket: backend.buckets.work, names }, inputName(run.id));
  return next < 0;
}

/** Groups the files by their sizes alone, so that every delivery finds the same steps. */
function stepsOf(sources: Source[]): Source[][] {
  const steps: Source[][] = [];
  let bytes = Infinity;
  for (const source of sources) {
    if (bytes + source.size > STEP.bytes || steps.at(-1)!.length === STEP.files) {
      steps.push([]);
      bytes = 0;
    }
    steps.at(-1)!.push(source);
    bytes += source.size;
  }
  return steps;
}

async function* withinLimits(
  chunks: AsyncIterable<Uint8Array>,
  files: Source[],
  clock: Clock,
): AsyncGenerator<Uint8Array> {
  const source = files[0]!;
  const isSmall = files.reduce((sum, { size }) => sum + size, 0) < SMALL_BYTES;
  const deadline = isSmall ? Infinity : clock.now() + DELIVERY_DEADLINE;
  let bytes = 0;
  for await (const chunk of chunks) {
    bytes += chunk.length;
    if (bytes > MAX_FILE_BYTES) throw overLimit(source, `has over ${MAX_FILE_GB} GB as JSONL`);
    if (clock.now() > deadline)
      throw overLimit(source, `took over ${DELIVERY_DEADLINE / MINUTE} minutes to read`);
    yield chunk;
  }
}

function overLimit({ name }: Source, fault: string): Refusal {
  return new Refusal(
    "dataset_too_large",
    `${name} ${fault}, which is more than a deployment converts at once; ` +
      "split the dataset into a folder of smaller files, or send it as one plain JSONL file",
  );
}
