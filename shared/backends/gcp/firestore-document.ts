/** How a document of the store is laid out in Firestore. */
import { randomUUID } from "node:crypto";
import type { DocumentData, DocumentSnapshot, Timestamp } from "@google-cloud/firestore";
import type { Stored } from "../../ports/store.ts";
import type { EncodedWrite } from "../documents.ts";

// Firestore reserves a few ids. They are escaped with a suffix that sorts so low that their order stays the same.
const ESCAPE = "\u0001";
const RESERVED_ID = /^(\.\.?|__.*__)$/s;

/** A document's update time, and the names of its fields, which a conditional update must clear one by one. */
type Version = [seconds: number, nanoseconds: number, ...fields: string[]];

export function toFirestoreId(id: string): string {
  return RESERVED_ID.test(id) || id.endsWith(ESCAPE) ? id + ESCAPE : id;
}

export function toDocument({ json, fields, expiresAt }: EncodedWrite): DocumentData {
  return {
    ...fields,
    data: json,
    ...(expiresAt !== undefined && { expires_at: new Date(expiresAt) }),
    // Without it, a write that changes nothing keeps the update time, so two racing writers could both succeed.
    nonce: randomUUID(),
  };
}

export function isLive(snapshot: DocumentSnapshot, now: number): boolean {
  const expiry = snapshot.get("expires_at") as Timestamp | undefined;
  return snapshot.exists && (expiry === undefined || expiry.toMillis() > now);
}

export function toStored<T>(snapshot: DocumentSnapshot): Stored<T> {
  const { id } = snapshot;
  return {
    id: id.endsWith(ESCAPE) ? id.slice(0, -1) : id,
    version: versionOf(snapshot),
    data: JSON.parse(snapshot.get("data") as string) as T,
  };
}

export function versionOf(snapshot: DocumentSnapshot): string {
  const { seconds, nanoseconds } = snapshot.updateTime!;
  const fields = Object.keys(snapshot.data()!).filter((name) => name !== "data" && name !== "nonce");
  return JSON.stringify([seconds, nanoseconds, ...fields.sort()] satisfies Version);
}

export function readVersion(version: string): Version {
  return JSON.parse(version) as Version;
}
