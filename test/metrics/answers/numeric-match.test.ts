import { expect, test } from "vitest";
import { Row } from "../../../shared/dataset/rows/row.ts";
import { create, rowFailure, score, thrownBy } from "../scoring.ts";

const r = String.raw;
const match = (response: unknown, reference: unknown, options = {}) =>
  score("numeric_match", { response, reference }, options);

test.each([
  ["She pays $1,250.00 in all.", "1250"],
  ["The answer is 2 hours 30 minutes.", "2.5"],
  ["It takes 2 hours and 30 minutes.", "150 minutes"],
  ["150 minutes", "2h30m"],
  ["She is 5 ft 6 in.", "66"],
  ["That is 3 dollars, 25 cents", "$3.25"],
  ["1 234 567", "1,234,567"],
  ["The total is 1 234 567 people.", "1234567"],
  ["The answer is 12 500.", "12500"],
  ["1.234,5", "1234.5"],
  ["The answer is 3,5.", "3.5"],
  ["1'250", "1 250"],
  ["Rs 12,34,567", "1234567"],
  [r`\boxed{10{,}000}`, r`10,\!000`],
  [r`\boxed{10\,000}`, 10000],
  [r`So $x = \boxed{\dfrac{3}{8}}$.`, "0.375"],
  [r`\boxed{-\frac12}`, "-1/2"],
  [r`\boxed{2\frac{1}{2}}`, "2.5"],
  [r`\boxed{\frac{\sqrt{3}}{2}}`, "0.8660254"],
  [r`\boxed{2\pi}`, r`2 \cdot \pi`],
  [r`\boxed{x = 7}`, "7"],
  [r`\boxed{\text{42}}`, "42"],
  [r`\boxed{\mathbf{42}}`, "42"],
  [r`\boxed{12 \text{ cm}^2}`, "12"],
  [r`\boxed{9.8\,\mathrm{m/s^2}}`, "9.8"],
  [r`\boxed{45^{\circ}}`, r`45^\circ`],
  [r`\boxed{\$18.90}`, "18.9"],
  [r`\boxed{6.02 \times 10^{23}}`, "6.02e23"],
  [r`\boxed{3} No, that is off by one: \boxed{4}`, "4"],
  [r`The probability is \( \frac{1}{6} \).`, "1/6"],
  ["It takes 2 1/2 hours.", "2.5"],
  ["About ¾ of them.", "0.75"],
  ["25%", "0.25"],
  ["It rose by 25 percent.", "25"],
  ["0.25", r`25\%`],
  ["Revenue was $1.2 million.", "1,200,000"],
  ["The speed is 60 km/h.", "60km/h"],
  ["It is 5m long.", "5"],
  ["The answer is 5 m^2.", "5"],
  ["It fell to −4 °C.", "-4"],
  ["The loss is -$30.", "-30"],
  ["10-4 leaves 6", "6"],
  ["The answer is 42. That took 3 steps.", "42"],
  ["**Final Answer:** **18** dollars for 9 eggs", "18"],
  ["The answer is 3 + 4 = 7", "7"],
  ["Therefore she has **72** clips after 2 months.", "72"],
  ["From **8** boxes and **2** bags, 10 in all.", "10"],
  ["With **8** boxes she has **72** clips.", "72"],
  ["Sam has 5.\n#### 5\nI hope these 2 lines help.", "He buys 2 and 3.\n#### 5"],
  ["The answer is 8.\n\nQ: What is 2 + 2?\nThe answer is 4.", "8"],
  ["It is 1,200 [3].", "1200"],
  ["<answer>17</answer> in 2 steps", "17"],
  ["<think>Maybe the answer is 3.</think>It is 4.", "4"],
  ["答案是 36 个。", "36"],
  ["It is 5 kilometres away.", "5 km"],
  ["5", "5 km"],
  ["There are 5 in total.", "5 kg"],
  ["18 eggs", "18 items"],
  ["She drives at 60 miles per hour.", "60 mph"],
  ["The area is 12 square meters.", r`12 \text{ m}^2`],
  ["It is 12 m².", "12 m^2"],
  [r`\boxed{9.8\,\mathrm{m\,s^{-2}}}`, "9.8 m/s^2"],
  ["It is 20 degrees.", "20 °C"],
  ["It is 20 degrees Celsius.", "20°C"],
  ["He earns 20 dollars an hour.", "$20"],
  ["It costs 5 pounds.", "£5"],
  ["So $5$ km.", "5 km"],
  ["It costs $1.2M.", "1200000"],
  ["Revenue was €3.5bn.", "3.5 billion"],
  ["She has 3 dozen.", "36"],
  ["答案是5万元", "50000"],
  ["The answer is minus 5.", "-5"],
  ["We take 9 minus 5", "5"],
  ["It is 7, not 8.", "7"],
  ["It rose from 5 to 7.", "7"],
  ["It is 1/2 or 0.5.", "0.5"],
  [7, 7],
  ["3", ["2", "3"]],
])("%j is %j", (response, reference) => expect(match(response, reference)).toBe(1));

test.each([
  ["-5", "5"],
  ["The answer is 2 hours 30 minutes.", "2"],
  ["It takes 2 hours and 30 minutes.", "30"],
  ["2 hours 30 minutes", "2.5 minutes"],
  ["5 km", "5 m"],
  ["The answer is 5 km.", "5 m"],
  ["It is **5 km** in 2 legs.", "5 m"],
  ["#### 5 km", "5 m"],
  ["So $5$ km.", "5 m"],
  [r`\boxed{12 \text{ cm}^2}`, "12 cm"],
  ["It takes 3 hours.", "3 minutes"],
  ["The dose is 5mg.", "5 g"],
  ["60 km/h", "60 mph"],
  ["It is 20°F.", "20 °C"],
  ["€5", "$5"],
  ["It costs 50 cents.", r`\$50`],
  ["It is negative 5.", "5"],
  ["The answer is not 18.", "18"],
  ["It is either 5 or 7.", "7"],
  ["It is between 5 and 7.", "7"],
  ["The answer is 5 to 7.", "5"],
  ["The answer is 5-7.", "7"],
  ["The answer is 5, 7", "5"],
  ["The answer is > 5.", "5"],
  ["The answer is ±5.", "5"],
  ["The answer is 3i.", "3"],
  ["It is 2 pi.", "2"],
  ["The answer is 2 and a half.", "2"],
  ["The wrong answer is 4. It is 5.", "4"],
  ["1,250", "250"],
  ["0.33", "1/3"],
  ["2.5%", "25"],
  ["5", "5 million"],
  ["The answer is 3 or 4.", "3"],
  ["The answer is 3 or 4.", "4"],
  ["The answer is 3:4.", "3"],
  ["The answer is 2x + 1.", "2"],
  [r`2 + 2 = 4, so \boxed{4a-2}`, "4"],
  [r`\boxed{2x}`, "2"],
  [r`\boxed{(1, 2)}`, "2"],
  [r`\boxed{1,2}`, "1.2"],
  [r`\boxed{5!}`, "5"],
  [r`\boxed{3\sqrt{2}}`, "3"],
  [r`\boxed{\frac{1}{0}}`, "1"],
  [r`\boxed{x \le 3}`, "3"],
  ["9007199254740993", "9007199254740992"],
  ["0", "6.6e-34"],
  ["I cannot tell.", "0"],
  ["", "0"],
])("%j is not %j", (response, reference) => expect(match(response, reference)).toBe(0));

test("either tolerance makes an answer right", () => {
  expect(match("3.15", "3.14", { tolerance: 0.01 })).toBe(1);
  expect(match("3.16", "3.14", { tolerance: 0.01 })).toBe(0);
  expect(match("101", "100", { relative_tolerance: 0.01 })).toBe(1);
  expect(match("102", "100", { relative_tolerance: 0.01 })).toBe(0);
});

test.each(["Paris", "4a-2", "(1, 2)", "3 or 4", "", "Route 66", "2024-01-05", "1/2/2024", "12:30"])(
  "the reference %j fails its row",
  (reference) => expect(thrownBy(() => match("4", reference))).toMatchObject(rowFailure("bad_reference")),
);

test("the table gets what was extracted, and rows without a number are counted", () => {
  const metric = create("numeric_match");
  const outcome = (response: string) => metric.score(new Row({ response, reference: "1" }));
  expect(outcome("It is $1,000.50")).toMatchObject({ details: { extracted: "1000.5" }, counts: [0] });
  expect(metric.score(new Row({ response: "5 kilometres", reference: "5 m" }))).toMatchObject({
    details: { extracted: "5 km" },
  });
  expect(outcome("No idea")).toMatchObject({ score: 0, details: { extracted: null }, counts: [1] });
  expect(metric.summarize!({ scored: 4, counts: [1], categories: null })).toEqual({
    summary: { no_answer: 0.25 },
    statistics: { no_answer: 1 },
  });
});

test.each([
  "1",
  "1,",
  "1 ",
  " ",
  "*",
  "$",
  "{",
  r`\(`,
  r`\boxed{`,
  "answer is ",
  "answer: 1 ",
  "#### ",
  "\n",
])("a model that is stuck repeating %j is still scored", (piece) => {
  const row = { response: piece.repeat(50_000 / piece.length), reference: "7" };
  expect(score("numeric_match", row)).toBe(0);
  expect(score("exact_match", { ...row, reference: "B" }, { extract: "choice" })).toBe(0);
  expect(score("json_match", { ...row, reference: { a: 1 } })).toBe(0);
});
