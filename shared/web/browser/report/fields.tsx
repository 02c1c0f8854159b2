/** The report's section for `json_match`: the accuracy of each field. */
import type { VNode } from "preact";
import type { MetricStatistics } from "../../../results/summary.ts";
import { Section } from "../components/layout.tsx";
import { Table } from "../components/table.tsx";
import { decimal } from "../format.ts";

interface FieldFigures {
  per_field?: { field: string; accuracy: number; support: number }[] | null;
  per_field_note?: string;
}

export function Fields({ name, figures }: { name: string; figures: MetricStatistics }): VNode | null {
  const { per_field: fields, per_field_note: note } = figures as FieldFigures;
  if (!fields?.length && !note) return null;
  return (
    <Section title={`Fields of ${name}`} note={note}>
      {fields && (
        <Table
          items={fields}
          pageSize={10}
          columns={[
            { head: "Field", style: "name", value: ({ field }) => field },
            { head: "Values", style: "number", value: ({ support }) => support },
            {
              head: "Accuracy",
              style: "number",
              value: ({ accuracy }) => accuracy,
              cell: ({ accuracy }) => decimal(accuracy),
            },
          ]}
        />
      )}
    </Section>
  );
}
