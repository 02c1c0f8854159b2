import * as fc from "fast-check";
import { expect, test } from "vitest";
import { cutBatches, START } from "../../../shared/dataset/jsonl/batches.ts";
import { readRows } from "../../../shared/dataset/jsonl/read-rows.ts";
import { MAX_ROW_BYTES } from "../../../shared/util/limits.ts";
import { inChunks, rowsIn } from "../helpers.ts";

test("cuts tile the file, ignore chunking, and come out the same from any cut's start", async () => {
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
      const cuts = await Array.fromAsync(cutBatches(inChunks(bytes), START, size));
      expect(Buffer.concat(cuts.map((cut) => cut.data)).toString()).toBe(content);
      expect(cuts.at(-1)?.to.offset ?? 0).toBe(bytes.length);
      for (const [at, cut] of cuts.entries()) {
        expect(cut.from).toEqual(cuts[at - 1]?.to ?? START);
        expect(cut.to.row - cut.from.row).toBeLessThanOrEqual(size.rows);
        if (cut.to.line - cut.from.line > 1) expect(cut.data.length).toBeLessThanOrEqual(size.bytes);
        expect([...readRows(cut)]).toHaveLength(cut.to.row - cut.from.row);
        const again = cutBatches(inChunks(bytes.subarray(cut.from.offset), chunk), cut.from, size);
        expect((await again.next()).value).toEqual(cut);
      }
      const lines = content.split("\n").flatMap((line, at) => (line.trim() ? [at + 1] : []));
      const rows = cuts.flatMap((cut) => [...readRows(cut)]);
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
  const cuts = cutBatches(chunks, START, { bytes: 3, rows: 1 });
  await cuts.next();
  await cuts.return(undefined);
  expect((await chunks.next()).done).toBe(true);
});
