/** The columns that built-in metrics and inference read by name. */
export const STANDARD_COLUMNS: readonly string[] = [
  "prompt",
  "response",
  "reference",
  "baseline_model_response",
  "source",
  "context",
  "history",
  "system_instruction",
  "predicted_trajectory",
  "reference_trajectory",
];
