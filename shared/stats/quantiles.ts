/** A mergeable summary of non-negative values, from which their quantiles are read. */

const MANTISSA_BITS = 52;

/** A histogram whose bins are as narrow as its size allows. Plain JSON, so it can be stored and merged. */
export interface QuantileSketch {
  /** The most bins. Up to this many distinct values are kept exactly. */
  size: number;
  /** Values share a bin if they agree in this many bits after the first. Below zero, a bin spans several octaves. */
  bits: number;
  /** Each bin's mean and count, in order. */
  bins: [number, number][];
}

/** Leaves out NaN. */
export function sketchOf(values: Float64Array, size: number): QuantileSketch {
  const known = values.filter((value) => !Number.isNaN(value));
  const bins = Array.from(known, (value): [number, number] => [value, 1]);
  return fitted({ size, bits: MANTISSA_BITS, bins });
}

export function mergeSketches(a: QuantileSketch, b: QuantileSketch): QuantileSketch {
  return fitted({ size: a.size, bits: Math.min(a.bits, b.bits), bins: [...a.bins, ...b.bins] });
}

/** Interpolates between the two nearest values, as NumPy does by default. Null if there are none. */
export function quantileOf({ bins }: QuantileSketch, share: number): number | null {
  if (bins.length === 0) return null;
  const place = share * (bins.reduce((sum, [, count]) => sum + count, 0) - 1);
  const valueAt = (rank: number): number => bins.find(([, count]) => (rank -= count) < 0)![0];
  const below = valueAt(Math.floor(place));
  return below + (place % 1) * (valueAt(Math.ceil(place)) - below);
}

function fitted({ size, bits, bins }: QuantileSketch): QuantileSketch {
  let merged = joined(
    bins.toSorted(([a], [b]) => a - b),
    bits,
  );
  // Finer bins than 16 bits would join next to nothing.
  while (merged.length > size) merged = joined(merged, (bits = Math.min(bits - 1, 16)));
  return { size, bits, bins: merged };
}

function joined(sorted: QuantileSketch["bins"], bits: number): QuantileSketch["bins"] {
  const bins: QuantileSketch["bins"] = [];
  let lastKey = NaN;
  for (const [mean, count] of sorted) {
    const key = keyOf(mean, bits);
    if (key === lastKey) {
      const last = bins.at(-1)!;
      last[1] += count;
      last[0] += ((mean - last[0]) * count) / last[1];
    } else bins.push([mean, count]);
    lastKey = key;
  }
  return bins;
}

function keyOf(value: number, bits: number): number {
  if (bits === MANTISSA_BITS) return value;
  if (value === 0) return -Infinity;
  const octave = Math.floor(Math.log2(value));
  return Math.floor((octave + value / 2 ** octave - 1) * 2 ** bits);
}
