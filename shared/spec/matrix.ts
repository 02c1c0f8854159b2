/** The schema of the spec's `matrix` key, and the variants that it stands for. */
import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { inferenceShape } from "./inference.ts";

const MAX_VARIANTS = 24;

function axis<Value extends z.ZodType>(value: Value): z.ZodOptional<z.ZodArray<Value>> {
  return z
    .array(value, "expected a list of the values to try")
    .min(1)
    .max(MAX_VARIANTS, { abort: true })
    .refine(
      (values) => values.every((one, i) => values.findIndex((other) => isDeepStrictEqual(one, other)) === i),
      "a value is listed twice",
    )
    .optional();
}

const axes = z.strictObject({
  model: axis(inferenceShape.model.unwrap()),
  prompt_template: axis(inferenceShape.prompt_template.unwrap()),
  system_instruction: axis(inferenceShape.system_instruction.unwrap()),
  generation: axis(inferenceShape.generation.unwrap()),
});

export type Matrix = z.output<typeof axes>;
/** One value from each axis. */
export type Cell = { [Key in keyof Matrix]?: NonNullable<Matrix[Key]>[number] };

export const matrixShape = {
  matrix: axes
    .superRefine((matrix, context) => {
      const size = Object.values(matrix).reduce((product, values) => product * (values?.length ?? 1), 1);
      if (size < 2 || size > MAX_VARIANTS)
        context.addIssue(`expected 2 to ${MAX_VARIANTS} combinations, not ${size}`);
    })
    .optional()
    .describe("Every combination of these values is a run, and the runs are compared."),
};

/** Every combination, with the first axis changing slowest. A name tells only the axes that vary. */
export function cellsOf(matrix: Matrix): { cell: Cell; name: string }[] {
  let cells = [{ cell: {} as Cell, labels: [] as string[] }];
  for (const key of axes.keyof().options) {
    const values = matrix[key];
    if (!values) continue;
    cells = cells.flatMap(({ cell, labels }) =>
      values.map((value, i) => ({
        cell: { ...cell, [key]: value },
        labels: values.length > 1 ? [...labels, labelOf(key, value, i + 1)] : labels,
      })),
    );
  }
  return cells.map(({ cell, labels }) => ({ cell, name: labels.join(", ") }));
}

function labelOf(key: keyof Matrix, value: NonNullable<Cell[keyof Matrix]>, place: number): string {
  if (typeof value === "string")
    return key === "model" ? value.slice(-60) : `${key === "prompt_template" ? "prompt" : "system"} ${place}`;
  const settings = Object.entries(value);
  const text = settings
    .map(([name, setting]) => `${name}=${typeof setting === "string" ? setting : JSON.stringify(setting)}`)
    .join(" ");
  return text !== "" && text.length <= 50 ? text : `generation ${place}`;
}
