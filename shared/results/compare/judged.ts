/** Has a pairwise judge choose between two runs' stored responses, pair by pair. */
import type { Row } from "../../dataset/rows/row.ts";
import { messageCells } from "../../messages/turn.ts";
import { Refusal, unlessFailed } from "../../util/errors.ts";
import { type Cells, isObject, parseVerbatim, stringifyExact } from "../../util/json.ts";
import { columnsOf, forEachRow, type StoredResult, tableRows } from "../rows.ts";
import type { PairedMetric } from "./align.ts";
import { promptColumn } from "../../scoring/case-key.ts";
import type { Pairing } from "./pairing.ts";
import { FAILED, NOT_APPLICABLE } from "./score-table.ts";

/** A pairwise metric, and a way to run it over a dataset. */
export interface PairJudge {
  name: string;
  run(jsonl: AsyncIterable<string>, candidate: StoredResult): Promise<StoredResult>;
}

export interface JudgedPairs {
  run: string;
  /** The candidate has the judge's score, and the baseline 1 minus that. */
  metric: PairedMetric;
  /** For a gate: the baseline wins wherever the candidate's row failed or is missing. */
  atWorst: PairedMetric;
}

/** A limit, because the baseline's responses are held in memory. */
const MAX_JUDGED_PAIRS = 100_000;

export async function judgePairs(pairing: Pairing, judge: PairJudge): Promise<JudgedPairs> {
  if (pairing.paired > MAX_JUDGED_PAIRS) {
    throw new Refusal("too_many_rows", `a judge compares up to ${MAX_JUDGED_PAIRS} pairs; use a sample`);
  }
  const { name } = judge;
  const [baseline, candidate] = pairing.tables;
  const before = new Float64Array(baseline.keys.length).fill(NOT_APPLICABLE);
  const after = new Float64Array(candidate.keys.length).fill(NOT_APPLICABLE);
  const atWorst = new Float64Array(before.length).fill(1);

  const waiting = new Map<number, { index: number; response: unknown; steps: Cells[] }[]>();
  const isPaired = (index: number): boolean => pairing.sizes[1][pairing.caseOf[0][index]!]! > 0;
  const keep = (row: Row): void => {
    const response = unlessFailed(() => row.exact("response"));
    const at = pairing.caseOf[0][row.index]!;
    const steps = unlessFailed(() => messageCells(row.chat.steps() ?? []));
    if (response === undefined || !steps) before[row.index] = atWorst[row.index] = FAILED;
    else (waiting.get(at) ?? waiting.set(at, []).get(at)!).push({ index: row.index, response, steps });
  };
  await forEachRow(baseline.result, keep, isPaired);

  const judgedPairs: [baseline: number, candidate: number][] = [];
  async function* dataset(): AsyncGenerator<string> {
    for await (const rows of tableRows(candidate.result)) {
      for (const row of rows) {
        const other = waiting.get(pairing.caseOf[1][row.index]!)?.shift();
        if (!other) continue;
        judgedPairs.push([other.index, row.index]);
        // Where either side used tools, the baseline comes as messages, so that each is judged by its own steps.
        const hasSteps = other.steps.length > 0 || unlessFailed(() => row.chat.steps()?.length);
        const baseline_model_response = hasSteps
          ? [...other.steps, answerMessage(other.response)]
          : other.response;
        yield `${stringifyExact({ ...inputsOf(row, candidate.result), baseline_model_response })}\n`;
      }
    }
  }
  const result = await judge.run(dataset(), candidate.result);
  await forEachRow(result, ({ cells, index }) => {
    const [other, own] = judgedPairs[index]!;
    const score = cells[`${name}/score`] as number | null;
    after[own] = score ?? FAILED;
    if (score !== null) before[other] = atWorst[other] = 1 - score;
  });
  const scale = { range: [0, 1], better: "higher" } as const;
  return {
    run: result.summary.run.id,
    metric: { name, scale, scores: [before, after] },
    atWorst: { name, scale, scores: [atWorst, after] },
  };
}

function answerMessage(response: unknown): Cells {
  if (isObject(response) && response.tool_calls != null) return { ...response, role: "assistant" };
  return { role: "assistant", content: typeof response === "string" ? response : stringifyExact(response) };
}

/** The row that the judge sees: standard column names, no scores, and the prompt from before the run's template. */
function inputsOf(row: Row, { summary }: StoredResult): Cells {
  const { spec } = summary.run;
  const names = Object.keys(summary.statistics);
  const own = Object.entries(parseVerbatim(row.origin!.json) as Cells).filter(
    ([key]) => !names.some((name) => key.startsWith(`${name}/`)),
  );
  const read = (column: string): unknown => unlessFailed(() => row.exact(column));
  const mapped = Object.keys(columnsOf(spec) ?? {}).map((column) => [column, read(column)] as const);
  return {
    ...Object.fromEntries([...own, ...mapped]),
    prompt: read(promptColumn(row, spec)) ?? read("prompt"),
  };
}
