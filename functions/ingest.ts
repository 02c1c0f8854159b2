/** The ingest function: takes live events from their topic. */
import { handlersOf } from "../shared/service/routes.ts";
import { onPush } from "./push.ts";

export const handlers = handlersOf("ingest");
export default onPush(handlers);
