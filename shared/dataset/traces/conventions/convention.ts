/** The interface of a convention, which knows the attributes that one family of instrumentation writes. */
import type { Attributes } from "../attributes.ts";
import type { Content, SpanKind } from "../span.ts";

export interface Convention {
  name: string;
  /** What to do if the text was not captured. */
  capture: string;
  /** Undefined for a span that is not this convention's. */
  kindOf(attributes: Attributes, name: string): SpanKind | undefined;
  contentOf(attributes: Attributes, kind: SpanKind): Content;
  /** True if messages are spread over many attributes, so that the SDK's limit on attributes can drop some. */
  isFlattened?: true;
}
