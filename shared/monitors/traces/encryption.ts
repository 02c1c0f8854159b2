/** Encrypts waiting spans whose text may not be stored as it is, with a key that is kept apart from all data. */
import { createCipheriv, createDecipheriv, hash, randomBytes } from "node:crypto";
import { existsSync, linkSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import type { Runtime } from "../../scoring/runtime.ts";
import { messageOf, Refusal } from "../../util/errors.ts";
import { variable } from "../../util/variables.ts";

const CIPHER = "aes-256-gcm";
const NONCE_BYTES = 12;
const TAG_BYTES = 16;

const keys = (): { key?: Buffer } => ({});

/** `EVALWEIR_SPAN_KEY`. On one machine the default is a random key in the user's own folder, outside the home. */
export function encryptionKey({ settings: { env }, profile, state }: Runtime): Buffer {
  const known = state.get(keys);
  if (known.key) return known.key;
  const folder = env.XDG_STATE_HOME || join(env.HOME || homedir(), ".local/state");
  const secret =
    variable(env, "EVALWEIR_SPAN_KEY") ?? (profile.home && readOrCreate(join(folder, "evalweir/span-key")));
  if (!secret) throw needsKey("it is not set");
  return (known.key = hash("sha256", secret, "buffer"));
}

function needsKey(cause: string): Refusal {
  return new Refusal(
    "bad_settings",
    `with redact or store_text: false, spans wait encrypted, which needs the secret EVALWEIR_SPAN_KEY: ${cause}`,
  );
}

function readOrCreate(path: string): string {
  const draft = `${path}.${process.pid}`;
  try {
    if (!existsSync(path)) {
      mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
      writeFileSync(draft, randomBytes(32).toString("hex"), { mode: 0o600, flush: true });
      // Unlike a rename, this never replaces a key that another process has begun to use.
      linkSync(draft, path);
    }
  } catch (error) {
    if (!existsSync(path)) throw needsKey(messageOf(error));
  } finally {
    if (existsSync(draft)) rmSync(draft);
  }
  return readFileSync(path, "utf8");
}

export function encrypt(key: Buffer, plain: Buffer): Buffer {
  const nonce = randomBytes(NONCE_BYTES);
  const cipher = createCipheriv(CIPHER, key, nonce);
  return Buffer.concat([nonce, cipher.update(plain), cipher.final(), cipher.getAuthTag()]);
}

/** Undefined if it was encrypted with another key, or is damaged. */
export function decrypt(key: Buffer, stored: Buffer): Buffer | undefined {
  try {
    const decipher = createDecipheriv(CIPHER, key, stored.subarray(0, NONCE_BYTES), {
      authTagLength: TAG_BYTES,
    }).setAuthTag(stored.subarray(-TAG_BYTES));
    return Buffer.concat([decipher.update(stored.subarray(NONCE_BYTES, -TAG_BYTES)), decipher.final()]);
  } catch {
    return undefined;
  }
}
