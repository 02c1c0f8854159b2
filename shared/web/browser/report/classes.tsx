/** The report's section for a classification metric: its confusion matrix and figures by class. */
import type { VNode } from "preact";
import type { MetricStatistics } from "../../../results/summary.ts";
import { Section } from "../components/layout.tsx";
import { Table } from "../components/table.tsx";
import { count, decimal } from "../format.ts";
import { isServed } from "../links.ts";
import { condition } from "../rows/conditions.ts";
import { Count } from "./count.tsx";

interface Confusion {
  labels: string[];
  matrix: number[][];
  /** For each reference, the responses that were none of the labels. */
  unlisted: number[];
}

interface ClassFigures {
  per_class?: { label: string; precision: number; recall: number; f1: number; support: number }[] | null;
  confusion?: Confusion | null;
  note?: string;
}

export function Classes({ name, figures }: { name: string; figures: MetricStatistics }): VNode | null {
  const { per_class: classes, confusion, note } = figures as ClassFigures;
  if (!classes && !note) return null;
  return (
    <Section title={`Classes of ${name}`} note={note}>
      <div class="pair">
        {confusion && <ConfusionMatrix {...confusion} name={name} />}
        {classes && (
          <Table
            items={classes}
            columns={[
              { head: "Class", style: "name", value: ({ label }) => label },
              {
                head: "Rows",
                style: "number",
                value: ({ support }) => support,
                cell: ({ support, label }) => <ClassCount name={name} rows={support} expected={label} />,
              },
              ...(["precision", "recall", "f1"] as const).map((key) => ({
                head: key,
                style: "number" as const,
                value: (scores: Record<typeof key, number>) => scores[key],
                cell: (scores: Record<typeof key, number>) => decimal(scores[key]),
              })),
            ]}
          />
        )}
      </div>
    </Section>
  );
}

/** Only a server can find a class's rows, since that takes the metric's own code. */
function ClassCount(props: { name: string; rows: number; expected: string; predicted?: string }): VNode {
  const { name, rows, ...sides } = props;
  const where = Object.entries(sides).map(([side, label]) => condition(`${name}/${side}`, "=", label));
  return isServed ? <Count rows={rows} where={where} /> : <>{count(rows)}</>;
}

function ConfusionMatrix({ name, labels, matrix, unlisted }: Confusion & { name: string }): VNode {
  const anyUnlisted = unlisted.some((rows) => rows > 0);
  const heads = anyUnlisted ? [...labels, "(other)"] : labels;
  return (
    <div class="card scroll">
      <table class="confusion" aria-label="Confusion matrix">
        <thead>
          <tr>
            <td class="note">reference ↓ response →</td>
            {heads.map((label) => (
              <th scope="col" title={label}>
                {label}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {labels.map((label, row) => {
            const cells = [...matrix[row]!, unlisted[row]!].slice(0, heads.length);
            const total = cells.reduce((sum, rows) => sum + rows, 0);
            return (
              <tr>
                <th scope="row" title={label}>
                  {label}
                </th>
                {cells.map((rows, column) => (
                  <td
                    class={rows === 0 ? "note" : column === row ? "shaded good" : "shaded bad"}
                    style={{ "--share": rows / (total || 1) }}
                  >
                    <ClassCount name={name} rows={rows} expected={label} predicted={labels[column] ?? ""} />
                  </td>
                ))}
              </tr>
            );
          })}
        </tbody>
      </table>
    </div>
  );
}
