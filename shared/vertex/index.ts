/** The routes of Vertex AI's REST API, which is served by translating its requests into specs and runs. */
import { type Context, Hono } from "hono";
import pTimeout from "p-timeout";
import type { Runtime } from "../scoring/runtime.ts";
import { Evaluations } from "../service/evaluations.ts";
import { SECOND } from "../util/clock.ts";
import { Refusal } from "../util/errors.ts";
import { invalid, Unavailable, unimplemented, vertexErrorResponse } from "./errors.ts";
import { evaluateDataset } from "./evaluate-dataset.ts";
import { evaluateInstances } from "./evaluate-instances.ts";
import { addChildren, createContext, getContext, listContexts, updateContext } from "./experiments.ts";
import { generateContent, generateRubrics } from "./generate.ts";
import { cancelOperation, getOperation, listOperations } from "./operations.ts";
import { type ProtoMessage, readBody } from "./proto-message.ts";

const LOCATION = "projects/[^/]{1,100}/locations/[^/:]{1,100}";
const IS_LOCATION = new RegExp(`^${LOCATION}$`);
/** A path without a location has it in the body. */
const PATH = new RegExp(`^/(v1beta1|v1|ui)(?:/(${LOCATION}))?(.*)$`, "s");
const STORE = "/metadataStores/default";

/**
 * The v1beta1 clients give up on a row after a minute. A 503 before that makes them retry, and find the calls cached.
 */
const V1BETA1_DEADLINE = 55 * SECOND;

interface Call {
  version: string;
  location: string;
  /** What the route's pattern captured. */
  id: string;
  body: ProtoMessage;
  query(): Partial<Record<string, string>>;
}

/** The pattern is for the method and the path behind the location. */
type Route = [pattern: RegExp, answer: (call: Call) => object | Promise<object>];

export function vertexRoutes(evaluations: Evaluations): Hono {
  const { runtime } = evaluations;
  const routes = [...evaluationRoutes(evaluations), ...experimentRoutes(runtime)];

  async function answer(context: Context): Promise<Response> {
    const { req } = context;
    const [, version = "", location, rest = ""] = PATH.exec(req.path) ?? [];
    for (const [pattern, route] of routes) {
      const match = pattern.exec(`${req.method} ${rest}`);
      if (!match) continue;
      const body = readBody(await req.arrayBuffer());
      const query = (): Partial<Record<string, string>> => req.query();
      return context.json(
        await route({ version, location: location ?? locationIn(body), id: match[1] ?? "", body, query }),
      );
    }
    throw unimplemented(`evalweir serves Vertex AI's evaluation API, and not ${req.method} ${req.path}`);
  }

  const app = new Hono().onError((error) => vertexErrorResponse(error, runtime.log));
  for (const version of ["v1", "v1beta1", "ui"]) app.all(`/${version}/projects/*`, answer);
  return app.post(String.raw`/:call{v1(?:beta1)?:\w+}`, answer);
}

function evaluationRoutes(evaluations: Evaluations): Route[] {
  const { runtime } = evaluations;
  return [
    [
      /^POST (?:\/?:|\/)evaluateInstances$/,
      ({ version, body }) => inTime(version, evaluateInstances(runtime, body)),
    ],
    [/^POST (?:\/?:|\/)evaluateDataset$/, ({ body, location }) => evaluateDataset(runtime, body, location)],
    [/^POST (?:\/?:|\/)generateInstanceRubrics$/, ({ body }) => generateRubrics(runtime, body)],
    [
      /^POST \/publishers\/google\/models\/([^/]+):generateContent$/,
      ({ body, id }) => generateContent(runtime, body, decodeModel(id)),
    ],
    [/^GET \/operations$/, (call) => listOperations(evaluations, call.location, call.query())],
    [/^GET \/operations\/([^/:]+)$/, ({ id }) => getOperation(evaluations, id)],
    // By its contract, `wait` may return before the operation is done.
    [/^POST \/operations\/([^/:]+):wait$/, ({ id }) => getOperation(evaluations, id)],
    [/^POST \/operations\/([^/:]+):cancel$/, ({ id }) => cancelOperation(evaluations, id)],
  ];
}

function experimentRoutes(runtime: Runtime): Route[] {
  const inStore = (method: string, path: string): RegExp => new RegExp(`^${method} ${STORE}${path}$`);
  const context = "/contexts/([^/:]+)";
  const nameOf = ({ location, id }: Call): string => `${location}${STORE}/contexts/${id}`;
  return [
    [inStore("GET", ""), ({ location }) => ({ name: location + STORE })],
    [
      inStore("POST", "/contexts"),
      (call) => createContext(runtime, call.location + STORE, call.query().contextId ?? "", call.body),
    ],
    [inStore("GET", "/contexts"), (call) => listContexts(runtime, call.query())],
    [inStore("GET", context), (call) => getContext(runtime, nameOf(call))],
    [inStore("PATCH", context), (call) => updateContext(runtime, nameOf(call), call.body)],
    [
      inStore("POST", `${context}:addContextChildren`),
      (call) => addChildren(runtime, nameOf(call), call.body),
    ],
    // The SDK lists a run's artifacts and executions. There are never any, since none can be created here.
    [inStore("GET", "/(?:artifacts|executions)"), () => ({})],
    [
      inStore("GET", "/(?:artifacts|executions)/([^/:]+)"),
      ({ id }) => Promise.reject(new Refusal("not_found", `there is no ${id}`)),
    ],
    [
      /^\w+ \/tensorboards/,
      () =>
        Promise.reject(
          unimplemented("evalweir has no TensorBoard; give init() experiment_tensorboard=False"),
        ),
    ],
  ];
}

/** The SDK encodes the colon in a name such as `openai:small`. */
function decodeModel(id: string): string {
  try {
    return decodeURIComponent(id);
  } catch {
    throw invalid("the model's name is not valid percent-encoding");
  }
}

function locationIn(body: ProtoMessage): string {
  const location = body.requireText("location");
  if (!IS_LOCATION.test(location)) throw invalid("location must be projects/PROJECT/locations/LOCATION");
  return location;
}

function inTime(version: string, work: Promise<object>): Promise<object> {
  if (version !== "v1beta1") return work;
  const fallback = (): Promise<never> => Promise.reject(new Unavailable("the model has not answered yet"));
  return pTimeout(work, { milliseconds: V1BETA1_DEADLINE, fallback });
}
