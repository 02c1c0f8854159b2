/** Finds the user's own functions that a function calls, so that a custom metric's signature can cover them. */
import type { Runtime, Session } from "node:inspector";
import { createRequire } from "node:module";

/** A word that could name a variable: it does not follow the dot of a property. */
const NAME = /(?<![\p{ID_Continue}$]|(?<!\.\.)\.)[\p{ID_Start}$_][\p{ID_Continue}$]*/gu;
/** Strings and comments. Template literals are left in, since they can hold code. */
const PROSE = /`(?:[^`\\]|\\.)*`|("(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|\/\/.*|\/\*[^]*?\*\/)/g;
/** Runs on a function's scopes, innermost first. Listing their variables would copy every string that they hold. */
const LOOK_UP = `function (names) {
  const scopes = Array.from(this).filter((scope) => scope.description !== "Global").map((scope) => scope.object);
  const valueOf = (name) => scopes.map((scope) => Object.getOwnPropertyDescriptor(scope, name)).find(Boolean)?.value;
  return names.map(valueOf).filter((value) => typeof value === "function");
}`;
const HANDLE = "evalweir.inspected";

/**
 * The sources of the functions that `root` names, directly or through others, in the order of their first mention.
 * Classes, Node's functions and those of installed packages are left out. Only the inspector can see into a closure.
 */
export function helperSources(root: object): string[] {
  const inspector = createRequire(import.meta.url)("node:inspector") as { Session: new () => Session };
  const session = new inspector.Session();
  session.connect();
  try {
    const inspection = new Inspection(session);
    const found = [inspection.remote(root)];
    const sources = new Set([found[0]!.description!]);
    for (const caller of found) {
      for (const helper of inspection.functionsNamedBy(caller)) {
        const source = helper.description!;
        if (sources.has(source) || /^class\b/.test(source) || !inspection.isUsers(helper)) continue;
        sources.add(source);
        found.push(helper);
      }
    }
    return [...sources].slice(1);
  } finally {
    session.disconnect();
  }
}

class Inspection {
  readonly #session: Session;
  #urls: Map<string, string> | undefined;

  constructor(session: Session) {
    this.#session = session;
  }

  remote(value: object): Runtime.RemoteObject {
    Reflect.set(globalThis, Symbol.for(HANDLE), value);
    const expression = `globalThis[Symbol.for("${HANDLE}")]`;
    const { result } = this.#post<Runtime.EvaluateReturnType>("Runtime.evaluate", { expression });
    Reflect.deleteProperty(globalThis, Symbol.for(HANDLE));
    return result;
  }

  functionsNamedBy(caller: Runtime.RemoteObject): Runtime.RemoteObject[] {
    const scopes = this.#internal(caller, "[[Scopes]]");
    if (!scopes) return [];
    const code = caller.description!.replace(PROSE, (text, prose?: string) => (prose ? " " : text));
    const { result, exceptionDetails } = this.#post<Runtime.CallFunctionOnReturnType>(
      "Runtime.callFunctionOn",
      {
        objectId: scopes.objectId,
        functionDeclaration: LOOK_UP,
        arguments: [{ value: [...new Set(code.match(NAME))] }],
      },
    );
    if (exceptionDetails) throw new Error(`cannot read a function's scopes: ${result.description}`);
    return this.#properties(result).result.flatMap(({ value }) =>
      value?.type === "function" ? [value] : [],
    );
  }

  isUsers(helper: Runtime.RemoteObject): boolean {
    const location = this.#internal(helper, "[[FunctionLocation]]")?.value as
      | { scriptId: string }
      | undefined;
    const url = location && (this.#urls ??= this.#scriptUrls()).get(location.scriptId);
    return url !== undefined && !/^node:|[\\/]node_modules[\\/]/.test(url);
  }

  /** The debugger announces every loaded script as it starts. */
  #scriptUrls(): Map<string, string> {
    const urls = new Map<string, string>();
    this.#session.on("Debugger.scriptParsed", ({ params }) => urls.set(params.scriptId, params.url));
    this.#post("Debugger.enable");
    this.#post("Debugger.disable");
    return urls;
  }

  #internal(object: Runtime.RemoteObject, name: string): Runtime.RemoteObject | undefined {
    return this.#properties(object).internalProperties?.find((property) => property.name === name)?.value;
  }

  #properties({ objectId }: Runtime.RemoteObject): Runtime.GetPropertiesReturnType {
    return this.#post("Runtime.getProperties", { objectId, ownProperties: true });
  }

  /** A session on its own thread answers before `post` returns. */
  #post<Answer>(method: string, parameters: object = {}): Answer {
    let outcome: { error: Error | null; answer: unknown } | undefined;
    this.#session.post(method, parameters, (error, answer) => (outcome = { error, answer }));
    if (outcome!.error) throw outcome!.error;
    return outcome!.answer as Answer;
  }
}
