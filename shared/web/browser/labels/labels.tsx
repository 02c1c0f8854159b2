/** The section of a served run's page in which a person checks a judge against labels of their own. */
import type { VNode } from "preact";
import type { Calibration } from "../../../results/calibrate/calibrate.ts";
import type { ReportPage } from "../../page.ts";
import { navigate, useAddress } from "../components/address.tsx";
import { Section, Tile } from "../components/layout.tsx";
import { Select } from "../components/search.tsx";
import { Table } from "../components/table.tsx";
import { between, count, decimal, percent, plural } from "../format.ts";
import { runPath } from "../report/rows.tsx";
import { RowDetail, Score } from "../rows/row-detail.tsx";
import { addressNumberOf, placeIn } from "../rows/rows-table.tsx";
import { choiceName, LabelDialog, Unsaved } from "./label-dialog.tsx";
import { useRowsAt } from "./labelled-rows.ts";
import { type LabelState, useLabels } from "./use-labels.ts";

const MAX_DISAGREEMENTS = 200;
const TITLE = "Labels";
const NOTE = "Label a random sample without seeing the scores, to learn how far they can be trusted.";

type Props = Pick<ReportPage, "summary">;

export function Labels({ summary }: Props): VNode | null {
  const address = useAddress();
  const scored = Object.entries(summary.statistics).filter(([, figures]) => figures.scored > 0);
  if (scored.length === 0) return null;
  const names = scored.map(([name]) => name);
  const judge = scored.find(([, { signature }]) => signature.includes("|judge:"))?.[0];
  // Opening a metric reads every row, which a run without a judge is spared until someone asks.
  const metric = names.find((name) => name === address.get("labels")) ?? judge;
  const options = metric === undefined ? [undefined, ...names] : names;
  const select = options.length > 1 && (
    <Select
      label="Metric to label"
      options={options.map((name) => name ?? "Choose a metric")}
      chosen={options.indexOf(metric)}
      onChoose={(place) => navigate({ labels: options[place], label: undefined })}
    />
  );
  if (metric === undefined) return <Section title={TITLE} note={NOTE} tools={select} />;
  return <MetricLabels key={metric} {...{ summary, metric, select }} place={placeIn(address, "label")} />;
}

function MetricLabels(
  props: Props & { metric: string; select: VNode | false; place: number | undefined },
): VNode {
  const { summary, metric, select, place } = props;
  const state = useLabels(`${runPath(summary.run.id)}/labels`, metric);
  const { stored, labels } = state;
  const next = Math.max(0, stored?.sample.findIndex((position) => !labels.has(position)) ?? 0);
  const isLabelling = place !== undefined && stored?.sample[place] !== undefined;
  const start = (
    <button
      class="control primary"
      disabled={!stored}
      onClick={() => navigate({ labels: metric, label: addressNumberOf(next), row: undefined })}
    >
      {labels.size > 0 ? "Go on labelling" : "Label a sample"}
    </button>
  );
  return (
    <Section title={TITLE} note={NOTE} tools={[select, start]}>
      {!isLabelling && <Unsaved state={state} />}
      {stored?.calibration && <Figures {...stored.calibration} />}
      {stored?.calibration && !isLabelling && <Disagreements {...{ summary, metric, state }} />}
      {isLabelling && <LabelDialog {...{ summary, metric, state, place }} />}
    </Section>
  );
}

function Figures({ rows, agreement, spearman, means: { judge, labels, corrected } }: Calibration): VNode {
  return (
    <dl class="card tiles">
      <Tile
        label="Labelled"
        value={count(rows.labelled)}
        note={`of ${count(rows.labelled + rows.unlabelled)} scored`}
      />
      {agreement ? (
        <>
          <Tile
            label="Agreement"
            value={percent(agreement.accuracy)}
            note={between(agreement.accuracy_ci95, percent)}
          />
          <Tile label="Kappa" value={decimal(agreement.kappa)} note="0 is chance" />
        </>
      ) : (
        <Tile label="Rank correlation" value={decimal(spearman)} note="of score and label" />
      )}
      <Tile label="Mean score" value={decimal(judge)} note="all scored rows" />
      {rows.unlabelled === 0 ? (
        <Tile label="Mean label" value={decimal(labels)} note="every row has one" />
      ) : (
        <Tile
          label="Corrected mean"
          value={decimal(corrected?.mean)}
          note={corrected ? between(corrected.ci95) : "needs three labels"}
        />
      )}
    </dl>
  );
}

function Disagreements({ summary, metric, state }: Props & { metric: string; state: LabelState }): VNode {
  const { disagreements } = state.stored!;
  const shown = disagreements.slice(0, MAX_DISAGREEMENTS);
  const { value: rows, problem } = useRowsAt(
    summary.run,
    shown.map(({ position }) => position),
  );
  if (shown.length === 0) return <p class="note">No label disagrees with its score.</p>;
  const items = shown.flatMap(({ position, label }) =>
    rows?.has(position) ? { row: rows.get(position)!, label: choiceName(state, label) } : [],
  );
  return (
    <>
      <h3>
        {plural(disagreements.length, "row")} where label and score disagree
        {shown.length < disagreements.length && `; the ${shown.length} furthest apart`}
      </h3>
      <Table
        items={items}
        pageSize={5}
        empty={problem ?? "Loading…"}
        columns={[
          { head: "id", style: "name", value: ({ row }) => row.label },
          { head: "response", style: "text", cell: ({ row }) => row.preview("response") },
          { head: "Label", style: "tight", value: ({ label }) => label },
          {
            head: metric,
            style: "number",
            value: ({ row }) => row.score(metric),
            cell: ({ row }) => <Score {...row.outcome(metric)} figures={summary.statistics[metric]!} />,
          },
          { head: "Explanation", style: "text", cell: ({ row }) => row.outcome(metric).comment },
        ]}
        detail={{
          title: ({ row, label }) => `Row ${row.label}, labelled ${label}`,
          body: ({ row }) => <RowDetail row={row} scales={summary.statistics} />,
        }}
      />
    </>
  );
}
