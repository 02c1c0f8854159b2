import { expect, test } from "vitest";
import { createMetric, fenced, judgeRow, rate } from "./harness.ts";

const log = [
  { role: "system", content: "Ask before you book." },
  { role: "user", content: "Book berth 4." },
  { role: "assistant", tool_calls: [{ id: "1", function: { name: "book", arguments: '{"berth":4}' } }] },
  { role: "tool", tool_call_id: "1", content: "booked" },
  { role: "assistant", content: "Done." },
  { role: "user", content: "Thanks!" },
];
const [success, quality] = ["task_success", "tool_use_quality"].map((name) =>
  createMetric(name, { samples: 1 }),
);
const review = (passed: boolean[], missing: string[] = []) =>
  JSON.stringify({
    verdicts: passed.map((value, i) => ({ item: i + 1, explanation: "So.", passed: value })),
    missing,
  });

test.each([
  ["a tool call", 3, 'assistant calls book: {"berth":4}'],
  ["a tool's result", 4, "book returns: booked"],
  ["an answer", 5, "assistant: Done."],
  ["a turn of the user's", 6, "user: Thanks!"],
])("a conversation that ends on %s is judged whole", async (_, length, end) => {
  const row = { messages: log.slice(0, length) };
  for (const judged of [
    await judgeRow(success!, () => rate(1), row),
    await judgeRow(quality!, () => review([true]), row),
  ]) {
    const shown = fenced(judged.calls[0]!.prompt, "conversation")!;
    expect([judged.score, shown.startsWith("system: Ask before"), shown.endsWith(end)]).toEqual([
      1,
      true,
      true,
    ]);
  }
});

test("a conversation in which the assistant never speaks fails", async () => {
  for (const metric of [success!, quality!])
    for (const row of [{ messages: log.slice(0, 2) }, { prompt: "Book it." }, { conversation: " " }])
      await expect(judgeRow(metric, () => rate(0), row)).rejects.toMatchObject({ code: "missing_column" });
});

test("calls in a column of their own, the tools on offer and the expected outcome are shown", async () => {
  const predicted_trajectory = [{ tool_name: "book", tool_input: { berth: 4 } }];
  const row = {
    prompt: "Book it.",
    response: "Done.",
    predicted_trajectory,
    reference: "Berth 4 is booked.",
  };
  const { prompt } = (await judgeRow(success!, () => rate(1), row)).calls[0]!;
  expect([fenced(prompt, "predicted_trajectory"), fenced(prompt, "reference")]).toEqual([
    '[1] book {"berth":4}',
    row.reference,
  ]);
  const request = { messages: log, tools: [{ name: "book" }] };
  const { calls } = await judgeRow(quality!, () => review([true]), { request });
  expect(fenced(calls[0]!.prompt, "tools")).toBe('[{"name":"book"}]');
});

test("a missing call counts against tool_use_quality, so calling nothing earns nothing", async () => {
  const judged = (reply: string, messages: object[]) => judgeRow(quality!, () => reply, { messages });
  expect(await judged(review([true], ["pay"]), log)).toMatchObject({
    score: 0.5,
    details: { sound: [true], missing: ["pay"] },
  });
  const idle = [log[1]!, log[4]!];
  expect(await judged(review([], ["book"]), idle)).toMatchObject({ score: 0 });
  expect(await judged(review([]), idle)).toMatchObject({ status: "not_applicable" });
  for (const reply of [review([]), review([true, true]), '{"verdicts": [{"item": 1, "passed": true}]}'])
    await expect(judged(reply, log)).rejects.toMatchObject({ code: "unreadable_reply" });
});

test("tool_use_quality fails a row that does not say which calls were made", async () => {
  const judged = judgeRow(quality!, () => review([]), { prompt: "Book it.", response: "Done." });
  await expect(judged).rejects.toMatchObject({ code: "missing_column" });
});
