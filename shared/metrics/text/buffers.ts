/** Growable working arrays for the text metrics. */

/**
 * Returns the array if it has room for `length` numbers, or else a larger copy. Working arrays are reused from row
 * to row, so a typical row allocates no memory.
 */
export function withRoom(array: Int32Array, length: number): Int32Array {
  if (length <= array.length) return array;
  const larger = new Int32Array(Math.max(length, 2 * array.length));
  larger.set(array);
  return larger;
}

/** Like `withRoom`, with the first `length` numbers set to 0. For a sentence, this loop is faster than `fill`. */
export function zeroed(array: Int32Array, length: number): Int32Array {
  const roomy = withRoom(array, length);
  for (let at = 0; at < length; at++) roomy[at] = 0;
  return roomy;
}
