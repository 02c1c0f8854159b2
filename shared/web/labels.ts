/** What the labels route hands to a run's page. */
import type { Calibration } from "../results/calibrate/calibrate.ts";
import type { Disagreement, LabelScale } from "../results/calibrate/labelling.ts";

export interface LabelsAnswer extends Pick<LabelScale, "choices"> {
  /** What the judge was told to look for, by the option that holds it. */
  guidance: Record<string, unknown>;
  /** The positions of the rows to label, in a random order. */
  sample: number[];
  labels: { position: number; label: number }[];
  /** Null until a row has a label. */
  calibration: Calibration | null;
  disagreements: Disagreement[];
}
