/** A compared run's name and colour. */
import type { VNode } from "preact";
import type { ComparedRun } from "../../../results/compare/comparison.ts";
import { isServed, runLink } from "../links.ts";

const HUES = [185, 55, 290, 345, 135, 245, 95, 20, 315, 160, 215];

/** The baseline is grey, and each candidate has a hue of its own. */
export function colourOf(index: number): { "--series": string } {
  const hue = HUES[(index - 1) % HUES.length];
  return { "--series": index === 0 ? "var(--faint)" : `oklch(var(--series-lightness) 0.13 ${hue})` };
}

export function RunName({ runs, index }: { runs: ComparedRun[]; index: number }): VNode {
  const { id, name } = runs[index]!;
  return (
    <span class="run-name" style={colourOf(index)}>
      {isServed ? <a href={runLink(id)}>{name}</a> : name}
    </span>
  );
}
