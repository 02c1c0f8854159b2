/** Two runs of 1,000 rows. In the second, 433 rows on billing are worse, and on legal 10 are better and 2 lost. */
export async function changedRuns(evaluate: (rows: unknown[], spec: object) => Promise<string>) {
  const rows = Array.from({ length: 1000 }, (_, id) => ({
    id,
    topic: id < 500 ? "billing" : "legal",
    prompt: `Question ${id}`,
    reference: `answer ${id}`,
    response: id >= 500 && id < 510 ? "no idea" : `answer ${id}`,
  }));
  const changed = rows.map(({ id, ...row }) => {
    const response = id < 433 ? `${"wrong ".repeat(400)}the very end` : row.reference;
    return { id, ...row, response: id >= 998 ? undefined : response };
  });
  const spec = { metrics: ["exact_match"], slice_by: ["topic"] };
  return [await evaluate(rows, { ...spec, run: "old" }), await evaluate(changed, { ...spec, run: "new" })];
}
