/** A run's report. */
import type { VNode } from "preact";
import type { Usage } from "../../../models/model.ts";
import { sampleText } from "../../../results/sample.ts";
import { dollars } from "../../../util/number-text.ts";
import type { ReportPage } from "../../page.ts";
import { Badge, GateBadge } from "../components/badge.tsx";
import { Gate } from "../components/gate.tsx";
import { Layout, Notice, Tile } from "../components/layout.tsx";
import { count, duration, fileName, percent, plural, time, words } from "../format.ts";
import { experimentLink, isServed } from "../links.ts";
import { Classes } from "./classes.tsx";
import { Failures } from "./failures.tsx";
import { Fields } from "./fields.tsx";
import { Metrics } from "./metrics.tsx";
import { RunRows } from "./rows.tsx";
import { Setup } from "./setup.tsx";
import { Slices } from "./slices.tsx";

export function Report({ summary, slices, firstReasons, leftOut, rows }: ReportPage): VNode {
  const { run, metadata, gate, statistics } = summary;
  const { experiment } = metadata;
  const [file = "rows", ...otherFiles] = run.dataset;
  return (
    <Layout
      title={metadata.experiment_run ?? fileName(file)}
      place="Runs"
      badges={[<Badge state={run.status} />, gate && <GateBadge passed={gate.passed} />]}
      facts={[
        experiment && (isServed ? <a href={experimentLink(experiment)}>{experiment}</a> : experiment),
        run.spec.model,
        sampleText(run.sample),
        (metadata.experiment_run || otherFiles.length > 0) && (
          <span title={file}>
            {fileName(file)}
            {otherFiles.length > 0 && " and more files"}
          </span>
        ),
        time(run.started_at),
        <code>{run.id}</code>,
      ]}
    >
      {run.progress !== undefined && <progress aria-label="Progress" value={run.progress} />}
      {run.error && (
        <Notice tone={run.status === "failed" ? "bad" : "warn"} title={words(run.error.code)}>
          {run.error.message}
        </Notice>
      )}
      {leftOut.length > 0 && (
        <Notice tone="warn" title="Shortened">
          To stay small, this page leaves out {leftOut.join(", ")}. All of it is in summary.json.
        </Notice>
      )}
      {(summary.summary_metrics.row_count! > 0 || !run.error) && <Totals summary={summary} />}
      {gate && !gate.passed && <Gate title="Gate" gate={gate} />}
      {Object.keys(statistics).length > 0 && <Metrics summary={summary} />}
      {run.failed_rows > 0 && <Failures statistics={statistics} firstReasons={new Map(firstReasons)} />}
      {gate?.passed && <Gate title="Gate" gate={gate} />}
      {slices.map((table) => (
        <Slices summary={summary} table={table} />
      ))}
      {Object.entries(statistics).map(([name, figures]) => (
        <Classes name={name} figures={figures} />
      ))}
      {Object.entries(statistics).map(([name, figures]) => (
        <Fields name={name} figures={figures} />
      ))}
      {run.finished_at && summary.summary_metrics.row_count! > 0 && (
        <RunRows summary={summary} slices={slices} rows={rows} />
      )}
      <Setup summary={summary} />
    </Layout>
  );
}

function Totals({ summary: { run, summary_metrics } }: Pick<ReportPage, "summary">): VNode {
  const rows = summary_metrics.row_count ?? 0;
  const ended = run.finished_at ? Date.parse(run.finished_at) : Date.now();
  return (
    <dl class="card tiles">
      <Tile
        label={run.finished_at ? "Rows" : "Rows so far"}
        value={count(rows)}
        note={sampleText(run.sample) && `sampled from ${count(run.sample!.of)}`}
      />
      <Tile
        label="Rows with a failure"
        value={count(run.failed_rows)}
        note={run.failed_rows > 0 && percent(run.failed_rows / rows)}
        tone={run.failed_rows > 0 ? "bad" : undefined}
      />
      {!!run.traces_left_out && (
        <Tile label="Traces left out" value={count(run.traces_left_out)} note="no model call" />
      )}
      <Tile label="Time" value={duration(Math.max(0, ended - Date.parse(run.started_at)) / 1000)} />
      {run.usage.calls + run.usage.cached > 0 && <ModelTotals {...run.usage} />}
    </dl>
  );
}

function ModelTotals({
  calls,
  cached,
  usd,
  unconfirmed_usd,
  input_tokens = 0,
  output_tokens = 0,
}: Usage): VNode {
  const tokens = input_tokens + output_tokens;
  return (
    <>
      <Tile label="Model calls" value={count(calls)} note={cached > 0 && plural(cached, "cache hit")} />
      <Tile
        label={unconfirmed_usd ? "Cost, at most" : "Cost"}
        value={calls > 0 && usd === 0 ? "unknown" : dollars(usd)}
        note={tokens > 0 && plural(tokens, "token")}
      />
    </>
  );
}
