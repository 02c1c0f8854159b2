/** A sampled run's rounds: copies each one's rows from the run's input to an object that batches are cut from. */
import { batchOfLines, type RawBatch, splitIntoBatches, START } from "../../dataset/jsonl/batches.ts";
import { contentStart, failureLine, fileNamedAt, LINE_FEED, lineEnd } from "../../dataset/jsonl/lines.ts";
import { readRows } from "../../dataset/jsonl/read-rows.ts";
import type { Backend } from "../../ports/backend.ts";
import { ObjectNotFound, readBytes } from "../../ports/bucket.ts";
import type { Spec } from "../../spec/spec.ts";
import { asBuffer } from "../../util/bytes.ts";
import { inputName, roundName, type Run, workFolder } from "../run.ts";
import { chooseSample, READ_SIZE } from "./choose.ts";

const choiceName = (id: string): string => `${workFolder(id)}sample/rounds`;

/** Chooses the sample and writes its first round. Safe to repeat. */
export async function firstRound(
  backend: Backend,
  { id }: Run,
  spec: Spec,
): Promise<Pick<Run, "sample" | "sampledFrom">> {
  const work = backend.bucket(backend.buckets.work);
  const { roundOfRow, sizes, of } = await chooseSample(work.read(inputName(id)), spec);
  await work.write(choiceName(id), roundOfRow, { ifGeneration: null });
  return {
    sample: { sizes, round: 0, bytes: await writeRound(backend, id, roundOfRow, 0) },
    sampledFrom: of,
  };
}

/** The run at the start of its next round. Safe to repeat. */
export async function withNextRound(backend: Backend, run: Run): Promise<Run> {
  const round = run.sample!.round + 1;
  const roundOfRow = await readBytes(backend.bucket(backend.buckets.work), choiceName(run.id));
  const bytes = await writeRound(backend, run.id, roundOfRow, round);
  return { ...run, sample: { ...run.sample!, round, bytes }, cursor: { ...START, row: run.cursor.row } };
}

/** Returns the size of the round's object. */
async function writeRound(
  backend: Backend,
  id: string,
  roundOfRow: Uint8Array,
  round: number,
): Promise<number> {
  const work = backend.bucket(backend.buckets.work);
  async function* content(): AsyncGenerator<Uint8Array> {
    for await (const raw of splitIntoBatches(work.read(inputName(id)), START, READ_SIZE)) {
      const lines = [...rowsIn(raw, (row) => roundOfRow[row] === round)].flatMap(lineOf);
      if (lines.length > 0) yield Buffer.concat(lines);
    }
  }
  await work.write(roundName(id, round), content(), { ifGeneration: null });
  const written = await work.stat(roundName(id, round));
  if (!written) throw new ObjectNotFound(`the sample of run ${id} is gone`);
  return written.size;
}

/** The `wanted` rows of a batch, each as a batch of its own. The others are not parsed. */
function* rowsIn(raw: RawBatch, wanted: (row: number) => boolean): Generator<RawBatch> {
  let { row, line, file } = raw.from;
  if (raw.to.line - line === 1 && raw.to.row - row === 1) {
    // It may be the start of a line that is over the size limit, which only the whole batch shows.
    if (wanted(row)) yield raw;
    return;
  }
  const data = asBuffer(raw.data);
  for (let start = 0, end = 0; start < data.length; start = end + 1, line++) {
    end = lineEnd(data, start);
    const named = fileNamedAt(data, start, end);
    if (named !== undefined) [file, line] = [named, 0];
    else if (contentStart(data, start, end) < end && wanted(row++)) {
      const one = batchOfLines(data.subarray(start, end), row - 1, line);
      yield { ...one, from: { ...one.from, file } };
    }
  }
}

/** A row's line. An unreadable one becomes its failure, so that the message names its line in the user's file. */
function lineOf(one: RawBatch): Uint8Array[] {
  const { failure, origin } = readRows(one).next().value!;
  const data = asBuffer(one.data);
  if (!failure) return [data.subarray(0, lineEnd(data, 0)), Buffer.of(LINE_FEED)];
  const text = (JSON.parse(origin!.json) as { unreadable_line: string }).unreadable_line;
  return [Buffer.from(`${failureLine(failure.code, failure.message, text)}\n`)];
}
