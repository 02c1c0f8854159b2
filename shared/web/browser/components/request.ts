/** Requests from a served page to its own server. */
import { useEffect, useState } from "preact/hooks";
import { messageOf } from "../../../util/errors.ts";
import { parseOrUndefined } from "../../../util/json.ts";

/** The text of a successful answer. Any other throws, with the server's message if it gave one. */
export async function request(path: string, options: RequestInit): Promise<string> {
  const response = await fetch(path, options).catch(() => {
    throw new Error("The server does not answer.");
  });
  const text = await response.text();
  if (response.ok) return text;
  const refusal = parseOrUndefined(text) as { error?: { message?: string } } | undefined;
  throw new Error(refusal?.error?.message ?? `The server answered ${response.status}.`);
}

export interface Loaded<Value> {
  /** While the next value loads, the last one stays. */
  value?: Value;
  problem?: string;
  isLoading: boolean;
}

/** Loads a value whenever `key` changes. An answer to an earlier key is dropped. */
export function useLoaded<Value>(key: string, load: (signal: AbortSignal) => Promise<Value>): Loaded<Value> {
  const [last, setLast] = useState<{ key?: string; value?: Value; problem?: string }>({});
  useEffect(() => {
    const controller = new AbortController();
    const settle = (outcome: typeof last): void => {
      if (!controller.signal.aborted) setLast({ key, ...outcome });
    };
    load(controller.signal).then(
      (value) => settle({ value }),
      (error: unknown) => settle({ problem: messageOf(error) }),
    );
    return () => controller.abort();
  }, [key]);
  return { value: last.value, problem: last.problem, isLoading: last.key !== key };
}
