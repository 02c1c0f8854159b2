/** As much of the ML Metadata API as experiments need. An experiment and each of its runs is a context. */
import { isoTime } from "../../clock.ts";
import { Refusal } from "../../errors.ts";
import { idOf } from "../../hash.ts";
import { recordLoggedRun } from "../../pipeline/logged-run.ts";
import type { Pipeline } from "../../pipeline/pipeline.ts";
import type { Stored } from "../../ports.ts";
import { MAX_SPEC_BYTES } from "../../spec/spec-file.ts";
import { invalid, unimplemented } from "./errors.ts";
import { Message } from "./message.ts";

const CONTEXTS = "vertex-contexts";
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

export async function getContext(pipeline: Pipeline, name: string): Promise<Context> {
  return (await requireContext(pipeline, name)).data;
}

export async function createContext(
  pipeline: Pipeline,
  parent: string,
  id: string,
  body: Message,
): Promise<Context> {
  if (!/^[\w.-]{1,128}$/.test(id))
    throw invalid("the name of an experiment or a run must be up to 128 letters, digits, `_`, `.` or `-`");
  const now = isoTime(pipeline.clock.now());
  const name = `${parent}/contexts/${id}`;
  const context = {
    name,
    metadata: {},
    ...fieldsOf(body),
    parentContexts: [],
    createTime: now,
    updateTime: now,
  };
  if (await save(pipeline, context, null)) return context;
  throw new Refusal("conflict", `the experiment or run ${id} exists already; choose another name`);
}

export function updateContext(pipeline: Pipeline, name: string, body: Message): Promise<Context> {
  return change(pipeline, name, fieldsOf(body));
}

export async function addChildren(pipeline: Pipeline, name: string, body: Message): Promise<object> {
  await getContext(pipeline, name);
  for (const child of body.list("childContexts"))
    await change(pipeline, String(child), { parentContexts: [name] });
  return {};
}

/** The runs of one experiment, for `get_experiment_df`. */
export async function listContexts(
  { store }: Pipeline,
  query: Partial<Record<string, string>>,
): Promise<object> {
  const parent = /parent_contexts:"([^"]+)"/.exec(query.filter ?? "")?.[1];
  if (parent === undefined) throw unimplemented("contexts can be listed only by parent_contexts");
  const after = query.pageToken ? { id: query.pageToken } : undefined;
  const page = await store.query<Context>(CONTEXTS, { where: { parent: idOf(parent) }, after, limit: PAGE });
  return { contexts: page.map(({ data }) => data), nextPageToken: page[PAGE - 1]?.id };
}

function fieldsOf(body: Message): Partial<Context> {
  const texts = TEXT_FIELDS.filter((field) => body.has(field)).map((field) => [field, body.text(field)]);
  const metadata = body.has("metadata") && { metadata: body.message("metadata").fields };
  return { ...Object.fromEntries(texts), ...metadata };
}

async function requireContext({ store }: Pipeline, name: string): Promise<Stored<Context>> {
  const stored = await store.get<Context>(CONTEXTS, idOf(name));
  if (!stored) throw new Refusal("not_found", `there is no context ${name}`);
  return stored;
}

async function change(pipeline: Pipeline, name: string, fields: Partial<Context>): Promise<Context> {
  for (;;) {
    const stored = await requireContext(pipeline, name);
    const context = { ...stored.data, ...fields, updateTime: isoTime(pipeline.clock.now()) };
    if (!(await save(pipeline, context, stored.version))) continue;
    await recordIfEnded(pipeline, context);
    return context;
  }
}

function save({ store }: Pipeline, context: Context, ifVersion: string | null): Promise<boolean> {
  if (Buffer.byteLength(JSON.stringify(context)) > MAX_SPEC_BYTES)
    throw invalid(`a run's parameters and metrics may have ${MAX_SPEC_BYTES / 1024} KB at most`);
  const fields = { parent: idOf(context.parentContexts[0]) };
  return store.commit([{ collection: CONTEXTS, id: idOf(context.name), data: context, fields, ifVersion }]);
}

async function recordIfEnded(pipeline: Pipeline, context: Context): Promise<void> {
  const { name, displayName, schemaTitle, parentContexts, createTime } = context;
  const metadata = new Message(context.metadata, "metadata");
  const state = metadata.get("_state");
  if (schemaTitle !== "system.ExperimentRun" || (state !== "COMPLETE" && state !== "FAILED")) return;
  await recordLoggedRun(pipeline, {
    id: idOf(name),
    experiment: parentContexts[0]?.split("/").at(-1),
    run: displayName?.slice(0, 200),
    startedAt: Date.parse(createTime),
    metrics: metadata.message("_metrics").fields,
    parameters: metadata.message("_params").fields,
    hasFailed: state === "FAILED",
  });
}
