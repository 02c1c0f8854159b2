/** The rows and slices in which a candidate differs from the baseline on one metric, which the address names. */
import type { ComponentChildren, VNode } from "preact";
import type {
  Change,
  ChangedRow,
  Comparison,
  MetricDifference,
} from "../../../results/compare/comparison.ts";
import { mostChangedFirst, scoreText } from "../../../results/compare/wording.ts";
import { foldText } from "../../../util/normalize.ts";
import { navigate, useAddress } from "../components/address.tsx";
import { Badge } from "../components/badge.tsx";
import { Field } from "../components/dialog.tsx";
import { Select } from "../components/search.tsx";
import type { Column } from "../components/table.tsx";
import { WordDiff } from "../components/word-diff.tsx";
import { count, plural, signed } from "../format.ts";
import { comparisonLink, isServed } from "../links.ts";
import { FROM_THE_TOP, RowsTable } from "../rows/rows-table.tsx";
import { type RowsSource, servedRows } from "../rows/source.ts";
import { PREVIEW_LENGTH } from "../rows/table-row.ts";
import { SliceDifferenceTable } from "./slices.tsx";

type Changed = ChangedRow & { change: Change };

const CHANGES: [change: Change | undefined, label: string][] = [
  [undefined, "All changes"],
  ["worse", "Worse"],
  ["better", "Better"],
  ["lost", "Lost"],
  ...(isServed ? [["level", "Level"] as [Change, string]] : []),
];

/** `pairBy` is for a comparison that was not paired in the default way. */
export function Changes({ comparison, pairBy }: { comparison: Comparison; pairBy?: string[] }): VNode | null {
  const { runs, candidates } = comparison;
  const address = useAddress();
  const lists = candidates.flatMap((candidate, i) =>
    mostChangedFirst(candidate).map(([metric, figures]) => ({
      name: candidates.length > 1 ? `${runs[i + 1]!.name}: ${metric}` : metric,
      view: { candidate: candidate.run, metric },
      figures,
    })),
  );
  if (lists.length === 0) return null;
  const isChosen = ({ view }: (typeof lists)[number]): boolean =>
    Object.entries(view).every(([key, value]) => (address.get(key) ?? value) === value);
  const chosen = Math.max(0, lists.findIndex(isChosen));
  const { name, view, figures } = lists[chosen]!;
  const kind = Math.max(
    0,
    CHANGES.findIndex(([change]) => change === address.get("change")),
  );
  const [change] = CHANGES[kind]!;
  const run = [comparison.baseline, view.candidate];
  const source = isServed
    ? servedRows("v1/comparisons/rows", { run, metric: view.metric, change, pair_by: pairBy })
    : heldRows(name, figures, change);
  return (
    <>
      {figures.slices?.map((slices) => (
        <SliceDifferenceTable slices={slices} name={name} view={view} />
      ))}
      <RowsTable
        title="Changed rows"
        note={noteOf(comparison, figures)}
        source={source}
        tools={[
          <Select
            label="Metric"
            options={lists.map((list) => list.name)}
            chosen={chosen}
            onChoose={(place) => navigate({ ...lists[place]!.view, ...FROM_THE_TOP })}
          />,
          <Select
            label="Change"
            options={CHANGES.map(([, label]) => label)}
            chosen={kind}
            onChoose={(place) => navigate({ change: CHANGES[place]![0], ...FROM_THE_TOP })}
          />,
        ]}
        read={(json) => JSON.parse(json) as Changed}
        columns={() => COLUMNS}
        detail={{
          title: ({ id }) => `Row ${id ?? "without an id"}`,
          body: (row) => <ChangeDetail {...row} />,
        }}
      />
    </>
  );
}

function noteOf({ runs }: Comparison, figures: MetricDifference): ComponentChildren {
  const { changed, wins, losses, lost, cases, pairs } = figures;
  const repeats = cases < pairs ? " A case with repeats is listed once." : "";
  const [held, all] = [changed.worse.length + changed.better.length, wins + losses + lost];
  if (isServed || held >= all)
    return `Lost rows first, then from the largest fall to the largest gain.${repeats}`;
  return [
    `This file holds ${count(held)} of ${plural(all, "changed row")}, the largest each way. For all, start `,
    <code>evalweir serve</code>,
    " and open ",
    <code>/{comparisonLink(runs.map(({ id }) => id))}</code>,
    `.${repeats}`,
  ];
}

/** The rows that the file itself holds. */
function heldRows(name: string, { changed }: MetricDifference, change: Change | undefined): RowsSource {
  const rows: Changed[] = [
    ...changed.worse.map(
      (row) => ({ ...row, change: row.candidate.score === null ? "lost" : "worse" }) as const,
    ),
    ...changed.better.toReversed().map((row) => ({ ...row, change: "better" }) as const),
  ];
  const textOf = ({ id, input, reference, baseline, candidate }: Changed): string =>
    [id, input, reference, ...Object.values(baseline), ...Object.values(candidate)].join("\n");
  return {
    key: `${name} ${change}`,
    async page({ search, sort }, start, size) {
      const found = rows.filter(
        (row) =>
          row.change === (change ?? row.change) &&
          foldText(textOf(row), true).includes(foldText(search, true)),
      );
      if (sort === "-change") found.reverse();
      return {
        lines: found.slice(start, start + size).map((row) => JSON.stringify(row)),
        total: found.length,
      };
    },
  };
}

const textColumn = (head: string, text: (row: Changed) => string | null): Column<Changed> => ({
  head,
  style: "text",
  value: (row) => text(row)?.slice(0, PREVIEW_LENGTH),
});

const COLUMNS: Column<Changed>[] = [
  { head: "id", style: "name", value: ({ id }) => id },
  {
    head: "Change",
    style: "number",
    sort: "change",
    cell: ({ change, baseline, candidate }) => [
      <Badge state={change}>
        {candidate.score === null ? "lost" : signed(candidate.score - baseline.score!)}
      </Badge>,
      <small>
        {scoreText(baseline.score)} → {scoreText(candidate.score)}
      </small>,
    ],
  },
  textColumn("Input", ({ input, reference }) => input ?? reference),
  textColumn("Baseline", ({ baseline }) => baseline.response),
  textColumn("Candidate", ({ candidate }) => candidate.response),
];

function ChangeDetail({ input, reference, baseline, candidate, cut_at }: Changed): VNode {
  return (
    <>
      {cut_at !== undefined && (
        <p class="warn">
          This file holds only the first {count(cut_at)} characters of each text. The page of{" "}
          <code>evalweir serve</code> has them whole.
        </p>
      )}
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
