/** The aggregator function: writes the result of a run whose batches are all committed. */
import { handlersOf } from "../shared/service/routes.ts";
import { writeVertexOutput } from "../shared/vertex/output-files.ts";
import { onPush } from "./push.ts";

export const handlers = handlersOf("aggregator", { writeExtraFiles: writeVertexOutput });
export default onPush(handlers);
