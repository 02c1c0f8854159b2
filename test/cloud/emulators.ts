/** Google's Firestore and Pub/Sub emulators, and fake-gcs-server, on free loopback ports. */
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, globSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { freePorts } from "../support/loopback.ts";

const HOST = "127.0.0.1";
const PROJECT = "evalweir-test";
const BUCKETS = { datasets: "evalweir-datasets", results: "evalweir-results", work: "evalweir-work" };
const START_TIMEOUT_MS = 120_000;
const INSTALL = "Run scripts/install-emulators.sh";

/** Gets a notification for each object that lands in the datasets bucket. */
export const UPLOADS_TOPIC = "evalweir-uploads";

/** The buckets and the uploads topic exist on return. `env` is all that `openGcpBackend` needs. */
export async function startEmulators(): Promise<{ env: Record<string, string>; stop: () => Promise<void> }> {
  const tools = findTools();
  const [firestorePort, pubsubPort, storagePort] = await freePorts(3);
  const env = {
    GOOGLE_CLOUD_PROJECT: PROJECT,
    EVALWEIR_DATASETS_BUCKET: BUCKETS.datasets,
    EVALWEIR_RESULTS_BUCKET: BUCKETS.results,
    EVALWEIR_WORK_BUCKET: BUCKETS.work,
    FIRESTORE_EMULATOR_HOST: `${HOST}:${firestorePort}`,
    PUBSUB_EMULATOR_HOST: `${HOST}:${pubsubPort}`,
    STORAGE_EMULATOR_HOST: `http://${HOST}:${storagePort}`,
    METADATA_SERVER_DETECTION: "none",
    NO_GCE_CHECK: "true",
  };
  const scratch = mkdtempSync(join(tmpdir(), "evalweir-emulators-"));
  const children: ChildProcess[] = [];

  function kill() {
    for (const child of children) child.kill("SIGKILL");
    rmSync(scratch, { recursive: true, force: true, maxRetries: 3 });
  }
  async function stop() {
    process.off("exit", kill);
    const exits = children.filter(isRunning).map((child) => once(child, "exit"));
    kill();
    await Promise.all(exits);
  }
  async function start(url: string, command: string, args: string[]) {
    const child = spawn(command, args, { cwd: scratch, env: { ...process.env, ...env } });
    children.push(child);
    await waitUntilServing(child, url);
  }

  process.on("exit", kill);
  try {
    await Promise.all([
      start(`http://${env.FIRESTORE_EMULATOR_HOST}`, tools.java, [
        "-Duser.language=en",
        "-cp",
        tools.firestore,
        "com.google.cloud.datastore.emulator.firestore.CloudFirestore",
        "start",
        `--host=${HOST}`,
        `--port=${firestorePort}`,
      ]),
      start(`http://${env.PUBSUB_EMULATOR_HOST}`, tools.java, [
        "-jar",
        tools.pubsub,
        `--host=${HOST}`,
        `--port=${pubsubPort}`,
      ]),
      start(`${env.STORAGE_EMULATOR_HOST}/storage/v1/b`, tools.storage, [
        "-scheme=http",
        `-host=${HOST}`,
        `-port=${storagePort}`,
        `-public-host=${HOST}:${storagePort}`,
        `-external-url=${env.STORAGE_EMULATOR_HOST}`,
        "-backend=filesystem",
        `-filesystem-root=${join(scratch, "storage")}`,
        "-log-level=error",
        `-event.pubsub-project-id=${PROJECT}`,
        `-event.pubsub-topic=${UPLOADS_TOPIC}`,
        `-event.bucket=${BUCKETS.datasets}`,
      ]),
    ]);
    await create("PUT", `http://${env.PUBSUB_EMULATOR_HOST}/v1/projects/${PROJECT}/topics/${UPLOADS_TOPIC}`);
    for (const name of Object.values(BUCKETS)) {
      await create("POST", `${env.STORAGE_EMULATOR_HOST}/storage/v1/b?project=${PROJECT}`, { name });
    }
  } catch (error) {
    await stop();
    throw error;
  }
  return { env, stop };
}

/** Vitest's global setup. Its workers start later, and inherit the variables. */
export default async function setUp() {
  const { env, stop } = await startEmulators();
  Object.assign(process.env, env);
  return stop;
}

function findTools() {
  const gcloud = findProgram("gcloud", "Install the Google Cloud CLI");
  const findJar = (pattern: string) => {
    const platform = join(dirname(realpathSync(gcloud)), "../platform");
    const [jar] = globSync(pattern, { cwd: platform });
    if (!jar) throw new Error(`There is no ${pattern} in ${platform}. ${INSTALL}.`);
    return join(platform, jar);
  };
  const storage = join(import.meta.dirname, "../../.cache/bin/fake-gcs-server");
  if (!existsSync(storage)) throw new Error(`The cloud tests need fake-gcs-server. ${INSTALL}.`);
  return {
    java: findProgram("java", "Install Java 17 or later"),
    firestore: findJar("cloud-firestore-emulator/cloud-firestore-emulator.jar"),
    pubsub: findJar("pubsub-emulator/lib/cloud-pubsub-emulator-*-all.jar"),
    storage,
  };
}

function findProgram(name: string, remedy: string) {
  const candidates = (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, name));
  const path = candidates.find((candidate) => existsSync(candidate));
  if (!path) throw new Error(`The cloud tests need ${name} on the PATH. ${remedy}.`);
  return path;
}

function isRunning(child: ChildProcess) {
  return child.exitCode === null && child.signalCode === null;
}

async function waitUntilServing(child: ChildProcess, url: string) {
  let output = "";
  const keep = (text: unknown) => (output = (output + String(text)).slice(-4000));
  child.on("error", keep);
  child.stdout?.on("data", keep);
  child.stderr?.on("data", keep);
  for (const deadline = Date.now() + START_TIMEOUT_MS; isRunning(child) && Date.now() < deadline;) {
    const response = await fetch(url, { signal: AbortSignal.timeout(5000) }).catch(() => undefined);
    if (response) return response.body?.cancel();
    await setTimeout(100);
  }
  throw new Error(`${child.spawnargs.join(" ")} did not start:\n${output}`);
}

async function create(method: string, url: string, resource = {}) {
  const headers = { "content-type": "application/json" };
  const response = await fetch(url, { method, headers, body: JSON.stringify(resource) });
  const answer = await response.text();
  if (!response.ok) throw new Error(`${method} ${url} answered ${response.status}: ${answer}`);
}
