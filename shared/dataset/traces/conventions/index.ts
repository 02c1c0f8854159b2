/** The conventions that spans are read by. */
import { adk } from "./adk.ts";
import type { Convention } from "./convention.ts";
import { genai } from "./genai.ts";
import { openinference } from "./openinference.ts";
import { openllmetry } from "./openllmetry.ts";
import { pydanticAi } from "./pydantic-ai.ts";
import { vercel } from "./vercel.ts";

/** The first that knows a span says what it is. `genai` is last, since the others write some of its attributes too. */
export const CONVENTIONS: readonly Convention[] = [
  openinference,
  vercel,
  adk,
  openllmetry,
  pydanticAi,
  genai,
];
