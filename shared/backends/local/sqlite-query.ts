/** Translates a store query into SQL, and the index that it needs. */
import { hash } from "node:crypto";
import type { Query } from "../../ports/store.ts";

export const IS_LIVE = "(expires_at IS NULL OR expires_at > :now)";

export interface QueryPlan {
  /** Takes `:collection` and `:now` besides `parameters`. */
  sql: string;
  parameters: Record<string, string | number>;
  /** Creates the index that serves every query of this shape. */
  index?: string;
}

export function planQuery({ where = {}, orderBy, descending, after, limit }: Query): QueryPlan {
  const parameters: QueryPlan["parameters"] = { limit };
  // Equality compares JSON text, which tells true from 1. Ordering compares SQL values, which puts 9 before 10.
  const matched = Object.keys(where)
    .sort()
    .map((name, at) => {
      parameters[`where${at}`] = JSON.stringify(where[name]);
      return `(fields -> ${jsonPath(name)})`;
    });
  const ordered = orderBy === undefined ? [] : [`(fields ->> ${jsonPath(orderBy)})`];
  const keys = [...matched, ...ordered];
  const areKeysPresent = keys.map((key) => `${key} IS NOT NULL`);

  const conditions = ["collection = :collection", IS_LIVE, ...areKeysPresent];
  conditions.push(...matched.map((key, at) => `${key} = :where${at}`));
  if (after) {
    const beyond = descending ? "<" : ">";
    const [key] = ordered;
    parameters.id = after.id;
    if (key === undefined) {
      conditions.push(`id ${beyond} :id`);
    } else {
      if (after.value === undefined) throw new TypeError("A page of an ordered query needs `after.value`.");
      parameters.value = after.value;
      conditions.push(`${key} ${beyond}= :value`, `(${key} ${beyond} :value OR id ${beyond} :id)`);
    }
  }

  const order = [...ordered, "id"].map((key) => (descending ? `${key} DESC` : key));
  const tail = `WHERE ${conditions.join(" AND ")} ORDER BY ${order.join()} LIMIT :limit`;
  if (keys.length === 0) return { sql: `SELECT id, version, data FROM documents ${tail}`, parameters };

  const name = `query_${hash("sha256", keys.join()).slice(0, 16)}`;
  return {
    // With INDEXED BY, a query that could only scan is an error.
    sql: `SELECT id, version, data FROM documents INDEXED BY ${name} ${tail}`,
    parameters,
    index: `CREATE INDEX IF NOT EXISTS ${name} ON documents (collection, ${keys.join()}, id)
      WHERE ${areKeysPresent.join(" AND ")}`,
  };
}

/** The field's JSON path as an SQL literal. With a parameter, SQLite would not match the index on the expression. */
function jsonPath(field: string): string {
  return `'$.${JSON.stringify(field).replaceAll("'", "''")}'`;
}
