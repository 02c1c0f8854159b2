import { InvalidArgumentError } from "commander";

/** For an option that names where to write: an address would become a folder called `gs:`. */
export function localPath(text: string): string {
  if (/^\w{2,}:\/\//.test(text)) throw new InvalidArgumentError("Expected a path on this machine.");
  return text;
}
