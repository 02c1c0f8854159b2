/** The one owner of a result's folder, which reads and writes its files for a run, a monitor's window or `--out`. */
import type { Log } from "../ports/backend.ts";
import { absentIfNotFound, type Bucket, type Content, type ObjectInfo, readBytes } from "../ports/bucket.ts";
import type { Spec } from "../spec/spec.ts";
import { Refusal } from "../util/errors.ts";
import {
  EXPORT_FILES,
  INDEX_FOLDER,
  readResultHead,
  RESULT_FILE,
  RESULT_TAIL,
  resultHead,
  SUMMARY_FILE,
} from "./files.ts";
import type { StoredResult } from "./rows.ts";
import { FORMAT, type Summary } from "./summary.ts";

/** A `result.json` in a bucket. */
export interface FoundResult extends StoredResult {
  /** `start` and `end` count from the table's first byte, as a `RowPointer` does. */
  table(range?: { start: number; end: number }): AsyncIterable<Uint8Array>;
  tableBytes: number;
  file: ObjectInfo;
  /** If a `latest.json` led here, the folder that holds it and the earlier runs. */
  series?: string;
}

export class ResultFolder {
  readonly bucket: Bucket;
  /** Empty, or ends in "/". */
  readonly prefix: string;

  constructor(bucket: Bucket, prefix = "") {
    this.bucket = bucket;
    this.prefix = prefix;
  }

  /** The address to show a user. */
  get uri(): string {
    return this.bucket.uri(this.prefix.slice(0, -1));
  }

  stat(name: string): Promise<ObjectInfo | undefined> {
    return this.bucket.stat(this.prefix + name);
  }

  /** Undefined if there is no such file. */
  read(name: string): Promise<Buffer | undefined> {
    return readBytes(this.bucket, this.prefix + name).catch(absentIfNotFound);
  }

  write(name: string, content: Content, options?: { ifGeneration?: string | null }): Promise<boolean> {
    return this.bucket.write(this.prefix + name, content, options);
  }

  async readSummary(): Promise<Summary | undefined> {
    const bytes = await this.read(SUMMARY_FILE);
    return bytes && (JSON.parse(bytes.toString()) as Summary);
  }

  async writeSummary(summary: Summary, options?: { ifGeneration: null }): Promise<void> {
    await this.write(SUMMARY_FILE, summaryJson(summary), options);
  }

  /** Reads only the summary at the head of the file. Undefined if there is no such file. */
  async open(name = RESULT_FILE): Promise<FoundResult | undefined> {
    const file = await this.stat(name);
    if (!file) return undefined;
    const { generation } = file;
    const head = await readResultHead(this.bucket.read(file.name, { generation })).catch(absentIfNotJson);
    if (head?.summary.run?.format !== FORMAT) {
      throw new Refusal(
        "damaged_result",
        `${this.bucket.uri(file.name)} is not a result.json as this version writes it`,
      );
    }
    const { summary, tableStart } = head;
    const table: FoundResult["table"] = (range) =>
      this.bucket.read(file.name, {
        generation,
        start: tableStart + (range?.start ?? 0),
        end: range && tableStart + range.end,
      });
    return { summary, table, tableBytes: file.size - tableStart - RESULT_TAIL.length, file };
  }

  /**
   * Creates `result.json` from parts of the table in another bucket, joined on the server's side. `stage` stores a
   * text beside the parts, and returns its name.
   */
  async compose(
    summary: Summary,
    parts: { bucket: string; names: string[] },
    stage: (text: string) => Promise<string>,
  ): Promise<void> {
    const [head, tail] = await Promise.all([resultHead(summary), RESULT_TAIL].map(stage));
    await this.bucket.compose({ ...parts, names: [head!, ...parts.names, tail!] }, this.prefix + RESULT_FILE);
  }

  /** Writes or replaces `result.json` from a stream of rows. False if it is no longer at `ifGeneration`. */
  writeResult(
    summary: Summary,
    table: AsyncIterable<Uint8Array>,
    ifGeneration: string | null,
  ): Promise<boolean> {
    async function* content(): AsyncIterable<Uint8Array | string> {
      yield resultHead(summary);
      yield* table;
      yield RESULT_TAIL;
    }
    return this.write(RESULT_FILE, content(), { ifGeneration });
  }

  /** Writes the formats that the spec's `outputs` names, unless they are there already. */
  async writeOutputs(result: StoredResult, log: Log): Promise<void> {
    const { id, spec } = result.summary.run;
    for (const format of new Set(spec.outputs)) {
      const { exportFiles } = await import("./export/export.ts");
      try {
        for (const { name, content } of await exportFiles(result, format)) {
          if (!(await this.stat(name))) await this.write(name, content);
        }
      } catch (error) {
        // Trying again would not help, and the result stands without this file.
        if (!(error instanceof Refusal)) throw error;
        await this.write(`${format}.error.txt`, `${error.message}\n`);
        log("WARNING", "output not written", { run: id, format, code: error.code });
      }
    }
  }

  /** Copies every file to `target`, and returns their names. Between backends, the bytes are streamed. */
  async copyTo(target: ResultFolder, { isSameBackend }: { isSameBackend: boolean }): Promise<string[]> {
    const names = [];
    for await (const file of this.bucket.list(this.prefix)) {
      const name = file.name.slice(this.prefix.length);
      if (name.startsWith(INDEX_FOLDER)) continue;
      if (isSameBackend) await target.bucket.copy(file, target.prefix + name);
      else await target.write(name, this.bucket.read(file.name));
      names.push(name);
    }
    return names;
  }
}

/** The files that a spec's `outputs` adds to its result. */
export function exportsOf(spec: Spec | undefined): string[] {
  return spec?.outputs?.flatMap((format) => EXPORT_FILES[format] ?? []) ?? [];
}

export function summaryJson(summary: Summary): string {
  return `${JSON.stringify(summary, null, 2)}\n`;
}

export function absentIfNotJson(error: unknown): undefined {
  if (error instanceof SyntaxError) return undefined;
  throw error;
}
