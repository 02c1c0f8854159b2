// Writes before.jsonl and after.jsonl: two made-up systems' answers to 20,000 sums. They get 85% and 80% right.
import { hash } from "node:crypto";
import { writeFileSync } from "node:fs";

const draw = (...seed: unknown[]): number => hash("sha256", String(seed), "buffer").readUInt32BE() / 2 ** 32;

for (const [system, passRate] of Object.entries({ before: 0.85, after: 0.8 })) {
  const lines = Array.from({ length: 20_000 }, (_, id) => {
    // Four sums in five are equally hard for both systems.
    const hardness = draw("shared", id) < 0.8 ? draw(id) : draw(system, id);
    const response = String(2 * id + (hardness < passRate ? 0 : 1));
    return `${JSON.stringify({ id, prompt: `${id} + ${id}`, response, reference: String(2 * id) })}\n`;
  });
  writeFileSync(`${system}.jsonl`, lines.join(""));
}
