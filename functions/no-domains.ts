/**
 * Keeps the Functions Framework from running each request in a `node:domain`, for which it has no option. The first
 * domain turns on async hooks for every promise of the process, which double the CPU time of a model call.
 *
 * The framework still answers a handler's rejection with a 500. An uncaught exception ends the instance, as it does
 * the command line, and Pub/Sub delivers its messages again.
 */
import domain from "node:domain";

/** All that the framework uses of a domain, for an HTTP function. */
const inert = { on: (): void => {}, run: (handle: () => void): void => handle() };

export function disableDomains(): void {
  Object.assign(domain, { create: () => inert });
}
