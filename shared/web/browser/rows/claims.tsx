/** The claims that `faithfulness` found in a response, each with its verdict and evidence. */
import type { VNode } from "preact";
import { isObject } from "../../../util/json.ts";
import { Badge } from "../components/badge.tsx";
import { textOf } from "../format.ts";

function isClaim(
  item: unknown,
): item is { claim: string; verdict: string; evidence?: unknown; evidence_found?: unknown } {
  return isObject(item) && typeof item.claim === "string" && typeof item.verdict === "string";
}

/** A long list ends with a text that says how many claims the report leaves out. */
export function holdsClaims(key: string, value: unknown): value is unknown[] {
  return key === "claims" && Array.isArray(value) && (value.length === 0 || isClaim(value[0]));
}

export function Claims({ claims }: { claims: unknown[] }): VNode {
  return (
    <ul class="claims">
      {claims.map((item) =>
        isClaim(item) ? (
          <li>
            <Badge state={item.verdict} />
            <span dir="auto">{item.claim}</span>
            {Boolean(item.evidence) && <q dir="auto">{textOf(item.evidence)}</q>}
            {item.evidence_found === false && item.verdict !== "unsupported" && (
              <span class="note">The judge's evidence is not a quotation from the sources.</span>
            )}
          </li>
        ) : (
          <li class="note">{textOf(item)}</li>
        ),
      )}
    </ul>
  );
}
