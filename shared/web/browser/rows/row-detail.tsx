/** One row of a report in full: its texts, scores and explanations. */
import type { VNode } from "preact";
import type { DescribedStatistics } from "../../../results/summary.ts";
import { goodness } from "../charts/scale.ts";
import { Badge } from "../components/badge.tsx";
import { Field } from "../components/dialog.tsx";
import { decimal, textOf, words } from "../format.ts";
import { Claims, holdsClaims } from "./claims.tsx";
import { contentOf } from "./row-content.tsx";
import type { RowOutcome, TableRow } from "./table-row.ts";

/** The scale of each metric, by name. With its signature, a diff follows the metric's options. */
export type Scales = Record<string, Pick<DescribedStatistics, "range" | "better"> & { signature?: string }>;

interface RowInputsProps {
  row: TableRow;
  /** Other columns that a judge saw. */
  more: string[];
  /** Two columns to show as A and B, without their names or a diff's colours. */
  pair?: string[];
}

/** What the model was given and gave. Any other column might give a verdict away. */
export function RowInputs({ row, more, pair = [] }: RowInputsProps): VNode {
  const blocks = contentOf(row, []).filter(({ columns }) => !columns.some((column) => pair.includes(column)));
  const shown = [...pair, ...blocks.flatMap(({ columns }) => columns)];
  const texts = [
    ...new Set(["system_instruction", "context", ...(pair.length > 0 ? ["reference"] : []), ...more]),
  ].filter((column) => !shown.includes(column));
  return (
    <>
      {texts.flatMap((column) => row.texts(column).map((text) => <Field label={column}>{text}</Field>))}
      {blocks.map(({ view }) => view)}
      {pair.length > 0 && (
        <div class="pair">
          {pair.map((column, side) => (
            <Field label={"AB"[side]}>{row.texts(column).join("\n\n")}</Field>
          ))}
        </div>
      )}
    </>
  );
}

export function RowDetail({ row, scales }: { row: TableRow; scales: Scales }): VNode {
  const metrics = Object.entries(scales);
  const signatures = metrics.flatMap(([, { signature }]) => signature ?? []);
  const relevant = metrics.map(([name]) => row.read.cells[`${name}/relevant`]).find(Array.isArray);
  const blocks = contentOf(row, signatures, relevant as boolean[] | undefined);
  const shown = ["id", ...blocks.flatMap(({ columns }) => columns)].map((name) => row.pathOf(name));
  const others = row.columns(Object.keys(scales)).filter(([column]) => !shown.includes(column));

  return (
    <>
      <dl class="scores">
        {metrics.map(([name, figures]) => {
          const outcome = row.outcome(name);
          return (
            <div>
              <dt>{name}</dt>
              <dd>
                <Score {...outcome} figures={figures} />
              </dd>
              <dd class="comment" dir="auto">
                {outcome.comment}
                {outcome.details
                  .filter(([, value]) => !relevant || value !== relevant)
                  .map(([key, value]) =>
                    holdsClaims(key, value) ? (
                      <Claims claims={value} />
                    ) : (
                      <div class="note">
                        {words(key)}: {textOf(value)}
                      </div>
                    ),
                  )}
              </dd>
            </div>
          );
        })}
      </dl>
      {blocks.map(({ view }) => view)}
      {others.map(([column, text]) => (
        <Field label={column}>{text}</Field>
      ))}
    </>
  );
}

/** A score, tinted by how good it is on the metric's scale. */
export function Score({ score, status, comment, figures }: RowOutcome & { figures: Scales[string] }): VNode {
  if (score === null) {
    return (
      <span title={comment}>
        <Badge state={status}>{status === "failed" ? status : "n/a"}</Badge>
      </span>
    );
  }
  const { range, better } = figures;
  const lean = range ? 2 * goodness(score, range, better) - 1 : 0;
  return (
    <span
      class={`score shaded ${lean < 0 ? "low" : "good"}`}
      style={{ "--share": Math.abs(lean) / 2 }}
      title={comment}
    >
      {Number.isInteger(score) ? score : decimal(score)}
    </span>
  );
}
