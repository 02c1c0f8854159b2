import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";

export const ROOT = join(import.meta.dirname, "../..");
export const read = (name: string) => readFileSync(join(ROOT, name), "utf8");

interface Size {
  memory: string;
  cpu: number;
  instances: number;
}

export const wiring: {
  topics: Record<string, { handled_by?: string; attempts?: number }>;
  functions: Record<
    string,
    {
      entry_point: string;
      size: Size;
      with_neural?: Partial<Size>;
      buckets: Record<string, "read" | "write">;
      publishes: string[];
    }
  >;
  collections: Record<string, { expires?: boolean }>;
  indexes: { collection: string; where: string; order_by: string; descending: boolean }[];
  work_days: number;
  alerts: Record<string, { labels: string[] }>;
} = parse(read("infra/wiring.yaml"));
