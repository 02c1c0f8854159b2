/** The comparison page. */
import type { VNode } from "preact";
import { commonSampleText, rowsText, sampleText } from "../../../results/sample.ts";
import type { ComparisonPage } from "../../page.ts";
import { Badge, GateBadge } from "../components/badge.tsx";
import { Gate } from "../components/gate.tsx";
import { Layout, Notice, Section } from "../components/layout.tsx";
import { Table } from "../components/table.tsx";
import { plural } from "../format.ts";
import { isServed, runLink } from "../links.ts";
import { Bars } from "./bars.tsx";
import { Changes } from "./changes.tsx";
import { meansOf } from "./means.ts";
import { Radar } from "./radar.tsx";
import { RunName } from "./run-name.tsx";
import { TradeOff } from "./trade-off.tsx";
import { Verdicts } from "./verdicts.tsx";

type Props = Pick<ComparisonPage, "comparison">;

export function ComparisonView({ comparison, choice }: ComparisonPage): VNode {
  const { runs, candidates, gate, paired_by, group_by } = comparison;
  const challengers = runs.length === 2 ? runs[1]!.name : plural(runs.length - 1, "run");
  const isPaired = candidates.length > 0;
  const common = commonSampleText(runs);
  const samples = common
    ? [`each is ${common}`]
    : runs.map(({ name, sample }) => sampleText(sample) && `${name} is ${sampleText(sample)}`);
  return (
    <Layout
      title={
        choice ? `A matrix of ${plural(runs.length, "variant")}` : `${challengers} against ${runs[0]!.name}`
      }
      badges={gate && <GateBadge passed={gate.passed} />}
      facts={[
        isPaired && `Rows paired by ${paired_by.join(", ")}`,
        group_by && `clustered by ${group_by}`,
        ...samples,
      ]}
    >
      {choice && (
        <Notice tone={choice.ship ? "good" : "warn"} title={choice.text.split("\n")[0]!}>
          {choice.text.split("\n").slice(1).join(" ")}
        </Notice>
      )}
      {!isPaired && (
        <Notice tone="warn" title="Means only">
          Vertex AI's SDK logs a run's summary and no rows, so there are no verdicts or ranks. A metric that
          evalweir does not know is drawn as if higher were better.
        </Notice>
      )}
      {candidates.length !== 1 && <Overview comparison={comparison} />}
      {candidates.map((candidate, i) => (
        <>
          <Verdicts comparison={comparison} index={i + 1} />
          {candidate.gate && <Gate title={`Gate for ${runs[i + 1]!.name}`} gate={candidate.gate} />}
        </>
      ))}
      {candidates.length === 1 && <Overview comparison={comparison} />}
      <Changes
        comparison={comparison}
        pairBy={choice && String(paired_by) !== "id" ? paired_by : undefined}
      />
      <Section title="Runs">
        <Table
          items={runs.map((run, index) => ({ ...run, index }))}
          columns={[
            { head: "Run", style: "name", cell: ({ index }) => <RunName runs={runs} index={index} /> },
            {
              head: "Id",
              style: "tight",
              cell: ({ id }) => <code>{isServed ? <a href={runLink(id)}>{id}</a> : id}</code>,
            },
            { head: "Status", cell: ({ status }) => <Badge state={status} /> },
            { head: "Rows", style: "number", cell: ({ rows, sample }) => rowsText(rows, sample?.of) },
            { head: "Model", style: "tight", value: ({ model }) => model },
            { head: "Prompt template", style: "wide", value: ({ prompt_template }) => prompt_template },
          ]}
        />
      </Section>
    </Layout>
  );
}

function Overview({ comparison }: Props): VNode | null {
  // Runs that only a judge compared have no means of their own.
  if (meansOf(comparison).length === 0) return null;
  const isPaired = comparison.candidates.length > 0;
  return (
    <>
      <Section
        title={isPaired ? "Means and ranking" : "Means"}
        note={
          isPaired &&
          "Over all of each run's rows, with 95% intervals. A run's rank is 1 plus the number of runs that are clearly better; = marks a tie."
        }
      >
        <div class="overview">
          <Radar comparison={comparison} />
          <Bars comparison={comparison} />
        </div>
      </Section>
      <TradeOff comparison={comparison} />
    </>
  );
}
