/** The `fetch` that the providers' SDKs use: it goes through a proxy, limits a reply's size and throws `HttpError`. */
import { Refusal, RowFailure } from "../../util/errors.ts";
import { type ProcessState, remembered } from "../../util/process-state.ts";
import { errorInside, HttpError } from "./http-error.ts";
import type { Sources } from "./provider.ts";

type Fetch = (url: string | URL | Request, init?: RequestInit) => Promise<Response>;

/** Several times the longest real reply: a million tokens of text, or 100 embeddings written as decimals. */
const MAX_REPLY_MB = { text: 8, embeddings: 32 };
const EMBEDDINGS_PATH = /(\/embeddings|embedContents?|:predict)$/i;
/** A proxy would look for these hosts on its own machine. */
const THIS_MACHINE = ["localhost", "127.0.0.1", "[::1]", "0.0.0.0"];

/** By proxy, so that sessions share its connections. */
const proxiedFetches = (): Map<string, Promise<Fetch>> => new Map();

/** The variable that names a proxy for this address, if one is set. `NO_PROXY` may still exempt the address. */
function proxyVariable({ env }: Sources, address: string): string | undefined {
  const { protocol, hostname } = new URL(address);
  const name = `${protocol.slice(0, -1)}_proxy`;
  return THIS_MACHINE.includes(hostname) ? undefined : [name, name.toUpperCase()].find((each) => env[each]);
}

/** What to check when the address cannot be reached. */
export function networkAdvice(sources: Sources, address: string, addressVariable: string): string {
  const proxy = proxyVariable(sources, address);
  return `Check ${addressVariable} and ${proxy ? `the proxy in ${proxy}, or add the host to NO_PROXY` : "the network"}.`;
}

/** The SDKs' own errors lack the headers or the body, and retries need both. */
export async function openTransport(sources: Sources, address: string, state: ProcessState): Promise<Fetch> {
  const variable = proxyVariable(sources, address);
  const send = variable ? await throughProxy(sources, variable, state) : fetch;
  return async (url, init) => {
    const response = await send(url, init);
    const { ok, status, headers } = response;
    const body = await readBody(response);
    const error = ok ? errorInside(headers, body) : new HttpError(status, headers, body);
    if (error) throw error;
    return new Response(body || null, { status, headers });
  };
}

function throughProxy({ env }: Sources, variable: string, state: ProcessState): Promise<Fetch> {
  const proxy = env[variable]!.includes("://") ? env[variable]! : `http://${env[variable]}`;
  if (!/^(https?|socks5):$/.test(URL.parse(proxy)?.protocol ?? "")) {
    // The value is left out, since it may hold a password.
    throw new Refusal("bad_settings", `${variable} must be a proxy's address, such as http://proxy:3128.`);
  }
  const noProxy = env.no_proxy ?? env.NO_PROXY ?? "";
  return remembered(state.get(proxiedFetches), `${proxy} ${noProxy}`, async (): Promise<Fetch> => {
    // Node's own proxy support is a setting of the whole process, which a library must leave alone.
    const undici = await import("undici");
    // Many proxies open tunnels only to port 443, so plain HTTP is sent without one.
    const options = { httpProxy: proxy, httpsProxy: proxy, noProxy, proxyTunnel: false };
    const dispatcher = new undici.EnvHttpProxyAgent(options);
    return (url, init) => (undici.fetch as Fetch)(url, { ...init, dispatcher } as object);
  });
}

async function readBody({ body, url }: Response): Promise<string> {
  const maxMb = EMBEDDINGS_PATH.test(url) ? MAX_REPLY_MB.embeddings : MAX_REPLY_MB.text;
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of body ?? []) {
    bytes += chunk.length;
    if (bytes > maxMb * 1e6) throw new RowFailure("reply_too_large", `the reply went on past ${maxMb} MB`);
    chunks.push(chunk);
  }
  return new TextDecoder().decode(Buffer.concat(chunks));
}
