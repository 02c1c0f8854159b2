/** A trace as a tree: each span once, with the text of its log records. */
import type { Message } from "../../messages/message.ts";
import { remembered } from "../../util/process-state.ts";
import { fillIn, joinContents } from "./otlp.ts";
import { inputMessages, outputMessages } from "./said.ts";
import { type Span, spanKey, STEP_KINDS } from "./span.ts";

export class Trace {
  /** By their start. Log records are not among them. */
  readonly spans: Span[];
  /** True if log records tell of a model call whose span is missing. */
  readonly lacksCall: boolean;
  readonly #byId = new Map<string, Span>();
  readonly #owners = new Map<Span, Span | undefined>();
  readonly #inputs = new Map<Span, Message[]>();
  readonly #outputs = new Map<Span, Message[]>();

  constructor(given: readonly Span[]) {
    const records = new Map<string, Span>();
    for (const span of given)
      if (span.kind === "log") records.set(spanKey(span), span);
      else this.#byId.set(span.id, span);

    let lacksCall = false;
    // The sort is stable, so records of the same instant stay as they came.
    const inOrder = [...records.values()].sort((a, b) => a.start - b.start);
    for (const [id, own] of Map.groupBy(inOrder, (record) => record.id)) {
      const span = this.#byId.get(id);
      lacksCall ||= !span;
      if (!span) continue;
      const content = { ...span.content };
      fillIn(content, joinContents(own.map((record) => record.content)));
      this.#byId.set(id, { ...span, kind: span.kind === "other" ? "model" : span.kind, content });
    }
    this.lacksCall = lacksCall;
    this.spans = [...this.#byId.values()].sort(
      (a, b) => a.start - b.start || a.end - b.end || (a.id < b.id ? -1 : 1),
    );
  }

  /** `inputMessages`, read once for each span. */
  inputOf(span: Span): Message[] {
    return remembered(this.#inputs, span, () => inputMessages(span));
  }

  /** `outputMessages`, read once for each span. */
  outputOf(span: Span): Message[] {
    return remembered(this.#outputs, span, () => outputMessages(span));
  }

  parentOf({ parent }: Span): Span | undefined {
    return parent === undefined ? undefined : this.#byId.get(parent);
  }

  /** The nearest step or model call that the span is inside. */
  ownerOf(span: Span): Span | undefined {
    if (this.#owners.has(span)) return this.#owners.get(span);
    const path = new Set([span]);
    let owner = this.parentOf(span);
    while (owner && owner.kind !== "model" && !STEP_KINDS.has(owner.kind)) {
      if (this.#owners.has(owner)) owner = this.#owners.get(owner);
      // Parents that form a circle own nothing.
      else if (path.has(owner)) owner = undefined;
      else {
        path.add(owner);
        owner = this.parentOf(owner);
      }
    }
    for (const inner of path) this.#owners.set(inner, owner);
    return owner;
  }

  /** Whether the span is part of a step, such as an agent that another one uses as a tool. */
  isInStep(span: Span): boolean {
    let owner = this.ownerOf(span);
    // Layers of instrumentation wrap a call only a few times.
    for (let depth = 0; owner?.kind === "model" && depth < 8; depth++) owner = this.ownerOf(owner);
    return owner !== undefined && owner.kind !== "model";
  }
}
