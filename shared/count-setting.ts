import { Refusal } from "./errors.ts";

/** A variable that holds a whole number above 0. Empty counts as unset, since CI systems pass it so. */
export function countSetting(
  env: Readonly<Record<string, string | undefined>>,
  name: string,
): number | undefined {
  const text = env[name]?.trim();
  if (!text) return undefined;
  if (/^[1-9]\d*$/.test(text)) return Number(text);
  throw new Refusal("bad_settings", `${name}: expected a whole number above 0, not ${JSON.stringify(text)}`);
}
