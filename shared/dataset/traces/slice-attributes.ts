/** Picks the attributes that rows can be sliced by: short values that are not the conversation or its bookkeeping. */
import { isObject, parseOrUndefined } from "../../util/json.ts";
import { remembered } from "../../util/process-state.ts";
import type { Attributes } from "./attributes.ts";
import type { Scalar } from "./span.ts";

const MAX_LENGTH = 200;
const MAX_ATTRIBUTES = 64;
const MAX_VERDICTS = 4096;

const LEFT_OUT = new RegExp(
  [
    String.raw`^(?:input|output|retrieval|reranker|embedding|tool|telemetry|process|exception|openinference)\.`,
    String.raw`^gen_ai\.(?:input|output|system_instructions|completion|tool|retrieval|usage|operation|event|response\.id)`,
    String.raw`^gen_ai\.prompt(?!\.(?:name|version)$)`,
    String.raw`^llm\.(?!model_name$|provider$|system$|prompt_template\.version$)`,
    String.raw`^ai\.(?!model\.|telemetry\.|settings\.context\.)`,
    String.raw`^(?:gcp\.vertex\.agent\.|traceloop\.entity\.(?:in|out)put|metadata$|__proto__$)`,
    String.raw`^(?:pydantic_ai|logfire)\.|^gen_ai\.aggregated_usage\.`,
    // A producer's own name for what was said.
    String.raw`(?:^|[._])(?:(?:in|out)put|prompt|completion|response|result|answer|question|query|message|content|text|argument|instruction)s?$`,
    // These often hold keys or personal data.
    String.raw`\.headers?(?:\.|$)|^url\.(?:full|query)$|^http\.(?:url|target)$|^db\.(?:statement|query)`,
  ].join("|"),
);

/** An application has few keys, and every span repeats them. */
const verdicts = new Map<string, boolean>();

function isLeftOut(key: string): boolean {
  if (verdicts.size > MAX_VERDICTS) verdicts.clear();
  return verdicts.get(key) ?? remembered(verdicts, key, () => LEFT_OUT.test(key));
}

export function sliceAttributes(...sources: Attributes[]): Record<string, Scalar> | undefined {
  let picked: Record<string, Scalar> | undefined;
  let count = 0;
  for (const attributes of sources)
    for (const [key, value] of attributes) {
      const isShort =
        typeof value === "string"
          ? value.length <= MAX_LENGTH && value !== ""
          : typeof value === "number" || typeof value === "boolean";
      if (!isShort || key.length > MAX_LENGTH || isLeftOut(key)) continue;
      (picked ??= {})[key] = value as Scalar;
      if (++count === MAX_ATTRIBUTES) return picked;
    }
  return picked;
}

/** OpenInference keeps an application's own attributes in one JSON text. */
export function metadataOf(attributes: Attributes): Attributes {
  const text = attributes.get("metadata");
  const metadata = typeof text === "string" ? parseOrUndefined(text) : undefined;
  return new Map(
    Object.entries(isObject(metadata) ? metadata : {}).map(([key, value]) => [`metadata.${key}`, value]),
  );
}
