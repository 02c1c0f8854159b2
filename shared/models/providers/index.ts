/** The table of model providers, and the look-up of a provider by a model's name. */
import { Refusal } from "../../util/errors.ts";
import { custom } from "./custom.ts";
import { gemini } from "./gemini.ts";
import { application, endpoint } from "./http.ts";
import { openai } from "./openai.ts";
import type { Model, Provider, Sources } from "./provider.ts";

/** `forms` are the ways to write a model's name, for error messages. */
const providers: { prefix: string; provider: Provider; forms: string[] }[] = [
  { prefix: "", provider: gemini, forms: ["a Gemini model id"] },
  { prefix: "openai", provider: openai, forms: ["openai:NAME", "openai@SERVER:NAME"] },
  { prefix: "http", provider: application, forms: ["http:NAME"] },
  { prefix: "endpoint", provider: endpoint, forms: [] },
  { prefix: "custom", provider: custom, forms: ["custom:NAME"] },
];

export function resolveModel(sources: Sources, name: string): Model {
  const [, prefix = "", server, id] = /^(?:([^:@]+)(?:@([\w-]+))?:)?(.*)$/s.exec(name) ?? [];
  const provider = providers.find((entry) => entry.prefix === prefix)?.provider;
  if (!provider || !id) {
    const forms = new Intl.ListFormat("en-GB", { type: "disjunction" }).format(
      providers.flatMap(({ forms }) => forms),
    );
    throw new Refusal("unknown_model", `"${name}" is not a model. Write ${forms}.`);
  }
  return provider(sources, { name, id, server });
}
