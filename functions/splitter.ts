import { advanceInTurn } from "../shared/pipeline/advance.ts";
import { readWake } from "../shared/pipeline/messages.ts";
import { advanceMonitorInTurn } from "../shared/pipeline/monitor/advance.ts";
import { TOPICS } from "../shared/pipeline/pipeline.ts";
import { handleRequestMessage } from "../shared/pipeline/request.ts";
import { handleUpload } from "../shared/pipeline/upload.ts";
import { type Handlers, onPush } from "./push.ts";

export const handlers: Handlers = {
  [TOPICS.uploads]: async (pipeline, { attributes: { eventType, objectId } }) => {
    if (eventType === "OBJECT_FINALIZE" && objectId) await handleUpload(pipeline, objectId);
  },
  [TOPICS.requests]: handleRequestMessage,
  [TOPICS.wakes]: (pipeline, message) => advanceInTurn(pipeline, readWake(message)),
  [TOPICS.monitorWakes]: (pipeline, { attributes: { monitor = "" } }) =>
    advanceMonitorInTurn(pipeline, monitor),
};

export default onPush(handlers);
