/** Connects the command line to a deployment in a Google Cloud project. */
import { isAbsolute } from "node:path";
import { openGcpBackend } from "../backends/gcp/index.ts";
import { openLocalBackend } from "../backends/local/index.ts";
import type { Bucket } from "../ports/bucket.ts";
import { cloudProfile, createRuntime } from "../scoring/runtime.ts";
import type { Settings } from "../spec/settings.ts";
import { messageOf, Refusal } from "../util/errors.ts";
import { GRPC } from "../util/grpc.ts";
import { type Env, variable } from "../util/variables.ts";
import { Evaluations } from "./evaluations.ts";
import { localEnv } from "./local-host.ts";

const SIGN_IN = "run `gcloud auth application-default login`";

/** Adds the resource names that `infra/` gives a project, unless the variables are set already. */
export function deploymentEnv(project: string, env: Env): Env {
  return {
    ...env,
    GOOGLE_CLOUD_PROJECT: project,
    EVALWEIR_DATABASE: variable(env, "EVALWEIR_DATABASE") ?? "evalweir",
    EVALWEIR_DATASETS_BUCKET: variable(env, "EVALWEIR_DATASETS_BUCKET") ?? `${project}-evalweir-datasets`,
    EVALWEIR_RESULTS_BUCKET: variable(env, "EVALWEIR_RESULTS_BUCKET") ?? `${project}-evalweir-results`,
    EVALWEIR_WORK_BUCKET: variable(env, "EVALWEIR_WORK_BUCKET") ?? `${project}-evalweir-work`,
  };
}

/**
 * Reaches a project's buckets, store and topics with the user's own credentials. The project's functions do the
 * work. Paths still name this machine's files: a spec, a result folder, `--out`.
 */
export async function useDeployment<T>(
  project: string,
  settings: Settings,
  use: (deployment: Evaluations) => Promise<T>,
): Promise<T> {
  checkProjectId(project);
  if (!variable(settings.env, "FIRESTORE_EMULATOR_HOST")) await requireCredentials(project);
  const local = openLocalBackend(localEnv(settings.env).EVALWEIR_HOME);
  const cloud = openGcpBackend(deploymentEnv(project, settings.env));
  const bucket = (name: string): Bucket => (isAbsolute(name) ? local : cloud).bucket(name);
  // No stage runs here, so there is nothing to log.
  const runtime = createRuntime({ ...cloud, bucket, log: (): void => {} }, settings, cloudProfile({}));
  try {
    return await use(new Evaluations(runtime, { project }));
  } catch (error) {
    throw explained(error, project);
  } finally {
    await Promise.all([local.close(), cloud.close()]);
  }
}

export function checkProjectId(project: string): void {
  if (/^[a-z][a-z\d-]{4,28}[a-z\d]$/.test(project)) return;
  throw new Refusal("usage", `${JSON.stringify(project)} is not the id of a Google Cloud project`);
}

/** Fails early if there are no credentials. Google's clients would retry for long, or fail in the background. */
export async function requireCredentials(projectId: string): Promise<void> {
  const { GoogleAuth } = await import("google-auth-library");
  await new GoogleAuth({ projectId }).getClient().catch((cause: unknown) => {
    throw new Refusal("bad_credentials", `there are no usable Google Cloud credentials; ${SIGN_IN}`, {
      cause,
    });
  });
}

/** Turns the errors that a user can mend into a `Refusal` that says how. */
export function explained(error: unknown, project: string): unknown {
  const { code } = Object(error) as { code?: unknown };
  const refusal = (name: string, advice: string): Refusal =>
    new Refusal(name, `${advice} (${messageOf(error)})`, { cause: error });
  if (code === GRPC.notFound) return refusal("not_deployed", `the project ${project} has no deployment`);
  if (code === GRPC.permissionDenied) {
    return refusal(
      "access_denied",
      `check that ${project} has a deployment, and that you are among its \`users\``,
    );
  }
  if (code === GRPC.unauthenticated || /invalid_grant|invalid_rapt/.test(messageOf(error))) {
    return refusal("bad_credentials", `your credentials have lapsed; ${SIGN_IN}`);
  }
  return error;
}
