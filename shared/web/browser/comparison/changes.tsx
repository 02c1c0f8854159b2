/** The table of the rows that changed most between the baseline and a candidate. */
import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { ChangedRow, Comparison } from "../../../results/compare/comparison.ts";
import { mostChangedFirst, scoreText } from "../../../results/compare/wording.ts";
import { Badge } from "../components/badge.tsx";
import { Field } from "../components/dialog.tsx";
import { Section } from "../components/layout.tsx";
import { Select, useSearch } from "../components/search.tsx";
import { type Column, Table } from "../components/table.tsx";
import { WordDiff } from "../components/word-diff.tsx";
import { signed } from "../format.ts";

type Change = ChangedRow & { way: "worse" | "better" };

export function Changes({ comparison }: { comparison: Comparison }): VNode | null {
  const lists = useMemo(() => listsOf(comparison), [comparison]);
  const [chosen, choose] = useState(0);
  const [found, searchBox] = useSearch(lists[chosen]?.changes ?? [], searchText, "Search rows");
  if (lists.length === 0) return null;
  return (
    <Section
      title="Rows that changed most"
      tools={[
        <Select label="Metric" options={lists.map(({ name }) => name)} chosen={chosen} onChoose={choose} />,
        searchBox,
      ]}
    >
      <Table
        items={found}
        columns={COLUMNS}
        empty="No row matches."
        detail={{
          title: ({ id }) => `Row ${id ?? "without an id"}`,
          body: (change) => <ChangeDetail {...change} />,
        }}
      />
    </Section>
  );
}

function listsOf({ runs, candidates }: Comparison): { name: string; changes: Change[] }[] {
  return candidates
    .flatMap((candidate, i) =>
      mostChangedFirst(candidate).map(([metric, { changed }]) => ({
        name: candidates.length > 1 ? `${runs[i + 1]!.name}: ${metric}` : metric,
        changes: (["worse", "better"] as const).flatMap((way) =>
          changed[way].map((row) => ({ ...row, way })),
        ),
      })),
    )
    .filter(({ changes }) => changes.length > 0);
}

function searchText({ id, input, reference, baseline, candidate }: Change): string {
  return [id, input, reference, ...Object.values(baseline), ...Object.values(candidate)].join("\n");
}

const COLUMNS: Column<Change>[] = [
  { head: "id", style: "name", value: ({ id }) => id },
  {
    head: "Change",
    style: "number",
    value: ({ baseline, candidate }) =>
      candidate.score === null ? -Infinity : candidate.score - baseline.score!,
    cell: ({ way, baseline, candidate }) => [
      <Badge state={way}>
        {candidate.score === null ? "lost" : signed(candidate.score - baseline.score!)}
      </Badge>,
      <small>
        {scoreText(baseline.score)} → {scoreText(candidate.score)}
      </small>,
    ],
  },
  { head: "Input", style: "text", value: ({ input, reference }) => input ?? reference },
  { head: "Baseline", style: "text", value: ({ baseline }) => baseline.response },
  { head: "Candidate", style: "text", value: ({ candidate }) => candidate.response },
];

function ChangeDetail({ input, reference, baseline, candidate }: Change): VNode {
  return (
    <>
      {input !== null && <Field label="input">{input}</Field>}
      {reference !== null && <Field label="reference">{reference}</Field>}
      <WordDiff
        before={{ label: `baseline, ${scoreText(baseline.score)}`, text: baseline.response ?? "" }}
        after={{ label: `candidate, ${scoreText(candidate.score)}`, text: candidate.response ?? "" }}
      />
      {(baseline.explanation ?? candidate.explanation) !== null && (
        <div class="pair">
          <Field label="explanation for the baseline">{baseline.explanation}</Field>
          <Field label="explanation for the candidate">{candidate.explanation}</Field>
        </div>
      )}
    </>
  );
}
