/** Validates what a user typed against a schema, with messages that say where the mistake is. */
import { closest, distance } from "fastest-levenshtein";
import { z } from "zod";
import { Refusal } from "./errors.ts";

/** Returns the parsed value, or throws a `Refusal` that lists the problems and suggests a fix for a misspelt key. */
export function validate<Schema extends z.ZodType>(
  schema: Schema,
  value: unknown,
  where: string,
  code = "bad_spec",
): z.output<Schema> {
  const parsed = schema.safeParse(value, { error: describeUnknownKeys });
  if (parsed.success) return parsed.data;
  const faults = parsed.error.issues
    .slice(0, 5)
    .map(({ path, message }) => (path.length > 0 ? `${z.core.toDotPath(path)}: ${message}` : message));
  throw new Refusal(code, `${where}: ${faults.join("; ")}`);
}

/** A suffix such as ` (did you mean "bleu"?)`, or an empty string if no known name is close. */
export function didYouMean(name: string, known: readonly string[]): string {
  if (known.length === 0) return "";
  const typed = name.slice(0, 100).toLowerCase();
  const nearest = closest(typed, known);
  const isNear = distance(typed, nearest) <= Math.max(2, typed.length / 3);
  const meant = isNear ? nearest : known.find((key) => key.includes(typed) || typed.includes(key));
  return meant ? ` (did you mean "${meant}"?)` : "";
}

function describeUnknownKeys(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code !== "unrecognized_keys") return undefined;
  const known = issue.inst instanceof z.ZodObject ? Object.keys(issue.inst.shape) : [];
  const listed = ` (known keys: ${known.join(", ") || "none"})`;
  return issue.keys
    .slice(0, 5)
    .map((key) => `unknown key ${JSON.stringify(key.slice(0, 100))}${didYouMean(key, known) || listed}`)
    .join("; ");
}
