import { expect, test } from "vitest";
import { splitThinking } from "../../shared/messages/thinking.ts";

test.for([
  "<think>Hm.</think>\n\nLyon",
  "\n<think>\nHm.\n</think>Lyon",
  "<thinking>Hm.</thinking> Lyon",
  "<thought>Hm.</thought>Lyon",
  "<reasoning>Hm.</reasoning>Lyon",
  "[THINK]Hm.[/THINK]Lyon",
  "◁think▷Hm.◁/think▷Lyon",
  "<|channel>thought\nHm.<channel|>Lyon",
  "Hm.\n</think>\n\nLyon",
  "Hm.</think>Lyon",
  "<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>final<|message|>Lyon",
  "<|start|>assistant<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>final<|message|>Lyon<|return|>",
  "analysisHm.assistantfinalLyon",
])("%j thinks, and then answers", (text) => {
  expect(splitThinking(text)).toEqual({ thinking: "Hm.", answer: "Lyon" });
});

test.for(["<think>Hm.", "<think>Hm.</think>\n", "<|channel|>analysis<|message|>Hm."])(
  "%j has no answer",
  (text) => {
    expect(splitThinking(text)).toEqual({ thinking: "Hm.", answer: "" });
  },
);

test("several thoughts in a row are all thinking", () => {
  expect(splitThinking("<think>a</think>\n<thought>b</thought>c")).toEqual({
    thinking: "a\n\nb",
    answer: "c",
  });
});

test.for([
  "",
  "  Lyon ",
  "<b>Lyon</b>",
  "analysis of the data",
  "Qwen writes <think>its thoughts.</think> first.",
  "End it with </think> and go on.",
  "End it with `</think>`\nand go on.",
  '{"explanation": "It says: Done.</think>{\\"score\\": 5}", "score": 1}',
])("%j is all answer", (text) => {
  expect(splitThinking(text)).toEqual({ thinking: undefined, answer: text });
});
