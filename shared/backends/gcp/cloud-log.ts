import type { Log } from "../../ports/backend.ts";

/** Cloud Run turns each JSON line on standard output into a structured entry. */
export const cloudLog: Log = (severity, message, fields) => {
  process.stdout.write(`${JSON.stringify({ ...fields, severity, message })}\n`);
};
