/** Pydantic AI, which follows the GenAI conventions but has its own setting for the capture of text. */
import type { Convention } from "./convention.ts";
import { genai } from "./genai.ts";

export const pydanticAi: Convention = {
  ...genai,
  name: "pydantic-ai",
  capture: "set include_content=True in Pydantic AI's InstrumentationSettings",

  kindOf(attributes, name) {
    return attributes.has("model_request_parameters") ? genai.kindOf(attributes, name) : undefined;
  },
};
