/** Preloaded into promptfoo, which reports that its telemetry is off to its makers. Its `fetch` reaches only loopback. */
const send = fetch;

globalThis.fetch = async (input, init) => {
  const { hostname } = new URL(input instanceof Request ? input.url : input);
  if (hostname !== "127.0.0.1") throw new Error(`The benchmarks make no call to ${hostname}.`);
  return send(input, init);
};
