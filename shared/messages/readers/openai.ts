/** Reads OpenAI's chat completions, their parts and calls, and the replies of servers that imitate them. */
import { isObject } from "../../util/json.ts";
import { MEDIA, textMessage } from "../message.ts";
import { readMessage } from "./chat.ts";
import {
  call,
  finished,
  freeformCall,
  listOf,
  loggedError,
  payloadOf,
  type Reader,
  text,
  unknownShape,
} from "./reader.ts";

/** The other families name their media parts in the same way. */
const MEDIA_TYPE = /^(?:(?:input|output)_)?(?:image|audio|video|file|document)(?:[_-](?:url|file|data|id))?$/;

export const openai: Reader = {
  messages(value, read) {
    // A line of a batch job's output.
    if (value.status_code != null && isObject(value.body)) {
      if (value.body.error != null) throw loggedError(value.body.error);
      return read.messages(value.body, "assistant");
    }
    // Choices are alternatives, not steps, so only the first is the answer.
    const [choice] = listOf(value.choices);
    // A chunk of a stream holds only a piece of the answer.
    if (isObject(choice) && choice.delta != null && choice.message == null)
      throw unknownShape("a choice", choice);
    if (isObject(choice) && (isObject(choice.message) || choice.finish_reason != null)) {
      const message = isObject(choice.message) ? readMessage(choice.message, "assistant", read) : undefined;
      const legacy = typeof choice.text === "string" ? [textMessage("assistant", choice.text)] : [];
      return finished(message ? [message] : legacy, choice.finish_reason);
    }
    if (value.object === "chat.completion" && choice === undefined) throw loggedError("no choice");
    return undefined;
  },

  parts(value) {
    const { type, id, function: called, custom } = value;
    if (type === "text") return text(value.text);
    if (type === "refusal") return text(value.refusal);
    if (typeof type === "string" && MEDIA_TYPE.test(type)) return [MEDIA];
    if (isObject(called) && (type ?? "function") === "function")
      return [call(id, called.name, payloadOf(called, called.arguments))];
    if (isObject(custom) && (type ?? "custom") === "custom")
      return [freeformCall(id, custom.name, payloadOf(custom, custom.input))];
    return undefined;
  },
};
