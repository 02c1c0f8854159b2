import { expect, test } from "vitest";
import { Row } from "../../../shared/dataset/rows/row.ts";
import type { Scored } from "../../../shared/metrics/metric.ts";
import { create, rowFailure, score, thrownBy } from "../scoring.ts";

const r = String.raw;

function extracted(response: string, extract: unknown, reference = "A") {
  const outcome = create("exact_match", { extract }).score(new Row({ response, reference })) as Scored;
  return outcome.details!.extracted;
}

test.each([
  ["b", "B"],
  ["**(C)**", "C"],
  ["The answer is (D).", "D"],
  ["ANSWER: B", "B"],
  ["Answer: $C$", "C"],
  ["**Answer:**\n\n**B. Paris**", "B"],
  ["The correct option is **(e)** 42", "E"],
  ["The best answer is A because it is short.", "A"],
  ["The answer is I.", "I"],
  [r`The final answer is $\boxed{\text{(F)}}$`, "F"],
  [r`\boxed{\textbf{(B)}\ 12}`, "B"],
  ['{"answer": "C"}', "C"],
  ["<answer>D</answer>", "D"],
  ["B) Paris, since it is the capital.", "B"],
  ["So option C is correct.", "C"],
  ["Therefore, (B) is the correct answer.", "B"],
  ["I would choose D.", "D"],
  ["答案是C。", "C"],
  ["The answer is A. Wait, I misread. The answer is C.", "C"],
  ["If the answer is A, we get a contradiction. The answer is B.", "B"],
  ["The answer is (B).\n\nQuestion: Why?\nSo the answer is (C).", "B"],
  ["A good guess is hard to make.", null],
  ["The answer is a number.", null],
  ["The answer is not A.", null],
  ["Option A is incorrect.", null],
  ["If option A is correct, it all fails.", null],
  ["I would not choose D.", null],
  ["Option A is correct. Option B is correct.", null],
  ["The answer is A or B.", null],
  ["Answer: I cannot tell.", null],
  ["A. is wrong\nB. is wrong", null],
  ["Vitamin C helps.", null],
  ["", null],
])("the choice in %j is %j", (response, letter) => expect(extracted(response, "choice")).toBe(letter));

test.each([
  [r`\boxed{1} or rather \boxed{\dfrac{a + 1}{2}}`, "boxed", r`\frac{a+1}{2}`],
  [r`\boxed{\left\{ 1, 2 \right\}}`, "boxed", r`\{1,2\}`],
  [r`\boxed{48^{\circ}}`, "boxed", "48"],
  [r`\boxed{25 \%}`, "boxed", "25"],
  [r`\boxed{1{,}050,\!625}`, "boxed", "1050625"],
  [r`\boxed{(1,250, 3{,}5)}`, "boxed", "(1,250,3{,}5)"],
  [r`\boxed{\sin 30^\circ + 1}`, "boxed", r`\sin 30^\circ+1`],
  [r`\boxed{1} or rather \boxed{\frac{1}{`, "boxed", null],
  ["It costs $1,000.00.", "number", "1000"],
  ["Label: spam \nLabel: ham", { pattern: "Label:(.*)" }, "spam"],
  ["id ab-12", { pattern: r`[a-z]+-\d+` }, "ab-12"],
  ["Label: spam \nLabel: ham", { pattern: "(?s).*Label:(.*)" }, "ham"],
  ["no", { pattern: "(yes)|(no)" }, "no"],
  ["x=5", { pattern: r`(?<==)\d` }, "5"],
  ["nothing", { pattern: "Label:(.*)" }, null],
])("%j by %j gives %j", (response, extract, answer) =>
  expect(extracted(response, extract, "1")).toBe(answer),
);

test("a reference is spelt as the answers are, or fails its row", () => {
  expect(score("exact_match", { response: "Answer: B", reference: "(b)" }, { extract: "choice" })).toBe(1);
  const boxed = { response: r`\boxed{\tfrac{1}{x}}`, reference: r`$\frac{1}{x}$` };
  expect(score("exact_match", boxed, { extract: "boxed" })).toBe(1);
  for (const extract of ["choice", "number"]) {
    const failure = thrownBy(() =>
      score("classification", { response: "A", reference: "Paris" }, { extract }),
    );
    expect(failure).toMatchObject(rowFailure("bad_reference"));
  }
});

test("a response without an answer is wrong, and is no class", () => {
  const metric = create("classification", { extract: "choice" });
  const outcome = metric.score(new Row({ response: "Who knows?", reference: "A" })) as Scored;
  expect(outcome).toMatchObject({ score: 0, counts: [1] });
  const categories = new Map([[outcome.category as string, 1]]);
  expect(metric.summarize!({ scored: 1, counts: [1], categories })).toMatchObject({
    summary: { no_answer: 1 },
    statistics: { no_answer: 1, confusion: { labels: ["A"], unlisted: [1] } },
  });
});

test("exact_match trims and ignores case only when asked, and only then has another signature", () => {
  const row = { response: " STRASSE\n", reference: "Straße" };
  const options = [{}, { trim: true }, { ignore_case: true }, { trim: true, ignore_case: true }];
  expect(options.map((given) => score("exact_match", row, given))).toEqual([0, 0, 0, 1]);
  const signatures = options.map((given) => JSON.stringify(create("exact_match", given).signature));
  expect(signatures[0]).toBe("{}");
  expect(new Set(signatures).size).toBe(4);
});
