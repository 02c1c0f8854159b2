/** The linter's rules, with the table of layers. */
import { globSync } from "node:fs";
import { basename } from "node:path";
import { defineConfig, type OxlintOverride } from "oxlint";

/** From the top. A folder imports only from those after it. */
const LAYERS = `functions cli library http vertex service monitors runs web results scoring spec metrics
  dataset models messages stats backends ports util`.split(/\s+/);

const unlisted = globSync("shared/*", { cwd: import.meta.dirname }).filter(
  (path) => !LAYERS.includes(basename(path)),
);
if (unlisted.length > 0) throw new Error(`Give ${unlisted.join(", ")} a place in LAYERS.`);

function layerRule(layer: string, at: number): OxlintOverride {
  const above = ["test", "bench", "scripts", ...LAYERS.slice(0, at)];
  const regex = `^(\\.\\./)+(shared/)?(${above.join("|")})/`;
  const message = `${layer}/ imports only from the layers below it, as oxlint.config.ts lists them.`;
  return {
    files: [`${layer}/**`, `shared/${layer}/**`],
    rules: { "no-restricted-imports": ["error", { patterns: [{ regex, message }] }] },
  };
}

export default defineConfig({
  plugins: ["typescript", "unicorn", "oxc", "import"],
  jsPlugins: ["./scripts/lint-plugin.ts"],
  categories: { correctness: "error" },
  rules: {
    eqeqeq: ["error", "smart"],
    "prefer-const": "error",
    "import/no-cycle": ["error", { ignoreTypes: false }],
    "evalweir/dynamic-imports": "error",
    "typescript/no-floating-promises": "error",
    "typescript/no-misused-promises": "error",
    "no-unused-vars": ["error", { ignoreRestSiblings: true, argsIgnorePattern: "^_" }],
  },
  overrides: [
    ...LAYERS.map(layerRule),
    {
      files: ["cli/**", "functions/**", "shared/**"],
      rules: {
        "typescript/explicit-function-return-type": ["error", { allowExpressions: true }],
        "typescript/no-explicit-any": "error",
      },
    },
  ],
});
