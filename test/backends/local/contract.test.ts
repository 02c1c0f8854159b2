import { randomUUID } from "node:crypto";
import { temporaryBackend } from "./temporary-home.ts";
import { bucketContract } from "../../ports/bucket-contract.ts";
import { queueContract } from "../../ports/queue-contract.ts";
import { storeContract } from "../../ports/store-contract.ts";

bucketContract(temporaryBackend);
storeContract((clock) => temporaryBackend(clock).store);
queueContract(() => {
  const { queue } = temporaryBackend();
  return {
    queue,
    async listen(onMessage) {
      const topic = randomUUID();
      queue.subscribe(topic, async (message) => onMessage(message), {
        concurrency: 4,
        onDead: async () => {},
      });
      return topic;
    },
  };
});
