import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { json } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { APIS } from "../../shared/service/check/needs.ts";
import { listenOnLoopback } from "../support/loopback.ts";
import { workspace } from "../support/workspace.ts";

export interface Project {
  /** The permissions that the caller lacks. */
  denied?: RegExp;
  enabled?: string[];
  /** Cloud Run's quota buckets by metric. `null` refuses the request. */
  quota?: Record<string, object[]> | null;
}

export const NEW_QUOTA = {
  "run.googleapis.com/cpu_allocation": [{ effectiveLimit: "20000" }],
  "run.googleapis.com/mem_allocation": [{ effectiveLimit: "42949672960" }],
};

/** Lists come one item a page, and an empty one is left out, as in Google's replies. */
function pageOf(key: string, items: object[], query: URLSearchParams) {
  const at = Number(query.get("pageToken"));
  return { [key]: items[at] && [items[at]], nextPageToken: items[at + 1] && String(at + 1) };
}

/**
 * A loopback server for Resource Manager, Service Usage and tokens, which knows the project `acme-evals`. Returns the
 * environment that leads to it. Federated credentials name their own token server, so the auth library stays here too.
 */
export async function startProjectServer({ denied, enabled = APIS, quota = NEW_QUOTA }: Project = {}) {
  const routes: Record<string, (query: URLSearchParams, body: any) => object | undefined> = {
    "POST /v1/projects/acme-evals:testIamPermissions": (_, { permissions }) => {
      const granted = permissions.filter((name: string) => !denied?.test(name));
      return granted.length > 0 ? { permissions: granted } : {};
    },
    "GET /v1/projects/acme-evals/services": (query) => {
      const names = query.get("filter") === "state:ENABLED" ? enabled : APIS;
      const services = names.map((name) => ({ name: `projects/123/services/${name}` }));
      return pageOf("services", services, query);
    },
    "GET /v1beta1/projects/acme-evals/services/run.googleapis.com/consumerQuotaMetrics": (query) => {
      const metrics = Object.entries(quota ?? {}).map(([metric, quotaBuckets]) => ({
        metric,
        consumerQuotaLimits: [{ unit: "1/{project}/{region}", quotaBuckets }],
      }));
      return quota ? pageOf("metrics", metrics, query) : undefined;
    },
  };
  async function answer(request: IncomingMessage, response: ServerResponse) {
    const { pathname, searchParams } = new URL(request.url!, "http://127.0.0.1");
    const send = (status: number, body: object) =>
      response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
    if (pathname === "/token") return send(200, { access_token: "token", expires_in: 3600 });
    const body = request.method === "POST" ? await json(request) : undefined;
    const reply = routes[`${request.method} ${pathname}`]?.(searchParams, body);
    if (reply && request.headers.authorization === "Bearer token") return send(200, reply);
    const error = { code: 403, message: "The caller does not have permission", status: "PERMISSION_DENIED" };
    return send(403, { error });
  }
  const server = createServer((request, response) => void answer(request, response));
  const origin = await listenOnLoopback(server);
  onTestFinished(() => server.close().closeAllConnections());

  const url = `${origin}/`;
  const { path, write } = workspace();
  const credentials = {
    type: "external_account",
    audience: "test",
    subject_token_type: "urn:ietf:params:oauth:token-type:jwt",
    token_url: `${url}token`,
    credential_source: { file: path(write("subject", "subject")) },
  };
  return {
    GOOGLE_APPLICATION_CREDENTIALS: path(write("credentials.json", JSON.stringify(credentials))),
    METADATA_SERVER_DETECTION: "none",
    CLOUDSDK_API_ENDPOINT_OVERRIDES_CLOUDRESOURCEMANAGER: url,
    CLOUDSDK_API_ENDPOINT_OVERRIDES_SERVICEUSAGE: url,
  };
}
