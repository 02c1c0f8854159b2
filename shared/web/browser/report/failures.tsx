/** The report's table of failures by code. */
import type { VNode } from "preact";
import { failuresByCode, type Summary } from "../../../results/summary.ts";
import { Section } from "../components/layout.tsx";
import { Table } from "../components/table.tsx";

interface FailuresProps {
  statistics: Summary["statistics"];
  firstReasons: Map<string, string>;
}

export function Failures({ statistics, firstReasons }: FailuresProps): VNode {
  const alike = failuresByCode(statistics).sort((a, b) => b.rows - a.rows);
  return (
    <Section title="Failures" note="A failed row has no score, and is not in the mean.">
      <Table
        items={alike}
        columns={[
          {
            head: "Code",
            style: "tight",
            value: ({ code }) => code,
            cell: ({ code }) => <code class="bad">{code}</code>,
          },
          { head: "Rows", style: "number", value: ({ rows }) => rows },
          { head: "Metrics", style: "text", value: ({ names }) => names.join(", ") },
          { head: "First reason", style: "text", cell: ({ code }) => firstReasons.get(code) },
        ]}
      />
    </Section>
  );
}
