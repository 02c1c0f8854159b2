/** Deterministic pseudo-random numbers, addressed by index. */

/** The number at this index of a fixed sequence on [0, 1). It uses MurmurHash3's mixing step. */
export function randomAt(place: number): number {
  let bits = Math.imul(place + 1, 0x9e3779b9);
  bits = Math.imul(bits ^ (bits >>> 16), 0x85ebca6b);
  bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
  return ((bits ^ (bits >>> 16)) >>> 0) / 2 ** 32;
}
