import { once } from "node:events";
import { request } from "node:http";
import { expect, test } from "vitest";
import { errorResponse } from "../../shared/service/error-response.ts";
import { Refusal } from "../../shared/util/errors.ts";
import { workspace } from "../support/workspace.ts";

/** Sends the headers alone: a refusal must not wait for the body. */
async function statusOf(url: string, headers: Record<string, string>, method = "GET") {
  const sent = request(`${url}/v1/runs`, { method, headers }).on("error", () => {});
  sent.flushHeaders();
  const [response] = await once(sent, "response");
  sent.destroy();
  return response.statusCode;
}

test("the server answers its own names and pages only, and refuses a large body before it comes", async () => {
  const { url } = await workspace().serve();
  const cases: [Record<string, string>, number][] = [
    [{}, 200],
    [{ origin: url }, 200],
    [{ host: "localhost:9000", origin: "http://localhost:9000" }, 200],
    [{ host: "other.example" }, 403],
    [{ host: "127.0.0.1.other.example" }, 403],
    [{ origin: "https://other.example" }, 403],
    [{ origin: "http://127.0.0.1:1" }, 403],
    [{ origin: "null" }, 403],
  ];
  for (const [headers, status] of cases)
    expect(await statusOf(url, headers), JSON.stringify(headers)).toBe(status);
  expect(await statusOf(url, { "content-length": String(2 ** 30) }, "POST")).toBe(413);
});

test("an overloaded server says when to come back", () => {
  const response = errorResponse(new Refusal("overloaded", "too many events"), () => {});
  expect([response.status, response.headers.get("retry-after")]).toEqual([429, "1"]);
});
