/** `evalweir metrics`: lists the metrics, or describes one. */
import type { Command } from "commander";
import { z } from "zod";
import type { Metric, MetricDefinition } from "../../shared/metrics/metric.ts";
import { metricFamilies } from "../../shared/metrics/registry.ts";
import { findMetric, knownMetrics, planOf } from "../../shared/scoring/plan.ts";
import type { Settings } from "../../shared/spec/settings.ts";
import { Refusal } from "../../shared/util/errors.ts";
import { globalsOf, settingsFor } from "../options/global.ts";
import { columns, print, printJson } from "../output/terminal.ts";

type OptionSchema = z.core.JSONSchema.JSONSchema;

interface Description extends Partial<Pick<Metric, "kind" | "inputs" | "range" | "better" | "template">> {
  name: string;
  description: string;
  options: Record<string, OptionSchema>;
  required: string[];
}

export function addMetricsCommand(program: Command): void {
  program
    .command("metrics")
    .description("list the metrics by family, or print one ready to paste into a spec")
    .argument("[name]")
    .action(async (name: string | undefined, _: unknown, command: Command) => {
      const settings = await settingsFor(command);
      const { json } = globalsOf(command);
      if (name !== undefined) {
        const described = describe(findMetric(name, settings), settings);
        return json ? printJson(described) : print(asSpecEntry(described));
      }
      if (json) return printJson(knownMetrics(settings).map((definition) => describe(definition, settings)));
      print(familiesText({ ...metricFamilies, yours: settings.customMetrics }));
    });
}

/** A family's names in lines that, with its title, fit a terminal of 100 columns. */
const LINE = /\S.{0,88}(?= |$)|\S+/g;

function familiesText(families: Record<string, readonly MetricDefinition[]>): string {
  const rows = Object.entries(families).flatMap(([family, metrics]) => {
    const lines =
      metrics
        .map(({ name }) => name)
        .join(", ")
        .match(LINE) ?? [];
    return lines.map((line, i) => [i === 0 ? family : "", line]);
  });
  return `${columns(rows)}\n\n\`evalweir metrics NAME\` says what one measures, with its columns and options.`;
}

function describe({ name, description, options }: MetricDefinition, settings: Settings): Description {
  const { properties = {}, required = [] } = z.toJSONSchema(options, { io: "input", unrepresentable: "any" });
  const described = { name, description, options: properties as Record<string, OptionSchema>, required };
  try {
    const { metric, better } = planOf({ metrics: [{ metric: name }] }, settings).metrics[0]!;
    const { kind, inputs, range, template } = metric;
    return { ...described, kind, inputs, range, better, template };
  } catch (error) {
    // The metric cannot be created without its required options, so nothing more is known.
    if (error instanceof Refusal) return described;
    throw error;
  }
}

function asSpecEntry({
  name,
  description,
  inputs,
  range,
  better,
  options,
  required,
  template,
}: Description): string {
  const best = typeof better === "object" ? `nearer ${better.near}` : better;
  const optionLines = Object.entries(options).map(([key, schema]) => {
    const value = schema.default === undefined ? "" : ` ${JSON.stringify(schema.default)}`;
    const choices = schema.enum ? `One of ${schema.enum.join(", ")}.` : "";
    const note = [required.includes(key) && "Required.", schema.description, choices]
      .filter(Boolean)
      .join(" ");
    return `  ${value ? "" : "# "}${key}:${value}${note && `  # ${note}`}`;
  });
  return [
    `# ${description}`,
    inputs &&
      `# Columns: ${inputs.join(", ") || "any"}. Scores: ${range?.join(" to ") ?? "any"}, ${best} is better.`,
    `- metric: ${name}`,
    ...optionLines,
    template && `\n# Its template:\n${template.replace(/^/gm, "#   ").replace(/ +$/gm, "")}`,
  ]
    .filter(Boolean)
    .join("\n");
}
