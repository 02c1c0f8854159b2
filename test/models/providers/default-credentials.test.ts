import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { listenOnLoopback } from "../../support/loopback.ts";
import { ask, echo, GEMINI, setUp } from "../setup.ts";

/** Federated credentials name their own token server, so the real auth library stays on loopback. */
async function withTokenServer(status: number, body: object, options: Parameters<typeof setUp>[0] = {}) {
  const tokens = createServer((_, response) =>
    response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body)),
  );
  const origin = await listenOnLoopback(tokens);
  const folder = mkdtempSync(join(tmpdir(), "evalweir-credentials-"));
  onTestFinished(() => {
    tokens.close();
    rmSync(folder, { recursive: true });
    vi.unstubAllEnvs();
  });
  const credentials = {
    type: "external_account",
    audience: "test",
    subject_token_type: "urn:ietf:params:oauth:token-type:jwt",
    token_url: origin,
    credential_source: { file: join(folder, "subject") },
  };
  writeFileSync(join(folder, "subject"), "subject");
  writeFileSync(join(folder, "credentials.json"), JSON.stringify(credentials));
  const env = {
    GOOGLE_APPLICATION_CREDENTIALS: join(folder, "credentials.json"),
    GOOGLE_CLOUD_PROJECT: "p",
    GOOGLE_GENAI_USE_VERTEXAI: "true",
    METADATA_SERVER_DETECTION: "none",
  };
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  return setUp({ reply: echo, ...options, env: { ...env, ...options.env } });
}

test("Vertex AI is called in the project, with the token and not the key", async () => {
  const { open, server } = await withTokenServer(200, { access_token: "token", expires_in: 3600 });
  expect(await ask(open(), "a")).toBe("a");
  const { path, headers } = server.calls[0]!;
  expect(path).toContain(`/projects/p/locations/global/publishers/google/models/${GEMINI}:`);
  expect([headers.authorization, headers["x-goog-api-key"]]).toEqual(["Bearer token", undefined]);
});

test("credentials that the token server refuses stop the run", async () => {
  const { open, server } = await withTokenServer(403, { error: "unauthorized_client" });
  await expect(ask(open(), "a")).rejects.toMatchObject({
    code: "bad_credentials",
    message: expect.stringContaining("GOOGLE_APPLICATION_CREDENTIALS"),
  });
  expect(server.calls).toEqual([]);
});

test("in a deployment, a 403 names the grant and the function", async () => {
  const { open } = await withTokenServer(
    200,
    { access_token: "token", expires_in: 3600 },
    { env: { K_SERVICE: "evalweir-scorer" }, reply: () => ({ status: 403, text: "Permission denied" }) },
  );
  await expect(ask(open(), "a")).rejects.toThrow(
    /\)\. Grant roles\/aiplatform.user in p to the service account of evalweir-scorer\.$/,
  );
});
