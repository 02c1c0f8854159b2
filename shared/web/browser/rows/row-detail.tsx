/** One row of a report in full: its texts, scores and explanations. */
import type { VNode } from "preact";
import type { DescribedStatistics } from "../../../results/summary.ts";
import { goodness } from "../charts/scale.ts";
import { Badge } from "../components/badge.tsx";
import { Field } from "../components/dialog.tsx";
import { type Labelled, WordDiff } from "../components/word-diff.tsx";
import { decimal, textOf, words } from "../format.ts";
import { Claims, holdsClaims } from "./claims.tsx";
import type { RowOutcome, TableRow } from "./table-row.ts";

export const INPUTS = ["prompt", "source"];
export const COUNTERPARTS = ["reference", "baseline_model_response"];

/** The scale of each metric, by name. */
export type Scales = Record<string, Pick<DescribedStatistics, "range" | "better">>;

export function RowDetail({ row, scales }: { row: TableRow; scales: Scales }): VNode {
  const metrics = Object.entries(scales);
  const labelled = (column: string): Labelled[] =>
    row
      .texts(column)
      .map((text, i, all) => ({ label: all.length > 1 ? `${column} ${i + 1}` : column, text }));
  const [inputs, responses, counterparts] = [INPUTS, ["response"], COUNTERPARTS].map((columns) =>
    columns.flatMap(labelled),
  ) as [Labelled[], Labelled[], Labelled[]];
  const diffed = responses.length === 1 && counterparts.length > 0;
  const shown = ["id", ...INPUTS, "response", ...COUNTERPARTS]
    .filter((name) => row.texts(name)[0])
    .map((name) => row.pathOf(name));
  const others = row.columns(Object.keys(scales)).filter(([column]) => !shown.includes(column));

  return (
    <>
      {(diffed ? inputs : [...inputs, ...responses, ...counterparts]).map(({ label, text }) => (
        <Field label={label}>{text}</Field>
      ))}
      {diffed && counterparts.map((before) => <WordDiff before={before} after={responses[0]!} />)}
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
                {outcome.details.map(([key, value]) =>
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
