/** Writes nested rows as Parquet in Arrow's way: a struct has the keys of all its values, and null where one lacks them. */
import { parquetWriteBuffer } from "hyparquet-writer";
import type { SchemaElement } from "hyparquet";
import { isObject } from "../../shared/util/json.ts";

export function arrowParquet(rows: Record<string, unknown>[]) {
  const [root, ...fields] = schemaOf("root", rows);
  const columnData = keysOf(rows).map((name) => ({ name, data: rows.map((row) => row[name] ?? null) }));
  const schema = [{ name: "root", num_children: root!.num_children }, ...fields];
  return new Uint8Array(parquetWriteBuffer({ columnData, schema }));
}

const keysOf = (objects: object[]) => [...new Set(objects.flatMap(Object.keys))];

function schemaOf(name: string, given: unknown[]): SchemaElement[] {
  const values = given.filter((value) => value != null);
  const field = { name, repetition_type: "OPTIONAL" } as const;
  const all = (type: string) => values.every((value) => typeof value === type);
  if (all("string")) return [{ ...field, type: "BYTE_ARRAY", converted_type: "UTF8" }];
  if (all("number")) return [{ ...field, type: "DOUBLE" }];
  if (all("boolean")) return [{ ...field, type: "BOOLEAN" }];
  if (values.every(Array.isArray)) {
    return [
      { ...field, converted_type: "LIST", num_children: 1 },
      { name: "list", repetition_type: "REPEATED", num_children: 1 },
      ...schemaOf("element", values.flat()),
    ];
  }
  // Parquet has no type for mixed values, and no struct without keys.
  if (!values.every(isObject) || keysOf(values).length === 0)
    return [{ ...field, type: "BYTE_ARRAY", converted_type: "JSON" }];
  const keys = keysOf(values);
  return [
    { ...field, num_children: keys.length },
    ...keys.flatMap((key) =>
      schemaOf(
        key,
        values.map((value) => value[key]),
      ),
    ),
  ];
}
