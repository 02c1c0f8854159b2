import type { Comparison } from "../results/compare/comparison.ts";
import { renderPage } from "./document.ts";

/** A self-contained page. */
export function renderComparison(comparison: Comparison): string {
  return renderPage({ kind: "comparison", comparison });
}
