/** A radar chart of the compared runs' means. */
import type { VNode } from "preact";
import type { Comparison } from "../../../results/compare/comparison.ts";
import { goodness } from "../charts/scale.ts";
import { decimal } from "../format.ts";
import { meansOf } from "./means.ts";
import { colourOf, RunName } from "./run-name.tsx";

/** Fewer spokes make only a line. */
const MIN_SPOKES = 3;
const RADIUS = 120;
const RINGS = [0.25, 0.5, 0.75, 1];
const LABEL_LENGTH = 16;

/** Each spoke runs from the worst score on a metric's scale to the best, so outward is always better. */
export function Radar({ comparison }: { comparison: Comparison }): VNode | null {
  const spokes = meansOf(comparison);
  if (spokes.length < MIN_SPOKES) return null;
  // Long names often differ only in the part that would be cut off.
  const isNumbered = spokes.some(({ name }) => name.length > LABEL_LENGTH);
  const at = (spoke: number, reach: number): { x: number; y: number } => {
    const angle = (2 * Math.PI * spoke) / spokes.length;
    return { x: RADIUS * reach * Math.sin(angle), y: -RADIUS * reach * Math.cos(angle) };
  };
  const pointsOf = (index: number): { x: number; y: number; caption: string }[] =>
    spokes.flatMap(({ name, range, better, runs }, spoke) => {
      const mean = runs.find((run) => run.index === index)?.mean;
      if (mean == null) return [];
      const caption = `${comparison.runs[index]!.name}, ${name}: ${decimal(mean)}`;
      return { ...at(spoke, goodness(mean, range, better)), caption };
    });

  return (
    <figure class="card radar" aria-label="Radar chart">
      <svg viewBox="-215 -150 430 300" role="img" aria-label="The means of the bar chart, one spoke a metric">
        {RINGS.map((ring) => (
          <circle class="grid" r={RADIUS * ring} />
        ))}
        {spokes.map(({ name }, spoke) => {
          const [end, label] = [at(spoke, 1), at(spoke, 1.1)];
          return (
            <>
              <line class="grid" x2={end.x} y2={end.y} />
              <text
                {...label}
                text-anchor={Math.abs(label.x) < 20 ? "middle" : label.x > 0 ? "start" : "end"}
              >
                {isNumbered ? spoke + 1 : name}
              </text>
            </>
          );
        })}
        {comparison.runs.map((_, index) => {
          const points = pointsOf(index);
          return (
            <g class="series" style={colourOf(index)}>
              <polygon points={points.map(({ x, y }) => `${x},${y}`).join(" ")} />
              {points.map(({ x, y, caption }) => (
                <circle cx={x} cy={y} r="3">
                  <title>{caption}</title>
                </circle>
              ))}
            </g>
          );
        })}
      </svg>
      <figcaption>
        {isNumbered && (
          <ol class="spokes note">
            {spokes.map(({ name }) => (
              <li>{name}</li>
            ))}
          </ol>
        )}
        <div class="legend">
          {comparison.runs.map((_, index) => (
            <RunName runs={comparison.runs} index={index} />
          ))}
        </div>
        <p class="note">The centre is each metric's worst score, and the rim its best.</p>
      </figcaption>
    </figure>
  );
}
