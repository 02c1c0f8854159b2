/** Models' prices, and the cost of a call's tokens. */

/** US dollars per million tokens; `cached` is for input that the provider's own cache served. */
export interface Price {
  input: number;
  output: number;
  cached?: number;
}

export interface Tokens {
  input: number;
  /** Thinking included. */
  output: number;
  /** The part of `input` that is billed at the cached price. */
  cached?: number;
}

export const LIST_PRICES: Record<string, Price> = {
  "gemini-3.5-flash-lite": { input: 0.3, output: 2.5 },
  "gemini-4-hydrogen": { input: 1.5, output: 7.5 },
  "gemini-helium": { input: 1.5, output: 7.5, cached: 0.075 },
  "gemini-embedding-001": { input: 0.15, output: 0 },
};

export function priceOf(settings: { prices: ReadonlyMap<string, Price> }, model: string): Price | undefined {
  const geminiId = model.replace(
    /^(projects\/[^/]+\/locations\/[^/]+\/)?(publishers\/google\/)?models\//,
    "",
  );
  return settings.prices.get(model) ?? settings.prices.get(geminiId);
}

export function costOf(price: Price, { input, output, cached = 0 }: Tokens): number {
  return (
    ((input - cached) * price.input + cached * (price.cached ?? price.input) + output * price.output) / 1e6
  );
}

/** Estimates tokens from UTF-8 bytes, which also suits scripts that take more tokens a character than English. */
export function guessTokens(text: string): number {
  return Math.ceil(Buffer.byteLength(text) / 4);
}
