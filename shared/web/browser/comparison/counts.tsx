/** Links from a comparison's counts to the rows behind them. */
import type { ComponentChildren, VNode } from "preact";
import type { Change, MetricDifference } from "../../../results/compare/comparison.ts";
import { OutcomeBar } from "../charts/outcome-bar.tsx";
import { count } from "../format.ts";
import { isServed } from "../links.ts";
import { RowsLink } from "../rows/rows-table.tsx";

export interface Counted {
  /** The keys of the address that choose a list of changes. */
  view: { candidate: string; metric: string };
  where?: string[];
}

export function ChangeLink(
  props: Counted & { change?: Change; label?: string; children: ComponentChildren },
): VNode {
  const { view, where = [], change, label, children } = props;
  // A file holds too few rows for a slice, and no level ones.
  if (!isServed && (where.length > 0 || change === "level")) return <>{children}</>;
  return (
    <RowsLink where={where} also={{ ...view, change }} label={label}>
      {children}
    </RowsLink>
  );
}

export function ChangeBar(props: Counted & Pick<MetricDifference, "wins" | "ties" | "losses">): VNode {
  const { view, where, wins, ties, losses } = props;
  const link = (change: Change, amount: number): ComponentChildren =>
    amount === 0 ? (
      "0"
    ) : (
      <ChangeLink {...{ view, where, change }} label={`${count(amount)} ${change}`}>
        {count(amount)}
      </ChangeLink>
    );
  return (
    <OutcomeBar
      amounts={[wins, ties, losses]}
      labels={[link("better", wins), link("level", ties), link("worse", losses)]}
    />
  );
}
