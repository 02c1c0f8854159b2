/** Reads the replies and items of OpenAI's Responses API. */
import { type Cells, isObject } from "../../util/json.ts";
import { MEDIA, type Part, THINKING } from "../message.ts";
import {
  call,
  finished,
  freeformCall,
  listOf,
  loggedError,
  payloadOf,
  type Reader,
  result,
  resultOfContent,
  text,
} from "./reader.ts";

/** The built-in tools: where an item holds the call's input, and the result if the server ran the tool. */
const BUILT_IN = new Map<unknown, { input: string; output?: string }>([
  ["web_search_call", { input: "action", output: "results" }],
  ["file_search_call", { input: "queries", output: "results" }],
  ["code_interpreter_call", { input: "code", output: "outputs" }],
  ["computer_call", { input: "action" }],
  ["local_shell_call", { input: "action" }],
  ["shell_call", { input: "action" }],
  ["apply_patch_call", { input: "operation" }],
]);

export const openaiResponses: Reader = {
  messages(value, read) {
    if (value.object !== "response") return undefined;
    if (value.error != null) throw loggedError(value.error);
    const messages = read.messages(value.output ?? value.output_text, "assistant");
    // The items are one answer, unless they say which of them is the final one.
    const hasPhases = listOf(value.output).some((item) => isObject(item) && item.phase != null);
    const whole = { role: "assistant" as const, parts: messages.flatMap(({ parts }) => parts) };
    return finished(hasPhases ? messages : [whole], value.status);
  },

  parts(value, read) {
    const id = value.call_id ?? value.id;
    switch (value.type) {
      case "input_text":
      case "output_text":
        return text(value.text);
      case "reasoning":
      case "reasoning_text":
        return [THINKING];
      case "function_call":
        return [call(id, value.name, payloadOf(value, value.arguments))];
      case "custom_tool_call":
        return [freeformCall(id, value.name, payloadOf(value, value.input))];
      case "function_call_output":
      case "custom_tool_call_output":
        return [resultOfContent(id, value.name, payloadOf(value, value.output), read)];
      case "local_shell_call_output":
      case "shell_call_output":
      case "apply_patch_call_output":
        return [result(id, undefined, payloadOf(value, value.output), value.status === "failed")];
      case "computer_call_output":
        return [resultOfContent(id, undefined, [{ type: "image" }], read)];
      case "mcp_call":
        return [
          call(id, value.name, value.arguments),
          result(id, value.name, value.error ?? value.output, value.error != null),
        ];
      case "mcp_list_tools":
        return [];
      case "image_generation_call":
        return [MEDIA];
      default:
        return builtInCall(value, id);
    }
  },
};

function builtInCall(item: Cells, id: unknown): Part[] | undefined {
  const keys = BUILT_IN.get(item.type);
  if (!keys) return undefined;
  const name = String(item.type).replace(/_call$/, "");
  // A computer call may hold several actions in place of one.
  const input = payloadOf(item, item[keys.input] ?? item.actions);
  const made = call(id, name, isObject(input) ? input : { [keys.input]: input });
  return keys.output
    ? [made, result(id, name, item[keys.output] ?? item.status, item.status === "failed")]
    : [made];
}
