/** The two kinds of expected error: a `Refusal` stops a run, and a `RowFailure` fails one row. */

/** An error that affects every row, such as a bad spec or a rejected key. Retrying does not help. */
export class Refusal extends Error {
  override readonly name = "Refusal";
  /** A stable snake_case name for the cause; causes with different remedies have different codes. */
  readonly code: string;

  constructor(code: string, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

/** An error that leaves one row without a score. The table shows it as `code: message`. */
export class RowFailure extends Error {
  override readonly name = "RowFailure";
  readonly code: string;

  constructor(code: string, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** What `read` returns, or undefined if it fails the row. For planning, which must not throw. */
export function unlessFailed<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof RowFailure) return undefined;
    throw error;
  }
}

/** A `catch` handler that turns a `Refusal` into undefined. */
export function absentIfRefused(error: unknown): undefined {
  if (error instanceof Refusal) return undefined;
  throw error;
}

/** Returns a `RowFailure` instead of throwing it, so that `Promise.all` still waits for the other calls. */
export async function orFailure<T>(work: () => Promise<T>): Promise<T | RowFailure> {
  try {
    return await work();
  } catch (error) {
    if (error instanceof RowFailure) return error;
    throw error;
  }
}

/** Runs every piece of work to its end, and only then throws the first row failure. */
export async function finishAll<T, R>(items: readonly T[], work: (item: T) => Promise<R>): Promise<R[]> {
  const results = await Promise.all(items.map((item) => orFailure(() => work(item))));
  return results.map((result) => {
    if (result instanceof RowFailure) throw result;
    return result;
  });
}

/** Why a run stopped or a monitor is broken, in the form that is stored and shown. */
export interface Cause {
  code: string;
  message: string;
}

export function causeOf({ code, message }: Cause): Cause {
  return { code, message };
}
