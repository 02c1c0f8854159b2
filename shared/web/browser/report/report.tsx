/** A run's report. */
import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import type { Usage } from "../../../models/model.ts";
import { sampleText } from "../../../results/sample.ts";
import { dollars } from "../../../util/number-text.ts";
import type { ReportPage } from "../../page.ts";
import { Badge, GateBadge } from "../components/badge.tsx";
import { Gate } from "../components/gate.tsx";
import { Layout, Notice, Tile } from "../components/layout.tsx";
import { count, duration, fileName, percent, plural, time, words } from "../format.ts";
import { Labels } from "../labels/labels.tsx";
import { experimentLink, isServed } from "../links.ts";
import { withStatus } from "../rows/conditions.ts";
import type { RowsSource } from "../rows/source.ts";
import { Classes } from "./classes.tsx";
import { Count, HasRows } from "./count.tsx";
import { Failures } from "./failures.tsx";
import { Fields } from "./fields.tsx";
import { LoggedFigures, Metrics } from "./metrics.tsx";
import { RunRows, sourceOf } from "./rows.tsx";
import { Setup } from "./setup.tsx";
import { Slices } from "./slices.tsx";

export function Report(page: ReportPage): VNode {
  const { run, summary_metrics, statistics } = page.summary;
  // A served run has its table once it is done. Until then its summary has a `progress`.
  const hasTable = isServed ? run.progress === undefined && !page.isGone : true;
  const hasRows = hasTable && summary_metrics.row_count! > 0 && Object.keys(statistics).length > 0;
  const source = useMemo(() => (hasRows ? sourceOf(page) : undefined), [hasRows]);
  return (
    <HasRows value={hasRows}>
      <Sections {...page} source={source} />
    </HasRows>
  );
}

function Sections(page: ReportPage & { source: RowsSource | undefined }): VNode {
  const { summary, slices, firstReasons, leftOut, isGone, source } = page;
  const { run, metadata, gate, statistics } = summary;
  const { experiment } = metadata;
  const [file = "rows", ...otherFiles] = run.dataset;
  return (
    <Layout
      title={metadata.experiment_run ?? fileName(file)}
      place="Runs"
      badges={[
        <Badge state={isGone ? "result removed" : run.status} />,
        gate && <GateBadge passed={gate.passed} />,
      ]}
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
      {isGone && (
        <Notice tone="bad" title="The result is gone">
          This run ended, but its result is no longer in {run.output}. Restore that folder, or evaluate the
          dataset again.
        </Notice>
      )}
      {leftOut.length > 0 && (
        <Notice tone="warn" title="Shortened">
          To stay small, this page leaves out {leftOut.join(", ")}. All of it is in summary.json.
        </Notice>
      )}
      {(summary.summary_metrics.row_count! > 0 || !run.error) && <Totals summary={summary} />}
      {gate && !gate.passed && <Gate title="Gate" gate={gate} />}
      {Object.keys(statistics).length > 0 ? (
        <Metrics summary={summary} />
      ) : (
        <LoggedFigures summary={summary} />
      )}
      {run.failed_rows > 0 && (
        <Failures statistics={statistics} firstReasons={firstReasons} source={source} />
      )}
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
      {source && isServed && <Labels summary={summary} />}
      {source && <RunRows {...page} source={source} />}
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
        value={<Count rows={rows} where={[]} />}
        note={sampleText(run.sample) && `sampled from ${count(run.sample!.of)}`}
      />
      <Tile
        label="Rows with a failure"
        value={<Count rows={run.failed_rows} where={[withStatus("*", "failed")]} />}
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
