/** The older attributes of Google's Agent Development Kit, which hold Gemini's JSON. */
import type { Convention } from "./convention.ts";

export const adk: Convention = {
  name: "adk",
  capture: "set ADK_CAPTURE_MESSAGE_CONTENT_IN_SPANS=true",

  kindOf(attributes) {
    const tool = attributes.get("gen_ai.tool.name");
    // Parallel calls get one more span, which is no call.
    if (tool === "(merged tools)") return "other";
    if (attributes.has("gcp.vertex.agent.tool_call_args")) return "tool";
    return attributes.has("gcp.vertex.agent.llm_request") && tool === undefined ? "model" : undefined;
  },

  contentOf(attributes, kind) {
    // With capture off, each of them is an empty object.
    const read = (name: string): unknown => {
      const value = attributes.get(`gcp.vertex.agent.${name}`);
      return value === "{}" ? undefined : value;
    };
    if (kind !== "tool") return { input: read("llm_request"), output: read("llm_response") };
    const output = read("tool_response");
    return { input: read("tool_call_args") ?? (output === undefined ? undefined : "{}"), output };
  },
};
