import { createServer, type IncomingMessage, request as forward } from "node:http";
import { describe, expect, onTestFinished, test } from "vitest";
import { listenOnLoopback } from "../../support/loopback.ts";
import { ask, askAll, echo, GEMINI, OPENAI, setUp } from "../setup.ts";

/** On loopback, but not one of the names that never go through a proxy. */
const ELSEWHERE = "127.0.0.2";

/** Forwards plain HTTP. It records a request for a tunnel, and refuses it. */
async function startProxy() {
  const seen: { line: string; credentials?: string }[] = [];
  const note = ({ method, url, headers }: IncomingMessage) =>
    seen.push({ line: `${method} ${url}`, credentials: headers["proxy-authorization"] });
  const proxy = createServer((incoming, response) => {
    note(incoming);
    const { method, headers } = incoming;
    incoming.pipe(
      forward(incoming.url!, { method, headers }, (answer) =>
        answer.pipe(response.writeHead(answer.statusCode!, answer.headers)),
      ),
    );
  }).on("connect", (incoming, socket) => {
    note(incoming);
    socket.end("HTTP/1.1 407 Proxy Authentication Required\r\n\r\n");
  });
  const { host } = new URL(await listenOnLoopback(proxy));
  onTestFinished(() => proxy.close().closeAllConnections());
  return { seen, address: host };
}

describe.each([GEMINI, OPENAI])("%s", (model) => {
  test.each([200, 500])("a body without end and status %i fails the row, once", async (status) => {
    const { open, server } = await setUp({ reply: () => ({ status, endless: true }) });
    await expect(ask(open(), "a", { model })).rejects.toMatchObject({
      code: "reply_too_large",
      message: expect.stringContaining("8 MB"),
    });
    expect(server.calls).toHaveLength(1);
  });

  test("embeddings may be larger than a text", async () => {
    const { open } = await setUp({ embed: () => Array(500_000).fill(1 / 3) });
    expect(await open().embed(model, "a")).toHaveLength(500_000);
  });

  test("calls go through the proxy, with its password", async () => {
    const { seen, address } = await startProxy();
    const { open, server } = await setUp({
      host: ELSEWHERE,
      reply: echo,
      env: { http_proxy: `me:secret@${address}` },
    });
    expect(await ask(open(), "a", { model })).toBe("a");
    expect(seen).toEqual([
      { line: `POST ${server.url}${server.calls[0]!.path}`, credentials: `Basic ${btoa("me:secret")}` },
    ]);
  });

  test("a proxy that refuses the tunnel stops the run, and is named", async () => {
    const { seen, address } = await startProxy();
    const target = `${ELSEWHERE}:${address.split(":")[1]}`;
    const env = {
      HTTPS_PROXY: `http://me:secret@${address}`,
      OPENAI_BASE_URL: `https://${target}/v1`,
      GOOGLE_GEMINI_BASE_URL: `https://${target}`,
    };
    const error = await ask((await setUp({ env })).open(), "a", { model }).catch((thrown) => thrown);
    expect(error).toMatchObject({ code: "unreachable", message: expect.stringMatching(/407.*HTTPS_PROXY/) });
    expect(error.message).not.toContain("secret");
    expect(seen[0]!.line).toBe(`CONNECT ${target}`);
  });
});

test.each([
  ["this machine", "127.0.0.1", "HTTP_PROXY", {}],
  ["a host in NO_PROXY", ELSEWHERE, "HTTP_PROXY", { NO_PROXY: `example.com, ${ELSEWHERE}` }],
  ["plain HTTP under HTTPS_PROXY", ELSEWHERE, "HTTPS_PROXY", {}],
])("%s is called directly", async (_, host, variable, env) => {
  const { seen, address } = await startProxy();
  const { open } = await setUp({ host, reply: echo, env: { ...env, [variable]: `http://${address}` } });
  expect([await ask(open(), "a"), seen]).toEqual(["a", []]);
});

test("a proxy's address that is none is refused", async () => {
  const { open, server } = await setUp({ host: ELSEWHERE, env: { HTTP_PROXY: "not an address" } });
  expect([await askAll(open(), ["a"]), server.calls]).toEqual([["Refusal bad_settings"], []]);
});
