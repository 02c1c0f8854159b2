/** Shows conversations as turns, and tool calls as steps. */
import type { VNode } from "preact";
import { pairResults } from "../../../messages/calls.ts";
import type { Message, Part, ToolResult } from "../../../messages/message.ts";
import { argumentsText } from "../../../messages/transcript.ts";
import { canonical } from "../../../metrics/tools/canonical.ts";
import type { ComparableCall } from "../../../metrics/tools/read-calls.ts";
import { stringifyExact } from "../../../util/json.ts";
import { Field } from "../components/dialog.tsx";

/** Each call is followed by its result, wherever the log has that. */
export function Conversation({ label, messages }: { label: string; messages: Message[] }): VNode {
  const results = pairResults(messages);
  const paired = new Set<Part>(results.values());
  const show = (part: Part): VNode | false =>
    part.type === "tool_call" ? (
      <div class="step">
        <code>
          <b>{part.name ?? "(no name)"}</b> {argumentsText(part)}
        </code>
        {results.has(part) && <Result {...results.get(part)!} />}
      </div>
    ) : part.type === "tool_result" ? (
      <Result {...part} />
    ) : part.type === "text" ? (
      part.text !== "" && <p dir="auto">{part.text}</p>
    ) : (
      <p class="note">
        {part.type === "media" ? "An image, audio or a file" : "Thinking, which is not scored"}
      </p>
    );
  return (
    <div class="field">
      <h3>{label}</h3>
      <ol class="turns">
        {messages.map(({ role, parts }) => {
          const own = parts.filter((part) => !paired.has(part));
          return (
            own.length > 0 && (
              <li class={role}>
                <span class="note">{role}</span>
                <div>{own.map(show)}</div>
              </li>
            )
          );
        })}
      </ol>
    </div>
  );
}

function Result({ content, isError }: ToolResult): VNode {
  return (
    <p class="result" dir="auto">
      <span class={isError ? "note bad" : "note"}>{isError ? "fails " : "returns "}</span>
      {content.map((part) => (part.type === "text" ? part.text : "[an image, audio or a file]")).join("")}
    </p>
  );
}

export interface LabelledCalls {
  label: string;
  calls: readonly ComparableCall[];
}

/** Two lists of calls side by side. Calls are equal here exactly if the tool metrics take them to be. */
export function CallDiff({ before, after }: { before: LabelledCalls; after: LabelledCalls }): VNode {
  const [missing, extra] = [unmatched(before.calls, after.calls), unmatched(after.calls, before.calls)];
  const isReordered =
    missing.length + extra.length === 0 &&
    before.calls.some(({ identity }, i) => identity !== after.calls[i]!.identity);
  return (
    <>
      <div class="pair">
        <Calls {...before} marks={{ Mark: "del", own: missing, others: extra }} />
        <Calls {...after} marks={{ Mark: "ins", own: extra, others: missing }} />
      </div>
      {isReordered && <p class="note">These are the same calls in another order.</p>}
    </>
  );
}

/** The calls that are left once each of the others has matched one. */
function unmatched(calls: readonly ComparableCall[], others: readonly ComparableCall[]): ComparableCall[] {
  const open = Map.groupBy(others, ({ identity }) => identity);
  return calls.filter(({ identity }) => identity === undefined || !open.get(identity)?.pop());
}

interface Marks {
  Mark: "ins" | "del";
  own: ComparableCall[];
  others: ComparableCall[];
}

export function Calls({ label, calls, marks }: LabelledCalls & { marks?: Marks }): VNode {
  return (
    <Field label={label}>
      {calls.length === 0 && <span class="note">No calls</span>}
      <ol class="numbered">
        {calls.map((call) => (
          <li>
            <Call call={call} marks={marks?.own.includes(call) ? marks : undefined} />
          </li>
        ))}
      </ol>
    </Field>
  );
}

/** Where the other side has an unmatched call of the same tool, only the arguments that differ are marked. */
function Call({ call, marks }: { call: ComparableCall; marks: Marks | undefined }): VNode {
  const { name = "(no name)", parameters, identity } = call;
  const twin = marks?.others.find((other) => other.name === call.name)?.parameters;
  const marked = (text: string, differs: boolean): VNode | string =>
    marks && differs ? <marks.Mark>{text}</marks.Mark> : text;
  const differs = (key: string): boolean =>
    !twin || !Object.hasOwn(twin, key) || canonical(twin[key]) !== canonical(parameters[key]);
  return (
    <code>
      <b>{marked(name, !twin || identity === undefined)}</b>
      {identity === undefined && <span class="note"> malformed</span>}
      {Object.entries(parameters).map(([key, value]) => (
        <div>{marked(`${key}: ${stringifyExact(value)}`, differs(key))}</div>
      ))}
    </code>
  );
}
