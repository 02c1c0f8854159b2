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

/** The Gemini API's standard prices in January 2027. Introductory prices are left out, since they end. */
export const LIST_PRICES: Record<string, Price> = {
  "gemini-3.1-flash-lite": { input: 0.25, output: 1.5, cached: 0.025 },
  "gemini-3.5-flash-lite": { input: 0.3, output: 2.5, cached: 0.03 },
  "gemini-3.5-flash": { input: 1.5, output: 9, cached: 0.15 },
  "gemini-3.6-flash": { input: 1.5, output: 7.5, cached: 0.15 },
  "gemini-3.7-flash": { input: 1.5, output: 7.5, cached: 0.15 },
  "gemini-3.8-flash": { input: 1.5, output: 7.5, cached: 0.15 },
  "gemini-4-hydrogen": { input: 1.5, output: 7.5, cached: 0.075 },
  "gemini-4-neon": { input: 3, output: 15, cached: 0.15 },
  "gemini-4-carbon": { input: 4, output: 20, cached: 0.2 },
  "gemini-4-argon": { input: 4, output: 20, cached: 0.2 },
  "gemini-helium": { input: 1.5, output: 7.5, cached: 0.075 },
  "gemini-embedding-001": { input: 0.15, output: 0 },
  "gemini-embedding-2": { input: 0.2, output: 0 },
};

export function priceOf(settings: { prices: ReadonlyMap<string, Price> }, model: string): Price | undefined {
  // A metric's endpoint is free, as a custom metric is, so `max_calls` does not limit it.
  if (model.startsWith("endpoint:")) return { input: 0, output: 0 };
  const geminiId = model.replace(
    /^(projects\/[^/]+\/locations\/[^/]+\/)?(publishers\/google\/)?models\//,
    "",
  );
  return settings.prices.get(model) ?? settings.prices.get(geminiId);
}

/** Tells the user how to set a price that is not known. */
export function priceAdvice(model: string): string {
  return `Give the dollars per million tokens, as in EVALWEIR_PRICES='{"${model}": {"input": 0.5, "output": 2}}'`;
}

export function costOf(price: Price, { input, output, cached = 0 }: Tokens): number {
  return (
    ((input - cached) * price.input + cached * (price.cached ?? price.input) + output * price.output) / 1e6
  );
}

export const BYTES_PER_TOKEN = 4;

/** Estimates tokens from UTF-8 bytes, which also suits scripts that take more tokens a character than English. */
export function guessTokens(text: string): number {
  return Math.ceil(Buffer.byteLength(text) / BYTES_PER_TOKEN);
}
