/** Limits the calls to an application until a reply has said what one costs, since nothing else bounds that. */
import { EventEmitter, once } from "node:events";

/** Lets one call run, and one more for each that ends without a reply, so that an outage is not met row by row. */
export class SlowStart {
  readonly #events = new EventEmitter().setMaxListeners(0);
  #room = 1;

  async enter(signal: AbortSignal): Promise<void> {
    while (this.#room < 1) await once(this.#events, "room", { signal }).catch(() => signal.throwIfAborted());
    this.#room--;
  }

  leave(hasReplied: boolean): void {
    this.#room += hasReplied ? Infinity : 2;
    this.#events.emit("room");
  }
}
