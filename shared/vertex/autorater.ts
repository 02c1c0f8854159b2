/** Translates Vertex AI's `autoraterConfig` and `generationConfig` into the options of a judge. */
import { judgeDefaults } from "../metrics/judge/defaults.ts";
import { invalid, unimplemented } from "./errors.ts";
import { enumName, type ProtoMessage } from "./proto-message.ts";

const THINKING_LEVELS = ["LOW", "MEDIUM", "HIGH", "MINIMAL"];

/** What the config leaves out keeps evalweir's default. */
export function judgeOptionsOf(config: ProtoMessage): { flip: unknown } & Record<string, unknown> {
  const {
    sampling_count,
    flip_enabled,
    autorater_model: _,
    generation_config,
    ...unknown
  } = config.options();
  const [stray] = Object.keys(unknown);
  if (stray !== undefined) throw invalid(`${config.path} has no field ${JSON.stringify(stray)}`);
  const { error } = judgeDefaults.shape.samples.safeParse(sampling_count);
  if (error) throw invalid(`${config.pathOf("samplingCount")}: ${error.issues[0]!.message}`);
  return {
    model: modelOf(config.text("autoraterModel")),
    samples: sampling_count,
    flip: flip_enabled,
    generation: generation_config && generationOf(config.message("generationConfig")),
  };
}

/** The model's id without its project and location. The deployment decides where Google's models are called. */
function modelOf(name: string | undefined): string | undefined {
  return (
    name?.replace(/^(projects\/[^/]+\/locations\/[^/]+\/)?publishers\/google\/models\//, "") || undefined
  );
}

/** Returns the settings unvalidated. An unsupported one is refused later, with the rest of the options. */
export function generationOf(config: ProtoMessage): Record<string, unknown> {
  const { thinking_config: _, candidate_count: candidates = 1, ...settings } = config.options();
  if (candidates !== 1) throw unimplemented(`${config.pathOf("candidateCount")} can only be 1`);
  const thinking = config.message("thinkingConfig");
  if (thinking.has("thinkingBudget"))
    throw unimplemented(`${thinking.pathOf("thinkingBudget")} is not offered; set thinkingLevel`);
  const level = enumName(thinking.get("thinkingLevel"), THINKING_LEVELS, thinking.pathOf("thinkingLevel"));
  return { ...settings, ...(level && { thinking_level: level.toLowerCase() }) };
}
