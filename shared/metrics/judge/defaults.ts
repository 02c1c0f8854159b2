import { z } from "zod";
import { rpmOption } from "../../models/model.ts";

/** The spec's `judge` key. A judge metric may set the same options for itself. */
export const judgeDefaults = z.strictObject({
  model: z.string().min(1).optional(),
  samples: z.int().min(1).max(32).optional(),
  rpm: rpmOption,
  language: z.string().min(1).optional(),
});

export type JudgeDefaults = z.output<typeof judgeDefaults>;
