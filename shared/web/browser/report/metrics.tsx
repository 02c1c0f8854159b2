/** The report's cards, one for each metric. */
import type { ComponentChildren, VNode } from "preact";
import { isShownFigure } from "../../../results/summary.ts";
import type { ReportPage } from "../../page.ts";
import { Histogram } from "../charts/histogram.tsx";
import { OutcomeBar, type Outcomes } from "../charts/outcome-bar.tsx";
import { Cards, Section } from "../components/layout.tsx";
import { Table } from "../components/table.tsx";
import { between, count, decimal, direction, percent, words } from "../format.ts";
import { condition, withStatus } from "../rows/conditions.ts";
import { Count, ToRows } from "./count.tsx";

type Props = Pick<ReportPage, "summary">;

const OUTCOME_RATES = ["candidate_model_win_rate", "tie_rate", "baseline_model_win_rate"];
const OUTCOME_NAMES = ["wins", "ties", "losses"];

export function Metrics({ summary }: Props): VNode {
  return (
    <Section
      title="Metrics"
      note="The mean of the scored rows, its 95% interval, and how the scores are spread."
    >
      <Cards most={5}>
        {Object.keys(summary.statistics).map((name) => (
          <MetricCard summary={summary} name={name} />
        ))}
      </Cards>
    </Section>
  );
}

/** A run that Vertex AI's SDK logged has only its summary's figures. */
export function LoggedFigures({ summary }: Props): VNode | null {
  const figures = Object.entries(summary.summary_metrics).filter(([name]) => name !== "row_count");
  if (figures.length === 0) return null;
  return (
    <Section title="Metrics" note="As the run logged them. It sent no rows, so there are no intervals.">
      <Table
        items={figures}
        columns={[
          { head: "Figure", style: "name", value: ([name]) => name },
          {
            head: "Value",
            style: "number",
            value: ([, value]) => value,
            cell: ([, value]) => decimal(value),
          },
        ]}
      />
    </Section>
  );
}

function MetricCard({ summary, name }: Props & { name: string }): VNode {
  const { cases, scored, failed, not_applicable, ci95, bounds, corpus, range, better, distribution } =
    summary.statistics[name]!;
  const figures = new Map(
    Object.entries(summary.summary_metrics)
      .filter(([key]) => key.startsWith(`${name}/`) && isShownFigure(key, summary.summary_metrics))
      .map(([key, value]) => [key.slice(name.length + 1), value]),
  );
  const mean = figures.get("mean") ?? null;
  const rates = OUTCOME_RATES.flatMap((key) => figures.get(key) ?? []);
  const others = [...figures].filter(([key]) => key !== "mean" && !OUTCOME_RATES.includes(key));
  if (corpus !== undefined) others.push(["corpus", corpus]);

  return (
    <article class="card metric" aria-label={name}>
      <header>
        <h3>{name}</h3>
        <span class="note">{direction(better)}</span>
      </header>
      <p class="estimate">
        <strong>{decimal(mean)}</strong> <span class="note">{ci95 && between(ci95)}</span>
      </p>
      {rates.length === OUTCOME_RATES.length ? (
        <OutcomeBar
          amounts={rates as Outcomes}
          labels={rates.map((rate, i) => (
            <ToRows
              where={[condition(name, i === 0 ? ">" : i === 1 ? "=" : "<", 0.5)]}
            >{`${percent(rate)} ${OUTCOME_NAMES[i]}`}</ToRows>
          ))}
        />
      ) : (
        distribution.length > 0 && (
          <Histogram
            {...{ distribution, range, mean, ci95 }}
            link={(limits, caption, bar) => (
              <ToRows where={limits.map((limit) => condition(name, ...limit))} label={caption}>
                {bar}
              </ToRows>
            )}
          />
        )
      )}
      <ul class="figures">
        {cases !== undefined && <Figure label="cases" value={count(cases)} />}
        <Figure label="scored" value={<Count rows={scored} where={[withStatus(name, "scored")]} />} />
        <Figure
          label="failed"
          value={<Count rows={failed} where={[withStatus(name, "failed")]} />}
          tone={failed > 0 ? "bad" : undefined}
        />
        {not_applicable > 0 && (
          <Figure
            label="not applicable"
            value={<Count rows={not_applicable} where={[withStatus(name, "not_applicable")]} />}
          />
        )}
        {others.map(([key, value]) => (
          <Figure label={words(key)} value={decimal(value)} />
        ))}
        {failed > 0 && bounds && <Figure label="mean with failed rows" value={between(bounds)} />}
      </ul>
    </article>
  );
}

function Figure({ label, value, tone }: { label: string; value: ComponentChildren; tone?: string }): VNode {
  return (
    <li>
      {label} <b class={tone}>{value}</b>
    </li>
  );
}
