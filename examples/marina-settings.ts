/** A settings module with a rule-based agent for marina.evalset.json. */

export const models = {
  agent({ prompt, history }: { prompt: string; history?: unknown }) {
    const berth = Number(/berth (\d+)/i.exec(JSON.stringify([prompt, history]))?.[1]);
    if (!berth) return { response: "Hello! Which berth would you like?", trajectory: [] };
    if (!prompt.startsWith("Book"))
      return {
        response: `Berth ${berth} is free.`,
        trajectory: [{ tool_name: "check_berth", tool_input: { berth } }],
      };
    return {
      response: `Berth ${berth} is booked.`,
      trajectory: [{ tool_name: "book_berth", tool_input: { berth, nights: 1 } }],
    };
  },
};
