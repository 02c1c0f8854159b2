/** The longest that a number prints, `-0.0000012345678901234567`, rounded up to whole words. */
export const MAX_DIGITS = 28;
const SLOT_BYTES = MAX_DIGITS + 4;
const SLOT_BITS = 13;

const number = new Float64Array(1);
const halves = new Int32Array(number.buffer);
const cached = new Float64Array(1 << SLOT_BITS).fill(NaN);
const slots = new DataView(new ArrayBuffer(SLOT_BYTES << SLOT_BITS));

/**
 * Writes a finite number as JSON and returns its length; up to `MAX_DIGITS` bytes are overwritten. Printing a
 * double costs as much as computing a ROUGE score, and most scores are ratios of small counts that recur.
 */
export function writeDigits(target: DataView, at: number, value: number): number {
  number[0] = value;
  const slot = Math.imul(halves[0]! ^ halves[1]!, 0x9e3779b1) >>> (32 - SLOT_BITS);
  const from = slot * SLOT_BYTES;
  if (cached[slot] !== value) {
    const text = String(value);
    for (let i = 0; i < text.length; i++) slots.setUint8(from + i, text.charCodeAt(i));
    slots.setUint8(from + MAX_DIGITS, text.length);
    cached[slot] = value;
  }
  const length = slots.getUint8(from + MAX_DIGITS);
  copyWords(slots, from, target, at, length);
  return length;
}

/** Four bytes at a time, so up to three more than `length`. For a few bytes this beats a native call. */
export function copyWords(
  source: DataView,
  from: number,
  target: DataView,
  at: number,
  length: number,
): void {
  for (let i = 0; i < length; i += 4) target.setInt32(at + i, source.getInt32(from + i, true), true);
}
