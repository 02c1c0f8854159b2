/** The list of text-overlap metrics. */
import type { MetricDefinition } from "../metric.ts";
import { bleu } from "./bleu.ts";
import { chrf } from "./chrf.ts";
import { exactMatch } from "./exact-match.ts";
import { rougeMetrics } from "./rouge.ts";
import { tokenF1 } from "./token-f1.ts";

export const textMetrics: MetricDefinition[] = [exactMatch, tokenF1, bleu, chrf, ...rougeMetrics];
