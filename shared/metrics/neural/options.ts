import { z } from "zod";

export const weightsOption = z
  .string()
  .optional()
  .describe("Refuse a prepared model unless it has these weights, as a signature names them.");

const language = z
  .string()
  .optional()
  .describe("Accepted as in Vertex AI; the model is not told the language.");

export const languageOptions = { source_language: language, target_language: language };
