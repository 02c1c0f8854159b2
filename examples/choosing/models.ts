/** Two toy models that add numbers, so that the example needs no key. The small one drops carries unless it thinks. */
function add(prompt: string, isCareful: boolean): object {
  const [a = 0, b = 0] = prompt.match(/\d+/g)!.map(Number);
  const thinks = prompt.startsWith("Think");
  const dropsCarry = !isCareful && !thinks && (a % 10) + (b % 10) >= 10;
  return {
    response: String(a + b - (dropsCarry ? 10 : 0)),
    input_tokens: 20,
    output_tokens: thinks ? 60 : 5,
  };
}

export const models = {
  small: ({ prompt }: { prompt: string }): object => add(prompt, false),
  large: ({ prompt }: { prompt: string }): object => add(prompt, true),
};
