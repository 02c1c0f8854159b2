/** The `faithfulness` metric, in which a judge lists a response's claims and checks each against the sources. */
import { z } from "zod";
import type { Row } from "../../dataset/rows/row.ts";
import { textOf } from "../../messages/message.ts";
import { RowFailure, unlessFailed } from "../../util/errors.ts";
import { foldText } from "../../util/normalize.ts";
import { defineMetric, type MetricResult } from "../metric.ts";
import { judgeOf, judgeOptions, Question } from "./judge.ts";
import { passagesOf } from "./passages.ts";
import { askForJson, objectSchema, readJson, type ReplyForm } from "./reply.ts";
import { STEPS_SECTION } from "./row-values.ts";
import { medianSample, oddCount } from "./sampling.ts";

const TEMPLATE = `# Task
List every claim of fact that the response makes, and check each against the sources: the context and any tool results, those in the history too.
A claim is one fact, worded so that it can be read alone. Split a sentence that holds several, and list no fact twice.
Courtesies, questions, and what the user said about themselves are not claims.
Saying that the sources lack an answer is not a claim if they do lack it. If they hold it, that is a contradicted claim.
What the user and the assistant said before only tells you what the response is about. That and your own knowledge support nothing.

# Verdicts
supported: The sources state the claim, or it follows directly from them.
contradicted: The sources say otherwise.
unsupported: The sources do not settle it, even if it is true.

# History
{history?}

# Context
{context?}

# Prompt
{prompt?}

${STEPS_SECTION}# Response
{response}`;

const VERDICTS = ["supported", "contradicted", "unsupported"] as const;
const TYPICAL_OUTPUT_TOKENS = 400;

const reply = z.object({
  claims: z.array(
    z.object({
      claim: z.string().trim().min(1),
      evidence: z.string().trim().nullish(),
      verdict: z.string().trim().toLowerCase(),
    }),
  ),
});

type Claims = z.output<typeof reply>["claims"];

export const faithfulness = defineMetric({
  name: "faithfulness",
  description: "The share of the response's claims that the context or the tools' results support.",
  options: judgeOptions,
  create(options, context) {
    const judge = judgeOf(options, context);
    const samples = oddCount(judge.samples);
    const question = new Question(judge, TEMPLATE, claimsForm(judge.language));
    return {
      kind: "model",
      inputs: ["response"],
      eitherInput: ["steps", "context"],
      range: [0, 1],
      template: TEMPLATE,
      signature: { judge: judge.model, samples, prompt: question.hash },
      // Two samples seldom split a response into the same claims, so all are likely to be drawn.
      plannedCalls: (row) => [question.plan(question.expectedValuesOf(row), samples, TYPICAL_OUTPUT_TOKENS)],
      async score(row, services) {
        const values = question.valuesOf(row);
        const results =
          row.isMapped("steps") && values.has("steps") ? [values.get("steps")!] : toolResults(row);
        if (results.length === 0 && passagesOf(row).length === 0)
          values.set("context", "(nothing was retrieved)");
        if (values.get("response")!.trim() === "") return resultOf([], "");
        // A sample without claims ranks above all others, so it stands only if most samples find none.
        const rank = (claims: Claims): number =>
          claims.length === 0 ? 2 : supportedIn(claims) / claims.length;
        const claims = await medianSample(samples, question.sampler(values, services), rank);
        return resultOf(claims, [values.get("context"), ...results].join(" "));
      },
    };
  },
});

/** Those of earlier turns count too, since an agent need not fetch a fact twice. */
function toolResults(row: Row): string[] {
  const messages = [unlessFailed(() => row.messages("history")), row.messages("steps") ?? row.chat.steps()];
  return messages
    .flatMap((list) => list ?? [])
    .flatMap(({ parts }) =>
      parts.flatMap((part) => (part.type === "tool_result" ? textOf(part.content) : [])),
    );
}

function supportedIn(claims: Claims): number {
  return claims.filter(({ verdict }) => verdict === "supported").length;
}

function resultOf(claims: Claims, sources: string): MetricResult {
  if (claims.length === 0)
    return { status: "not_applicable", reason: "the response makes no claim", details: { claims } };
  const searched = lettersOf(sources);
  const isQuoted = (evidence: string): boolean =>
    lettersOf(evidence) !== "" &&
    evidence.split(/…|\.{3}/).every((part) => searched.includes(lettersOf(part)));
  return {
    status: "scored",
    score: supportedIn(claims) / claims.length,
    details: {
      explanation: `Claims supported: ${supportedIn(claims)} of ${claims.length}.`,
      claims: claims.map(({ claim, verdict, evidence }) => ({
        claim,
        verdict,
        evidence: evidence ?? "",
        evidence_found: isQuoted(evidence ?? ""),
      })),
    },
  };
}

/** A quotation is found again whatever its case, spacing and punctuation. */
function lettersOf(text: string): string {
  return foldText(text, true).replace(/\\[nrt]|[^\p{L}\p{M}\p{N}]/gu, "");
}

function claimsForm(language: string | undefined): ReplyForm<Claims> {
  const claim = objectSchema({
    claim: { type: "string" },
    evidence: { type: "string" },
    verdict: { type: "string", enum: VERDICTS },
  });
  return {
    instruction: askForJson(
      `{"claims": [{"claim": "<the claim>", "evidence": "<the words of the sources that settle it, copied exactly; empty if there are none>", "verdict": "<${VERDICTS.join(" or ")}>"}, …]}`,
      `If the response makes no claim, the list is empty.${language === undefined ? "" : ` Write the claims in this language: ${language}.`}`,
      undefined,
    ),
    schema: objectSchema({ claims: { type: "array", items: claim } }),
    read(text) {
      const { claims } = readJson(text, reply);
      const unknown = claims.find(({ verdict }) => !VERDICTS.some((known) => known === verdict));
      if (!unknown) return claims;
      const given = JSON.stringify(unknown.verdict.slice(0, 100).toWellFormed());
      throw new RowFailure(
        "out_of_range",
        `the judge gave ${given}, which is not one of ${VERDICTS.join(", ")}`,
      );
    },
  };
}
