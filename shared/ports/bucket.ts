/** The port for object storage: Cloud Storage, or a folder. */

export interface ObjectRef {
  bucket: string;
  name: string;
  /** Changes whenever the object is replaced. */
  generation: string;
}

export interface ObjectInfo extends ObjectRef {
  size: number;
  /** When this generation arrived in the bucket, in milliseconds since the epoch. */
  created: number;
}

export interface ReadOptions {
  start?: number;
  /** Exclusive. */
  end?: number;
  generation?: string;
}

export type Content = string | Uint8Array | AsyncIterable<Uint8Array | string>;

export interface WriteOptions {
  ifGeneration?: string | null;
  /** The object must survive a power cut, even in the work bucket. In the cloud every object does. */
  durable?: boolean;
}

/** The object does not exist, or not in the generation that was asked for. */
export class ObjectNotFound extends Error {
  override readonly name = "ObjectNotFound";
}

/** Writes are atomic: a reader sees a whole object or none. */
export interface Bucket {
  /** The address to show a user: `gs://…`, or a path. */
  uri(name: string): string;
  stat(name: string): Promise<ObjectInfo | undefined>;
  /** The bytes as stored, never unpacked. Throws `ObjectNotFound`. */
  read(name: string, options?: ReadOptions): AsyncIterable<Uint8Array>;
  /**
   * Returns false if the object is not at `ifGeneration`; `null` requires that it does not exist. A request whose
   * response was lost is retried, so false can also mean that this call's own first attempt succeeded.
   */
  write(name: string, content: Content, options?: WriteOptions): Promise<boolean>;
  /** Copies from any bucket of the same backend. Throws `ObjectNotFound`. */
  copy(source: ObjectRef, name: string): Promise<void>;
  /** Joins any number of objects of one bucket, unless `name` exists already. Throws `ObjectNotFound`. */
  compose(source: { bucket: string; names: string[] }, name: string): Promise<void>;
  /** Every object whose name starts with `prefix`, in name order. */
  list(prefix: string): AsyncIterable<ObjectInfo>;
  /** Does nothing if the object is gone already. */
  delete(name: string): Promise<void>;
}

export async function readBytes(bucket: Bucket, name: string, options?: ReadOptions): Promise<Buffer> {
  return Buffer.concat(await Array.fromAsync(bucket.read(name, options)));
}

export async function readJson<T>(bucket: Bucket, name: string, options?: ReadOptions): Promise<T> {
  return JSON.parse((await readBytes(bucket, name, options)).toString()) as T;
}

/** A `catch` handler that turns `ObjectNotFound` into undefined. */
export function absentIfNotFound(error: unknown): undefined {
  if (error instanceof ObjectNotFound) return undefined;
  throw error;
}
