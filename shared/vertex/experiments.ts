/** The part of Vertex AI's ML Metadata API that experiments need. An experiment and each of its runs is a context. */
import { type Replacement, updateDocument } from "../ports/store.ts";
import { recordLoggedRun } from "../runs/triggers/logged-run.ts";
import type { Runtime } from "../scoring/runtime.ts";
import { MAX_SPEC_BYTES } from "../spec/spec-file.ts";
import { isoTime } from "../util/clock.ts";
import { Refusal } from "../util/errors.ts";
import { idOf } from "../util/hash.ts";
import { invalid, unimplemented } from "./errors.ts";
import { ProtoMessage } from "./proto-message.ts";

export const CONTEXTS = "vertex-contexts";
const PAGE = 100;
const TEXT_FIELDS = ["displayName", "description", "schemaTitle", "schemaVersion"];

interface Context {
  name: string;
  displayName?: string;
  schemaTitle?: string;
  metadata: Record<string, unknown>;
  parentContexts: string[];
  createTime: string;
  updateTime: string;
}

export async function getContext(runtime: Runtime, name: string): Promise<Context> {
  const stored = await runtime.store.get<Context>(CONTEXTS, idOf(name));
  if (!stored) throw noContext(name);
  return stored.data;
}

export async function createContext(
  runtime: Runtime,
  parent: string,
  id: string,
  body: ProtoMessage,
): Promise<Context> {
  if (!/^[\w.-]{1,128}$/.test(id))
    throw invalid("the name of an experiment or a run must be up to 128 letters, digits, `_`, `.` or `-`");
  const now = isoTime(runtime.clock.now());
  const name = `${parent}/contexts/${id}`;
  const context = {
    name,
    metadata: {},
    ...fieldsOf(body),
    parentContexts: [],
    createTime: now,
    updateTime: now,
  };
  if (
    await runtime.store.commit([
      { ...documentOf(context), collection: CONTEXTS, id: idOf(name), ifVersion: null },
    ])
  )
    return context;
  throw new Refusal("conflict", `the experiment or run ${id} exists already; choose another name`);
}

export function updateContext(runtime: Runtime, name: string, body: ProtoMessage): Promise<Context> {
  return change(runtime, name, fieldsOf(body));
}

export async function addChildren(runtime: Runtime, name: string, body: ProtoMessage): Promise<object> {
  await getContext(runtime, name);
  for (const child of body.list("childContexts"))
    await change(runtime, String(child), { parentContexts: [name] });
  return {};
}

/** The runs of one experiment, for `get_experiment_df`. */
export async function listContexts(
  { store }: Runtime,
  query: Partial<Record<string, string>>,
): Promise<object> {
  const parent = /parent_contexts:"([^"]+)"/.exec(query.filter ?? "")?.[1];
  if (parent === undefined) throw unimplemented("contexts can be listed only by parent_contexts");
  const after = query.pageToken ? { id: query.pageToken } : undefined;
  const page = await store.query<Context>(CONTEXTS, { where: { parent: idOf(parent) }, after, limit: PAGE });
  return { contexts: page.map(({ data }) => data), nextPageToken: page[PAGE - 1]?.id };
}

function fieldsOf(body: ProtoMessage): Partial<Context> {
  const texts = TEXT_FIELDS.filter((field) => body.has(field)).map((field) => [field, body.text(field)]);
  const metadata = body.has("metadata") && { metadata: body.message("metadata").fields };
  return { ...Object.fromEntries(texts), ...metadata };
}

async function change(runtime: Runtime, name: string, fields: Partial<Context>): Promise<Context> {
  const updateTime = isoTime(runtime.clock.now());
  const context = await updateDocument<Context>(runtime.store, CONTEXTS, idOf(name), ({ data }) =>
    documentOf({ ...data, ...fields, updateTime }),
  );
  if (!context) throw noContext(name);
  await recordIfEnded(runtime, context);
  return context;
}

function documentOf(context: Context): Replacement {
  if (Buffer.byteLength(JSON.stringify(context)) > MAX_SPEC_BYTES)
    throw invalid(`a run's parameters and metrics may have ${MAX_SPEC_BYTES / 1024} KB at most`);
  return { data: context, fields: { parent: idOf(context.parentContexts[0]) } };
}

function noContext(name: string): Refusal {
  return new Refusal("not_found", `there is no context ${name}`);
}

async function recordIfEnded(runtime: Runtime, context: Context): Promise<void> {
  const { name, displayName, schemaTitle, parentContexts, createTime } = context;
  const metadata = new ProtoMessage(context.metadata, "metadata");
  const state = metadata.get("_state");
  if (schemaTitle !== "system.ExperimentRun" || (state !== "COMPLETE" && state !== "FAILED")) return;
  await recordLoggedRun(runtime, {
    id: idOf(name),
    experiment: parentContexts[0]?.split("/").at(-1),
    run: displayName?.slice(0, 200),
    startedAt: Date.parse(createTime),
    metrics: metadata.message("_metrics").fields,
    parameters: metadata.message("_params").fields,
    hasFailed: state === "FAILED",
  });
}
