/** The schema of the spec's `judge` key, whose options a judge metric may override. */
import { z } from "zod";
import { rpmOption } from "../../models/model.ts";

export const judgeDefaults = z.strictObject({
  model: z.string().min(1).optional(),
  samples: z.int().min(1).max(32).optional(),
  rpm: rpmOption,
  language: z.string().min(1).optional(),
});

export type JudgeDefaults = z.output<typeof judgeDefaults>;
