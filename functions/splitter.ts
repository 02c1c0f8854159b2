/** The splitter function: starts runs, and moves runs and monitors on. */
import { handlersOf } from "../shared/service/routes.ts";
import { onPush } from "./push.ts";

export const handlers = handlersOf("splitter");
export default onPush(handlers);
