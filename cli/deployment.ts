import { isAbsolute } from "node:path";
import { openGcpBackend } from "../shared/backends/gcp/index.ts";
import { openLocalBackend } from "../shared/backends/local/index.ts";
import { localEnv } from "../shared/backends/local/service.ts";
import { messageOf, Refusal } from "../shared/errors.ts";
import { GRPC } from "../shared/grpc.ts";
import type { Pipeline } from "../shared/pipeline/pipeline.ts";
import type { Bucket } from "../shared/ports.ts";
import type { Env, Settings } from "../shared/spec/settings.ts";

const SIGN_IN = "run `gcloud auth application-default login`";

/**
 * A Google Cloud project's buckets, store and topics, reached with the user's own credentials. The project's
 * functions do the work. Paths still name this machine's files: a spec, a result folder, `--out`.
 */
export interface Deployment {
  project: string;
  pipeline: Pipeline;
}

/** The names that infra/ gives. The functions' own variables override them. */
export function deploymentEnv(project: string, env: Env): Env {
  return {
    ...env,
    GOOGLE_CLOUD_PROJECT: project,
    EVALWEIR_DATABASE: env.EVALWEIR_DATABASE || "evalweir",
    EVALWEIR_DATASETS_BUCKET: env.EVALWEIR_DATASETS_BUCKET || `${project}-evalweir-datasets`,
    EVALWEIR_RESULTS_BUCKET: env.EVALWEIR_RESULTS_BUCKET || `${project}-evalweir-results`,
    EVALWEIR_WORK_BUCKET: env.EVALWEIR_WORK_BUCKET || `${project}-evalweir-work`,
  };
}

export async function useDeployment<T>(
  project: string,
  settings: Settings,
  use: (deployment: Deployment) => Promise<T>,
): Promise<T> {
  if (!/^[a-z][a-z\d-]{4,28}[a-z\d]$/.test(project)) {
    throw new Refusal("usage", `${JSON.stringify(project)} is not the id of a Google Cloud project`);
  }
  if (!settings.env.FIRESTORE_EMULATOR_HOST) await requireCredentials(project);
  const local = openLocalBackend(localEnv(settings.env).EVALWEIR_HOME);
  const cloud = openGcpBackend(deploymentEnv(project, settings.env));
  const bucket = (name: string): Bucket => (isAbsolute(name) ? local : cloud).bucket(name);
  // No stage runs here, so there are no batches in flight and nothing to log.
  const pipeline = { ...cloud, bucket, settings, window: 0, log: (): void => {} };
  try {
    return await use({ project, pipeline });
  } catch (error) {
    throw explained(error, project);
  } finally {
    await Promise.all([local.close(), cloud.close()]);
  }
}

/** Without credentials, Google's clients retry for long or fail in the background. */
export async function requireCredentials(projectId: string): Promise<void> {
  const { GoogleAuth } = await import("google-auth-library");
  await new GoogleAuth({ projectId }).getClient().catch((cause: unknown) => {
    throw new Refusal("bad_credentials", `there are no usable Google Cloud credentials; ${SIGN_IN}`, {
      cause,
    });
  });
}

function explained(error: unknown, project: string): unknown {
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
