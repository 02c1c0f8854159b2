/** The table of a metric's difference in each slice of one column. */
import type { VNode } from "preact";
import type { SliceDifferences } from "../../../results/compare/comparison.ts";
import { lostText } from "../../../results/compare/wording.ts";
import { IntervalMark } from "../charts/interval-mark.tsx";
import { extentOf } from "../charts/scale.ts";
import { Section } from "../components/layout.tsx";
import { Table } from "../components/table.tsx";
import { between, count, decimal, NONE, signed } from "../format.ts";
import { inSlice } from "../rows/conditions.ts";
import { ChangeBar, ChangeLink, type Counted } from "./counts.tsx";

export function SliceDifferenceTable({
  slices,
  name,
  view,
}: Counted & { slices: SliceDifferences; name: string }): VNode {
  const { column, values, groups } = slices;
  const range = extentOf([0, ...groups.flatMap(({ difference, ci95 }) => [difference, ...(ci95 ?? [])])]);
  const part = groups.length < values ? ` The first ${count(groups.length)} of ${count(values)} slices.` : "";
  const rowsOf = (value: string): Counted => ({ view, where: [inSlice(column, value)] });
  return (
    <Section
      title={`By ${column}`}
      note={`The difference in ${name}, starting with the slice where worse rows most outnumber better ones. These 95% intervals do not allow for the number of slices.${part}`}
    >
      <Table
        items={groups}
        pageSize={10}
        columns={[
          {
            head: column,
            style: "name",
            value: ({ value }) => value,
            cell: ({ value, lost }) => [
              <ChangeLink {...rowsOf(value)}>{value}</ChangeLink>,
              lost > 0 && (
                <small class="bad">
                  <ChangeLink {...rowsOf(value)} change="lost">
                    {lostText({ lost })}
                  </ChangeLink>
                </small>
              ),
            ],
          },
          { head: "Baseline", style: "number", cell: ({ baseline }) => decimal(baseline) },
          { head: "Candidate", style: "number", cell: ({ candidate }) => decimal(candidate) },
          {
            head: "Difference",
            style: "number",
            value: ({ difference }) => difference,
            cell: ({ difference, ci95 }) => [
              <b>{difference === null ? NONE : signed(difference)}</b>,
              <small>{between(ci95, signed)}</small>,
            ],
          },
          {
            head: "Against zero",
            cell: ({ difference, ci95 }) => (
              <IntervalMark value={difference} interval={ci95} range={range} against={0} />
            ),
          },
          {
            head: "Rows better, level, worse",
            cell: (group) => <ChangeBar {...group} {...rowsOf(group.value)} />,
          },
        ]}
      />
    </Section>
  );
}
