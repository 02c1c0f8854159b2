import * as fc from "fast-check";
import { expect, test } from "vitest";
import { splitIntoBatches, START } from "../../../shared/dataset/jsonl/batches.ts";
import { readRows } from "../../../shared/dataset/jsonl/read-rows.ts";
import { MAX_ROW_BYTES } from "../../../shared/util/limits.ts";
import { inChunks, rowsIn } from "../helpers.ts";

test("batches cover the file, ignore chunking, and come out the same from any batch's start", async () => {
  const text = fc.string({
    unit: fc.constantFrom("\n", "\r\n", " ", "{}", "河", "a long stretch of text"),
    maxLength: 40,
  });
  const sizes = fc.record({ bytes: fc.integer({ min: 1, max: 60 }), rows: fc.integer({ min: 1, max: 5 }) });
  const property = fc.asyncProperty(
    text,
    sizes,
    fc.integer({ min: 1, max: 30 }),
    async (content, size, chunk) => {
      const bytes = Buffer.from(content);
      const batches = await Array.fromAsync(splitIntoBatches(inChunks(bytes), START, size));
      expect(Buffer.concat(batches.map((batch) => batch.data)).toString()).toBe(content);
      expect(batches.at(-1)?.to.offset ?? 0).toBe(bytes.length);
      for (const [at, batch] of batches.entries()) {
        expect(batch.from).toEqual(batches[at - 1]?.to ?? START);
        expect(batch.to.row - batch.from.row).toBeLessThanOrEqual(size.rows);
        if (batch.to.line - batch.from.line > 1) expect(batch.data.length).toBeLessThanOrEqual(size.bytes);
        expect([...readRows(batch)]).toHaveLength(batch.to.row - batch.from.row);
        const again = splitIntoBatches(inChunks(bytes.subarray(batch.from.offset), chunk), batch.from, size);
        expect((await again.next()).value).toEqual(batch);
      }
      const lines = content.split("\n").flatMap((line, at) => (line.trim() ? [at + 1] : []));
      const rows = batches.flatMap((batch) => [...readRows(batch)]);
      expect(rows.map((row) => [row.index, row.line])).toEqual([...lines.entries()]);
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 200 });
});

test("a line at the size limit is read, and one byte more costs that row alone", async () => {
  const line = (bytes: number) => `{"a":"${"x".repeat(bytes - 9)}"}\n`;
  const content = `${line(MAX_ROW_BYTES)}${line(MAX_ROW_BYTES + 1)}{}\n${line(MAX_ROW_BYTES + 9).trim()}`;
  const rows = await rowsIn(inChunks(content));
  expect(rows.map((row) => row.failure?.code)).toEqual([
    undefined,
    "row_too_large",
    undefined,
    "row_too_large",
  ]);
  expect(rows[3]!.failure!.message).toContain("line 4");
});

test("stopping early closes the stream", async () => {
  const chunks = inChunks("{}\n".repeat(100), 3);
  const batches = splitIntoBatches(chunks, START, { bytes: 3, rows: 1 });
  await batches.next();
  await batches.return(undefined);
  expect((await chunks.next()).done).toBe(true);
});
