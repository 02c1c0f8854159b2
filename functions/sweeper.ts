/** The sweeper function: takes dead letters, and on a schedule looks for overdue work. */
import { handlersOf } from "../shared/service/routes.ts";
import { onPush } from "./push.ts";

export const handlers = handlersOf("sweeper");
export default onPush(handlers);
