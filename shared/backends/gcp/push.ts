/** Decodes the body of a Pub/Sub push request. */
import { z } from "zod";
import type { QueueMessage } from "../../ports/queue.ts";

const pushBody = z.object({
  message: z.object({
    data: z.string().nullish(),
    attributes: z.record(z.string(), z.string()).nullish(),
    messageId: z.string().optional(),
  }),
});

/** Returns undefined if the body is not a push request's. */
export function readPush(body: unknown): QueueMessage | undefined {
  const message = pushBody.safeParse(body).data?.message;
  return (
    message && {
      data: Buffer.from(message.data ?? "", "base64"),
      attributes: message.attributes ?? {},
      id: message.messageId,
    }
  );
}
