/** Reads the replies and content blocks of Amazon Bedrock's Converse API. A block's one key says what it is. */
import { isObject, stringifyExact } from "../../util/json.ts";
import { MEDIA, THINKING } from "../message.ts";
import { finished, freeformCall, listOf, payloadOf, type Reader, resultOfParts, text } from "./reader.ts";

export const bedrock: Reader = {
  messages({ output, stopReason }, read) {
    if (!isObject(output) || !isObject(output.message) || output.message.role == null) return undefined;
    return finished(read.messages(output.message, "assistant"), stopReason);
  },

  parts(value, read) {
    if (value.type != null) return undefined;
    const { toolUse, toolResult, citationsContent, guardContent, searchResult } = value;
    if (isObject(toolUse))
      return [freeformCall(toolUse.toolUseId, toolUse.name, payloadOf(toolUse, toolUse.input))];
    if (isObject(toolResult)) {
      const parts = listOf(payloadOf(toolResult, toolResult.content)).flatMap((block) =>
        isObject(block) && block.json != null ? text(stringifyExact(block.json))! : read.parts(block),
      );
      return [resultOfParts(toolResult.toolUseId, undefined, parts, toolResult.status === "error")];
    }
    if (isObject(value.reasoningContent)) return [THINKING];
    if (isObject(citationsContent)) return read.parts(citationsContent.content);
    if (isObject(searchResult)) return read.parts({ ...searchResult, type: "search_result" });
    if (isObject(guardContent)) return isObject(guardContent.text) ? text(guardContent.text.text) : [MEDIA];
    const media = value.image ?? value.document ?? value.video ?? value.audio;
    if (isObject(media) && isObject(media.source)) return [MEDIA];
    return isObject(value.cachePoint) ? [] : undefined;
  },
};
