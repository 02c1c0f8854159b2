/** Converts between the library's camelCase arguments and the spec's keys. Nested keys keep their spelling. */

type CamelCase<Key> = Key extends `${infer Head}_${infer Tail}`
  ? `${Head}${Capitalize<CamelCase<Tail>>}`
  : Key;

export type CamelCased<Keys> = { [Key in keyof Keys as CamelCase<Key>]: Keys[Key] };

/** Also drops undefined values, so that they override nothing. */
export function snakeCased(options: object): Record<string, unknown> {
  return Object.fromEntries(
    Object.entries(options)
      .filter(([, value]) => value !== undefined)
      .map(([key, value]) => [
        key.replace(/(?<=[a-z])[A-Z]+/g, (letters) => `_${letters.toLowerCase()}`),
        value,
      ]),
  );
}
