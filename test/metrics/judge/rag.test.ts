import { describe, expect, test } from "vitest";
import { createMetric, fenced, judgeRow, rate } from "./harness.ts";

const row = {
  prompt: "When is the lock open?",
  context: ["The lock opens at 6 am, and closes at dusk.", "Dogs must be on a lead."],
  response: "It opens at 6 am, closes at noon and is free.",
};
const claims = (...verdicts: string[]) =>
  JSON.stringify({ claims: verdicts.map((verdict, i) => ({ claim: `Claim ${i}`, evidence: "", verdict })) });
const once = (name: string) => createMetric(name, { samples: 1 });

describe("faithfulness", () => {
  test("is the share of supported claims, from one call, and says which evidence is a quotation", async () => {
    const given = [
      { claim: "It opens at 6 am.", evidence: "the lock  opens … 6 AM", verdict: "Supported" },
      { claim: "It closes at noon.", evidence: "It shuts in the evening.", verdict: "contradicted" },
      { claim: "It is free.", evidence: null, verdict: "unsupported" },
    ];
    const { score, details, calls } = await judgeRow(
      once("faithfulness"),
      () => JSON.stringify({ claims: given }),
      row,
    );
    expect([score, calls.length]).toEqual([1 / 3, 1]);
    expect(details!.claims).toEqual([
      { ...given[0], verdict: "supported", evidence_found: true },
      { ...given[1], evidence_found: false },
      { ...given[2], evidence: "", evidence_found: false },
    ]);
    expect(fenced(calls[0]!.prompt, "context")).toContain("[2] Dogs");
  });

  test.each([
    ['{"score": 1}', "unreadable_reply"],
    ['{"claims": null}', "unreadable_reply"],
    ['{"claims": ["It opens."]}', "unreadable_reply"],
    ['{"claims": [{"claim": "It opens.", "evidence": "opens"}]}', "unreadable_reply"],
    [claims("supported", "supported").slice(0, -30), "unreadable_reply"],
    [claims("supported", "partly supported"), "out_of_range"],
  ])("fails on the reply %s", async (reply, code) => {
    await expect(judgeRow(once("faithfulness"), () => reply, row)).rejects.toMatchObject({ code });
  });

  test("does not apply to an answer with no claims, unless most samples find some", async () => {
    expect(await judgeRow(once("faithfulness"), () => claims(), row)).toMatchObject({
      status: "not_applicable",
    });
    const blank = await judgeRow(once("faithfulness"), () => claims("supported"), { ...row, response: " " });
    expect(blank).toMatchObject({ status: "not_applicable", calls: [] });
    const replies = [claims(), claims("unsupported"), claims("supported", "unsupported")];
    const split = await judgeRow(createMetric("faithfulness"), ({ sample }) => replies[sample]!, row);
    expect(split).toMatchObject({ score: 0.5, details: { claims: [{}, {}] } });
  });

  test("needs sources: a context, which may be an empty list, or the results of tools", async () => {
    const judged = (cells: object) => judgeRow(once("faithfulness"), () => claims("unsupported"), cells);
    const [user, answer] = [
      { role: "user", content: "Open?" },
      { role: "assistant", content: "Yes." },
    ];
    for (const cells of [{ ...row, context: null }, { ...row, context: " " }, { messages: [user, answer] }])
      await expect(judged(cells)).rejects.toMatchObject({ code: "missing_column" });
    expect(await judged({ ...row, context: [] })).toMatchObject({ score: 0 });
    const call = {
      role: "assistant",
      tool_calls: [{ id: "1", function: { name: "hours", arguments: "{}" } }],
    };
    const { calls } = await judged({ messages: [user, call, { role: "tool", content: "6 am" }, answer] });
    expect(fenced(calls[0]!.prompt, "steps")).toContain("hours returns: 6 am");
    const later = await judged({
      messages: [user, call, { role: "tool", content: "6 am" }, answer, user, answer],
    });
    expect(fenced(later.calls[0]!.prompt, "history")).toContain("hours returns: 6 am");
  });
});

describe("context_relevance", () => {
  const marks = (...passed: boolean[]) =>
    JSON.stringify({
      verdicts: passed.map((value, i) => ({ item: i + 1, explanation: "So.", passed: value })),
    });

  test("is the share of useful passages, and never sees the response", async () => {
    const { score, details, calls } = await judgeRow(
      once("context_relevance"),
      () => marks(true, false),
      row,
    );
    expect([score, details!.relevant]).toEqual([0.5, [true, false]]);
    expect(calls[0]!.prompt).not.toContain(row.response);
  });

  test("numbers passages that are objects, and takes one text as one passage", async () => {
    const promptFor = async (context: unknown) =>
      fenced(
        (await judgeRow(once("context_relevance"), () => marks(true), { ...row, context })).calls[0]!.prompt,
        "context",
      );
    expect([await promptFor([{ text: "a" }]), await promptFor("a")]).toEqual(['[1] {"text":"a"}', "[1] a"]);
  });

  test("is 0 if nothing was retrieved, and fails if a passage has no verdict", async () => {
    const metric = once("context_relevance");
    expect(await judgeRow(metric, () => "", { ...row, context: [] })).toMatchObject({ score: 0, calls: [] });
    await expect(judgeRow(metric, () => marks(true), row)).rejects.toMatchObject({
      code: "unreadable_reply",
    });
  });
});

test("answer_correctness sees the reference but not the context, and fails without one", async () => {
  const metric = once("answer_correctness");
  const { score, calls } = await judgeRow(metric, () => rate(0), { ...row, reference: "From 6 am to dusk." });
  expect([score, fenced(calls[0]!.prompt, "reference")]).toEqual([0, "From 6 am to dusk."]);
  expect(calls[0]!.prompt).not.toContain("Dogs");
  for (const reference of [null, "", [], [" "]])
    await expect(judgeRow(metric, () => rate(1), { ...row, reference })).rejects.toMatchObject({
      code: "missing_column",
    });
});
