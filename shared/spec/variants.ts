/** Expands a spec with a `matrix` into the specs of its variants. */
import { Refusal } from "../util/errors.ts";
import { type Cell, cellsOf } from "./matrix.ts";
import type { Spec } from "./spec.ts";

export interface Variant {
  name: string;
  cell: Cell;
  spec: Spec;
}

/** A spec without a matrix is its own only variant. */
export function variantsOf({ matrix, ...spec }: Spec): Variant[] {
  if (!matrix) return [{ name: "", cell: {}, spec }];
  const twice = (["model", "prompt_template", "system_instruction"] as const).find(
    (key) => matrix[key] && spec[key] !== undefined,
  );
  if (twice) throw new Refusal("bad_spec", `\`${twice}\` is both in the matrix and beside it; remove one`);
  if (!matrix.model && spec.model === undefined)
    throw new Refusal("bad_spec", "a matrix generates its responses, so name a `model`, in it or beside it");
  return cellsOf(matrix).map(({ cell, name }) => ({
    name,
    cell,
    spec: {
      ...spec,
      ...cell,
      ...(cell.generation && { generation: { ...spec.generation, ...cell.generation } }),
      run: (spec.run === undefined ? name : `${spec.run}: ${name}`).slice(-200),
    },
  }));
}
