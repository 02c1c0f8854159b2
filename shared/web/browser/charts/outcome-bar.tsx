/** Draws wins, ties and losses as shares of one bar. */
import type { ComponentChildren, VNode } from "preact";

export type Outcomes = [wins: number, ties: number, losses: number];

const TONES = ["good", "level", "bad"];

export function OutcomeBar({ amounts, labels }: { amounts: Outcomes; labels: ComponentChildren[] }): VNode {
  const total = amounts[0] + amounts[1] + amounts[2];
  return (
    <div class="outcomes">
      <div class="shares" aria-hidden="true">
        {amounts.map(
          (amount, i) => amount > 0 && <i class={TONES[i]} style={{ flexGrow: amount / total }} />,
        )}
      </div>
      <div class="axis">
        {labels.map((label, i) => (
          <span class={TONES[i]}>{label}</span>
        ))}
      </div>
    </div>
  );
}
