/** The pages' script and style sheet, as `npm run build` bundled them. */
import { createRequire } from "node:module";

/** What every page carries inside it, and the hashes by which its content security policy allows them. */
export interface Bundle {
  script: string;
  style: string;
  scriptHash: string;
  styleHash: string;
  /** The style sheet and the script, deflated and in base64, and the script that unpacks them. */
  packed: string;
  unpack: string;
  unpackHash: string;
}

export function loadBundle(): Bundle {
  // package.json maps this name to the file in `dist/`, for the source and the built code alike.
  return createRequire(import.meta.url)("#pages-bundle") as Bundle;
}
