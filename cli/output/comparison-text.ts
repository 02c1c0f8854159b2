/** Formats a comparison for the terminal. */
import type {
  Candidate,
  ComparedRun,
  Comparison,
  PairedFigures,
} from "../../shared/results/compare/comparison.ts";
import {
  adjustmentNote,
  intervalName,
  intervalText,
  isAdverse,
  lostText,
  mostChangedFirst,
  placeText,
  scoreText,
  settleText,
} from "../../shared/results/compare/wording.ts";
import { commonSampleText, sampleText } from "../../shared/results/sample.ts";
import { count, decimal, decimalBeside, signed } from "../../shared/util/number-text.ts";
import { checksText } from "./summary-text.ts";
import { columns } from "./terminal.ts";

const SHOWN_CHANGES = 3;
const EXCERPT = 100;

export function comparisonText(comparison: Comparison): string {
  const { runs, metrics, candidates, paired_by, group_by, comparisons } = comparison;
  const grouped = group_by === null ? "" : ` and are grouped by ${group_by}`;
  const distances = Object.keys(metrics).filter((name) => typeof metrics[name]!.better === "object");
  return [
    `Baseline: ${titleOf(runs[0]!)}. Rows pair by ${paired_by.join(", ")}${grouped}.`,
    ...candidates.flatMap((candidate, i) => candidateBlocks(candidate, runs[i + 1]!, comparisons)),
    distances.length > 0 &&
      `${distances.join(", ")}: baseline and candidate are mean distances from the best score.`,
    candidates.length > 1 && rankingTable(comparison),
  ]
    .filter(Boolean)
    .join("\n\n");
}

function titleOf({ name, id, sample }: ComparedRun): string {
  return [name.startsWith(id) ? id : `${name} (${id})`, sampleText(sample)].filter(Boolean).join(", ");
}

function candidateBlocks(candidate: Candidate, run: ComparedRun, comparisons: number): string[] {
  const { paired, unpaired, not_compared, warning, gate } = candidate;
  const heads = [
    "metric",
    "baseline",
    "candidate",
    "difference",
    intervalName(comparisons),
    "pairs",
    "verdict",
  ];
  const metrics = Object.entries(candidate.metrics);
  const rows = metrics.flatMap(([name, metric]) => [
    cellsOf(name, metric, metric.lost),
    ...(metric.corpus
      ? [cellsOf(`${name}, corpus${metric.corpus.sampled ? " (sample)" : ""}`, metric.corpus)]
      : []),
  ]);
  const notes = [
    warning,
    adjustmentNote(comparisons),
    ...metrics.flatMap(([name, { failed, judge_run, wins, ties, losses }]) => [
      failed.baseline + failed.candidate > 0 &&
        `${name} leaves out failed rows: ${count(failed.baseline)} of the baseline, ${count(failed.candidate)} of the candidate.`,
      judge_run &&
        `${name}: ${count(wins)} wins, ${count(ties)} ties, ${count(losses)} losses; the reasons are in run ${judge_run}.`,
    ]),
    ...not_compared.map(({ metric, reason }) => `${metric} is not compared: ${reason}.`),
  ];
  const left =
    unpaired.baseline + unpaired.candidate > 0
      ? `; unpaired: ${count(unpaired.baseline)} of the baseline's rows, ${count(unpaired.candidate)} of the candidate's`
      : "";
  return [
    `Candidate: ${titleOf(run)}, ${count(paired)} pairs${left}\n${columns([heads, ...rows], "lrrrrr")}`,
    notes.filter(Boolean).join("\n"),
    worstChanges(candidate),
    gate ? checksText(gate) : "",
  ];
}

function cellsOf(name: string, figures: PairedFigures, lost = 0): string[] {
  const { baseline, candidate, difference, pairs, verdict, rows_to_settle: needed } = figures;
  return [
    name,
    decimalBeside(baseline),
    decimalBeside(candidate),
    signed(difference),
    intervalText(figures),
    count(pairs),
    (lost > 0 ? `${lostText({ lost })}: ` : "") +
      (needed === null ? verdict : `${verdict} (${settleText(needed)})`),
  ];
}

/** The rows that fell most, for one metric that is worse. The page and the JSON have them for all metrics. */
function worstChanges(compared: Candidate): string {
  const [name, metric] = mostChangedFirst(compared).find(([, each]) => isAdverse(each)) ?? [];
  if (!metric) return "";
  const excerpt = (text: string | null): string => (text ?? "").slice(0, EXCERPT).toWellFormed();
  const rows = metric.changed.worse.slice(0, SHOWN_CHANGES).flatMap(({ id, input, baseline, candidate }) => [
    [excerpt(id ?? input).slice(0, 30), "was", scoreText(baseline.score), excerpt(baseline.response)],
    [
      "",
      "now",
      scoreText(candidate.score),
      excerpt(candidate.score === null ? candidate.explanation : candidate.response),
    ],
  ]);
  return `Worst changes in ${name}:\n${columns(rows, "llr")}`;
}

export function rankingTable({ runs, metrics }: Comparison): string {
  const ranked = Object.entries(metrics).filter(([, { ranking }]) => ranking.length > 0);
  if (ranked.length === 0) return "";
  const common = commonSampleText(runs);
  const rows = runs.map((run, index) => [
    [run.name, !common && sampleText(run.sample)].filter(Boolean).join(", "),
    ...ranked.map(([name, { ranking }]) => {
      const place = ranking.find((each) => each.index === index);
      return place ? `${placeText(place, ranking)} (${decimal(run.metrics[name]?.mean)})` : "not compared";
    }),
  ]);
  const heads = ["rank (mean)", ...ranked.map(([name]) => name)];
  const table = columns([heads, ...rows], "l".padEnd(heads.length, "r"));
  return common ? `${table}\nEach is ${common}.` : table;
}
