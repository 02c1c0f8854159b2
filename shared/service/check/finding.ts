/** One line of what `evalweir check` reports. */
export interface Finding {
  /** A model, a metric, or a part of the project. */
  subject: string;
  /** `unknown` means that the check itself could not be made. */
  status: "passed" | "failed" | "unknown";
  /** Names the cause, unless it passed. */
  code?: string;
  /** What was found, and what to change. */
  message: string;
  /** For a model: the metrics that call it, and `generation`. */
  used_by?: string[];
}
