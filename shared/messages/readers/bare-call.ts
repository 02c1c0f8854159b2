/** Reads a call that is only a name and its arguments, as Vertex AI, datasets and open models write it. */
import type { Cells } from "../../util/json.ts";
import type { ToolCall } from "../message.ts";
import { call, freeformCall, hasOnly } from "./reader.ts";

const CALL_TYPES = new Set<unknown>(["function", "tool", "tool_call"]);
const LABEL_KEYS = /^(?:id|type|index|name|tool|tool_?name|(?:tool_?)?call_?id)$/i;

/** In a list of calls, one that lacks its name or its arguments is still a call, though a broken one. */
export function bareCall(value: Cells, isListed = false): ToolCall | undefined {
  if ((value.type != null && !CALL_TYPES.has(value.type)) || value.part_kind != null) return undefined;
  const id = value.id ?? value.call_id ?? value.tool_call_id ?? value.toolCallId;
  const toolName = value.tool_name ?? value.toolName ?? value.tool;
  const name = value.name ?? toolName;
  const input = value.tool_input ?? value.toolInput;
  const given =
    value.arguments ??
    value.args ??
    value.parameters ??
    value.params ??
    value.input ??
    value.kwargs ??
    value.input_parameters ??
    value.inputParameters;

  if (name == null ? !isListed : typeof name === "object") return undefined;
  if (input != null) return freeformCall(id, name, input);
  if (given != null) return value.freeform === true ? freeformCall(id, name, given) : call(id, name, given);
  // Arguments under an unknown key must not count as none, which would make all such calls equal.
  if (!hasOnly(value, LABEL_KEYS)) return undefined;
  // Vertex AI leaves out the input of a step that has none.
  return call(id, name, toolName == null ? undefined : {});
}
