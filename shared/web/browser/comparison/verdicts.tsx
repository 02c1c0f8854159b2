/** The table of one candidate's differences from the baseline, with a verdict for each metric. */
import type { VNode } from "preact";
import type { Comparison, MetricDifference, PairedFigures } from "../../../results/compare/comparison.ts";
import {
  adjustmentNote,
  intervalName,
  intervalText,
  lostText,
  settleText,
  withNames,
} from "../../../results/compare/wording.ts";
import { decimalBeside, signed } from "../../../util/number-text.ts";
import { IntervalMark } from "../charts/interval-mark.tsx";
import { Badge } from "../components/badge.tsx";
import { Notice, Section } from "../components/layout.tsx";
import { type Column, Table } from "../components/table.tsx";
import { count, direction, plural, withMinus } from "../format.ts";
import { ChangeBar, ChangeLink, type Counted } from "./counts.tsx";

interface Line extends PairedFigures, Counted {
  name: string;
  remarks: (string | false)[];
  /** Missing for a corpus score. */
  rows?: MetricDifference;
}

const TONES = { better: "good", worse: "bad", inconclusive: "level", incomplete: "level" };

/** `index` is the candidate's index among the comparison's runs. */
export function Verdicts({ comparison, index }: { comparison: Comparison; index: number }): VNode {
  const { runs, metrics, comparisons } = comparison;
  const { paired, unpaired, not_compared, warning, metrics: differences } = comparison.candidates[index - 1]!;
  const lines = Object.entries(differences).flatMap(([name, rows]): Line[] => {
    const { better } = metrics[name]!;
    const remarks = [
      better !== "higher" && direction(better),
      typeof better === "object" && "shown as the distance",
      rows.pairs < paired && plural(rows.pairs, "pair"),
    ];
    const view = { candidate: runs[index]!.id, metric: name };
    const line = { ...rows, name, rows, remarks, view };
    const { corpus } = rows;
    if (!corpus) return [line];
    const sample = corpus.sampled && `a sample of ${plural(corpus.pairs, "pair")}`;
    return [line, { ...corpus, name: `${name}, corpus`, remarks: [sample], view }];
  });
  const counts = [...Map.groupBy(Object.values(differences), ({ verdict }) => verdict)];

  return (
    <Section
      title={comparison.candidates.length > 1 ? runs[index]!.name : "Verdicts"}
      note={`${plural(paired, "pair")} of rows. Differences from ${runs[0]!.name} with ${intervalName(comparisons)}s. ${adjustmentNote(comparisons)}`}
      tools={counts.map(([verdict, { length }]) => (
        <Badge state={verdict}>
          {length} {verdict}
        </Badge>
      ))}
    >
      {warning && (
        <Notice tone="warn" title="Paired rows differ">
          {warning}
        </Notice>
      )}
      {unpaired.baseline + unpaired.candidate > 0 && (
        <Notice tone="warn" title="Unpaired rows are left out">
          {plural(unpaired.baseline, "row")} only in {runs[0]!.name}, {count(unpaired.candidate)} only in{" "}
          {runs[index]!.name}.
        </Notice>
      )}
      {not_compared.map(({ metric, reason }) => (
        <Notice tone="warn" title={`${metric} is not compared`}>
          {withNames(reason, runs)}
        </Notice>
      ))}
      <Table items={lines} columns={COLUMNS} pageSize={150} empty="No metric could be compared." />
    </Section>
  );
}

const COLUMNS: Column<Line>[] = [
  {
    head: "Metric",
    style: "name",
    value: ({ name }) => name,
    cell: ({ name, remarks, rows }) => [
      name,
      <small>{remarks.filter(Boolean).join(", ")}</small>,
      rows && rows.failed.baseline + rows.failed.candidate > 0 && (
        <small class="bad">
          failed: {count(rows.failed.baseline)} baseline, {count(rows.failed.candidate)} candidate
        </small>
      ),
    ],
  },
  {
    head: "Verdict",
    style: "tight",
    value: ({ verdict }) => verdict,
    cell: ({ verdict, rows_to_settle: needed, rows, view }) => [
      <Badge state={verdict} />,
      rows && rows.lost > 0 && (
        <small class="bad">
          <ChangeLink view={view} change="lost">
            {lostText(rows)}
          </ChangeLink>
        </small>
      ),
      needed !== null && <small>{settleText(needed)}</small>,
    ],
  },
  { head: "Baseline", style: "number", cell: ({ baseline }) => withMinus(decimalBeside(baseline)) },
  { head: "Candidate", style: "number", cell: ({ candidate }) => withMinus(decimalBeside(candidate)) },
  {
    head: "Difference",
    style: "number",
    value: ({ difference }) => difference,
    cell: (line) => [
      <b>{withMinus(signed(line.difference))}</b>,
      <small>{withMinus(intervalText(line))}</small>,
    ],
  },
  {
    head: "Against zero",
    cell({ difference, adjusted, verdict }) {
      if (verdict === "same") return null;
      const reach = Math.max(...[difference, ...(adjusted ?? [])].map(Math.abs));
      return (
        <IntervalMark
          value={difference}
          interval={adjusted}
          range={[-reach, reach]}
          against={0}
          tone={TONES[verdict]}
        />
      );
    },
  },
  {
    head: "Rows better, level, worse",
    cell: ({ rows, view }) => rows && <ChangeBar {...rows} view={view} />,
  },
];
