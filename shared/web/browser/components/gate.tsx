/** The section that lists a gate's checks. */
import type { VNode } from "preact";
import { adjustmentNote } from "../../../results/compare/wording.ts";
import { baselineTitle, comparisonsIn } from "../../../results/gate/gate.ts";
import { settledNote } from "../../../results/sample.ts";
import type { GateResult } from "../../../results/summary.ts";
import { words } from "../format.ts";
import { Badge } from "./badge.tsx";
import { Notice, Section } from "./layout.tsx";
import { Table } from "./table.tsx";

export function Gate({ title, gate }: { title: string; gate: GateResult }): VNode {
  const against = gate.baseline && `Against the baseline ${baselineTitle(gate)}.`;
  return (
    <Section
      title={title}
      note={
        [against, adjustmentNote(comparisonsIn(gate)), settledNote(gate)].filter(Boolean).join(" ") ||
        undefined
      }
    >
      {gate.warning && (
        <Notice tone="warn" title="Paired rows differ">
          {gate.warning}
        </Notice>
      )}
      {gate.error && (
        <Notice tone="bad" title={words(gate.error.code)}>
          {gate.error.message}
        </Notice>
      )}
      {gate.checks.length > 0 && (
        <Table
          items={gate.checks.toSorted((a, b) => Number(a.passed) - Number(b.passed))}
          columns={[
            { head: "Result", cell: ({ passed }) => <Badge state={passed ? "passed" : "failed"} /> },
            { head: "Metric", style: "name", value: ({ metric }) => metric },
            { head: "Rule", style: "tight", value: ({ rule }) => words(rule) },
            { head: "Why", style: "wide", cell: ({ detail }) => detail },
          ]}
        />
      )}
    </Section>
  );
}
