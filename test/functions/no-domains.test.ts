import { once } from "node:events";
import type { AddressInfo } from "node:net";
import { http } from "@google-cloud/functions-framework";
import { getTestServer } from "@google-cloud/functions-framework/testing";
import { expect, onTestFinished, test, vi } from "vitest";
import "../../functions/index.ts";

test("the framework runs a request outside of any domain, and answers a rejection with a 500", async () => {
  const logged = vi.spyOn(console, "error").mockImplementation(() => {});
  onTestFinished(() => logged.mockRestore());
  http("probe", async (request, response) => {
    if (request.path === "/fail") throw new Error("broken");
    response.json({ inDomain: Boolean(Reflect.get(process, "domain")) });
  });
  await using server = getTestServer("probe").listen(0, "127.0.0.1");
  await once(server, "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

  expect(await (await fetch(url)).json()).toEqual({ inDomain: false });
  expect((await fetch(`${url}/fail`)).status).toBe(500);
});
