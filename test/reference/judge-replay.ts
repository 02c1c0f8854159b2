/**
 * Replays the verdicts recorded by LLMBar's authors through the pairwise metric, and checks that their
 * published accuracy and position consistency come out.
 */
import { Row } from "../../shared/dataset/rows/row.ts";
import { pairwise } from "../../shared/metrics/judge/pairwise.ts";
import type { AsyncMetric, Scored, Services } from "../../shared/metrics/metric.ts";
import type { Models } from "../../shared/models/model.ts";
import { readJson, readJsonl } from "./outside.ts";

type Example = Record<string, string>;
type Published = Record<string, string>;

const JUDGES = ["gpt4", "chatgpt"] as const;

const examples = readJsonl<Example>("data/pairwise-llmbar.jsonl");
const { subsets } = readJson<{
  subsets: Record<string, Record<(typeof JUDGES)[number], { published: Published }>>;
}>("data/expected/pairwise-llmbar.summary.json");

const metric = pairwise.create(
  pairwise.options.parse({
    criteria: { Quality: "Does what the prompt asks." },
    input_variables: ["prompt"],
  }),
  { name: "replay", judge: { model: "replay" }, env: {} },
) as AsyncMetric;

/** Like the judge that it replays, it knows the order only from the prompt, and answers by position. */
function replaying(judge: string, example: Example): Models {
  return {
    async ask({ messages }, { parse }) {
      const shownFirst = /<(response_a-\w+)>\n(.*)\n<\/\1>/s.exec(messages[0]!.text)?.[2];
      if (shownFirst !== example.response && shownFirst !== example.baseline_model_response) {
        throw new Error(`${example.id}: the first response did not arrive as written`);
      }
      const first = shownFirst === example.response ? "candidate" : "baseline";
      const choice = example[`${judge}_${first}_first`] === first.toUpperCase() ? "A" : "B";
      const text = JSON.stringify({ explanation: "Recorded.", choice });
      return parse({
        text,
        toolCalls: [],
        modelVersion: judge,
        inputTokens: 0,
        outputTokens: 0,
        latencyMs: 0,
      });
    },
    embed: () => Promise.reject(new Error("no embeddings were recorded")),
  };
}

/** Numbers of rows, under the names of the published figures. */
async function measure(judge: string, rows: Example[]): Promise<Record<string, number>> {
  const verdicts = await Promise.all(
    rows.map(
      (row) => metric.score(new Row(row), { models: replaying(judge, row) } as Services) as Promise<Scored>,
    ),
  );
  const correct = (column: string): number =>
    verdicts.filter(({ details }, place) => details![column] === rows[place]!.human_choice).length;
  const counts = verdicts[0]!.counts!.map((_, at) =>
    verdicts.reduce((sum, row) => sum + row.counts![at]!, 0),
  );
  const { summary } = metric.summarize!({ scored: rows.length, counts, categories: null });
  return {
    accuracy_candidate_first: correct("candidate_first"),
    accuracy_baseline_first: correct("baseline_first"),
    correct_in_both_orders: correct("pairwise_choice"),
    same_in_both_orders: Math.round(summary!.position_consistency! * rows.length),
  };
}

let checked = 0;
let wrong = 0;
for (const [subset, expected] of Object.entries(subsets)) {
  const rows = examples.filter((example) => example.subset === subset);
  for (const judge of JUDGES) {
    for (const [figure, count] of Object.entries(await measure(judge, rows))) {
      const ours = `${count} / ${rows.length}`;
      const [published] = expected[judge].published[figure]!.split(" = ");
      console.log(
        `${subset} ${judge} ${figure}: ${ours}${ours === published ? "" : `, published ${published}`}`,
      );
      checked++;
      if (ours !== published) wrong++;
    }
  }
}
console.log(`${checked - wrong} of ${checked} figures equal the published ones, on ${examples.length} rows.`);
process.exitCode = checked > 0 && wrong === 0 ? 0 : 1;
