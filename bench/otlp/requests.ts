/** A stream of OTLP requests in protobuf. Each is a template with new ids, so the sender takes little of the machine. */
import { encode } from "../../shared/monitors/traces/protobuf.ts";
import { exportOf, turn } from "../../test/support/otlp.ts";

/** The batch size of OpenTelemetry's SDKs. */
export const SPANS_PER_REQUEST = 512;
export const SPANS_PER_TRACE = 4;

const ANSWER = JSON.stringify({
  text: "Your order left our warehouse this morning and is on its way. ".repeat(8),
});
/** Ids begin with one of these, which is then replaced by a request's number. */
const MARKS = { own: "f1f2f3f4", earlier: "f5f6f7f8" };
const TEMPLATE_LIFE_MS = 5000;

function spansMarked(mark: string, keep: (isRoot: boolean) => boolean) {
  const marked = (id: string) => mark + id.slice(mark.length);
  return Array.from({ length: SPANS_PER_REQUEST / SPANS_PER_TRACE }, (_, i) =>
    turn(i, ANSWER, Date.now() - 1000),
  )
    .flat()
    .filter(({ parentSpanId }) => keep(!parentSpanId))
    .map((span) => ({
      ...span,
      traceId: marked(span.traceId),
      spanId: marked(span.spanId),
      parentSpanId: span.parentSpanId && marked(span.parentSpanId),
    }));
}

function templateOf(hasChildren: boolean, hasRoots: boolean) {
  const spans = [
    ...spansMarked(MARKS.earlier, (isRoot) => isRoot && hasRoots),
    ...spansMarked(MARKS.own, (isRoot) => !isRoot && hasChildren),
  ];
  const bytes = Buffer.from(encode("traces", exportOf(spans)));
  const placesOf = (mark: string) => {
    const places: number[] = [];
    for (let at = -1; (at = bytes.indexOf(mark, at + 1, "hex")) >= 0;) places.push(at);
    return places;
  };
  return { bytes, own: placesOf(MARKS.own), earlier: placesOf(MARKS.earlier), madeAt: Date.now() };
}

let usual = templateOf(true, true);

/** Every trace is in two requests: its root follows in the next one. Number `last` has only roots. */
export function requestNumber(number: number, last: number) {
  if (Date.now() - usual.madeAt > TEMPLATE_LIFE_MS) usual = templateOf(true, true);
  const { bytes, own, earlier } = number > 0 && number < last ? usual : templateOf(number < last, number > 0);
  const body = Buffer.from(bytes);
  for (const at of own) body.writeUInt32BE(number + 1, at);
  for (const at of earlier) body.writeUInt32BE(number, at);
  return body;
}
