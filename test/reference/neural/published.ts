/**
 * Checks real weights against scores that others have published, after `evalweir prepare comet`.
 * Usage: node test/reference/neural/published.ts MODELS_FOLDER [COMET_MODEL [METRICX_MODEL]]
 */
import { scoreRows } from "../../../shared/metrics/neural/prepare/score-rows.ts";

const delivery = "Can it be delivered between 10 to 15 minutes?";
const PUBLISHED = [
  // From COMET's maintainer, in github.com/Unbabel/COMET/issues/190.
  {
    source: "10 到 15 分钟可以送到吗",
    response: "Can I receive my food in 10 to 15 minutes?",
    reference: delivery,
    comet: 0.8417137,
  },
  {
    source: "Pode ser entregue dentro de 10 a 15 minutos?",
    response: "Can you send it for 10 to 15 minutes?",
    reference: delivery,
    comet: 0.7745386,
  },
  // From Google's translation evaluation sample for Vertex AI.
  {
    source: "Dem Feuer konnte Einhalt geboten werden",
    response: "The fire could be stopped",
    reference: "They were able to control the fire.",
    comet: 0.838558,
    metricx: 3.069011,
  },
  {
    source: "Schulen und Kindergärten wurden eröffnet.",
    response: "Schools and kindergartens were open",
    reference: "Schools and kindergartens opened",
    comet: 0.971726,
    metricx: 3.95908,
  },
];

const [models = ".evalweir/models", cometModel = "comet", metricxModel] = process.argv.slice(2);

async function check(metric: "comet" | "metricx", model: string): Promise<void> {
  const rows = PUBLISHED.filter((row) => row[metric] !== undefined);
  for (const [i, { score }] of (await scoreRows(models, model, rows)).entries()) {
    const published = rows[i]![metric]!;
    const agrees = Math.abs(score - published) <= 1e-3;
    if (!agrees) process.exitCode = 1;
    console.log(`${model}: ${score.toFixed(6)}, published ${published}: ${agrees ? "ok" : "differs"}`);
  }
}

await check("comet", cometModel);
if (metricxModel) await check("metricx", metricxModel);
