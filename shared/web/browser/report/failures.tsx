/** The report's table of failures, with a line for each metric and code. */
import type { VNode } from "preact";
import type { Summary } from "../../../results/summary.ts";
import { failureLines, type FirstReason } from "../../../stats/first-reasons.ts";
import { Section } from "../components/layout.tsx";
import { useLoaded } from "../components/request.ts";
import { Table } from "../components/table.tsx";
import { withFailure } from "../rows/conditions.ts";
import type { RowsSource } from "../rows/source.ts";
import { TableRow } from "../rows/table-row.ts";
import { Count } from "./count.tsx";

interface FailuresProps {
  statistics: Summary["statistics"];
  firstReasons: FirstReason[];
  /** Undefined while there are no rows to read. */
  source: RowsSource | undefined;
}

export function Failures({ statistics, firstReasons, source }: FailuresProps): VNode {
  return (
    <Section title="Failures" note="A failed row has no score, and is not in the mean.">
      <Table
        items={failureLines(statistics, firstReasons)}
        pageSize={10}
        columns={[
          {
            head: "Code",
            style: "tight",
            value: ({ code }) => code,
            cell: ({ code }) => <code class="bad">{code}</code>,
          },
          {
            head: "Rows",
            style: "number",
            value: ({ rows }) => rows,
            cell: ({ metric, code, rows }) => <Count rows={rows} where={[withFailure(metric, code)]} />,
          },
          { head: "Metric", style: "name", value: ({ metric }) => metric },
          {
            head: "First reason",
            style: "text",
            cell: ({ metric, code, reason }) =>
              reason ?? (source && <ReasonInRows {...{ source, metric, code }} />),
          },
        ]}
      />
    </Section>
  );
}

function ReasonInRows({ source, metric, code }: { source: RowsSource; metric: string; code: string }): VNode {
  const where = withFailure(metric, code);
  const { value, problem } = useLoaded(`${source.key} ${where}`, async (signal) => {
    const [line] = (await source.page({ search: "", sort: "", where: [where] }, 0, 1, signal)).lines;
    return line ? new TableRow(line, undefined, undefined).failure(metric)?.detail : "(in result.json)";
  });
  return <>{value ?? problem}</>;
}
