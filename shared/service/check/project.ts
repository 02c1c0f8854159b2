/** Checks that a Google Cloud project has the grants, APIs and quota that a deployment needs. It changes nothing. */
import { GoogleAuth } from "google-auth-library";
import { z } from "zod";
import { SECOND } from "../../util/clock.ts";
import { messageOf } from "../../util/errors.ts";
import { type Env, variable } from "../../util/variables.ts";
import { checkProjectId, explained, requireCredentials } from "../deployment.ts";
import type { Finding } from "./finding.ts";
import { APIS, ENABLE_APIS, QUOTAS, ROLES } from "./needs.ts";

type Verdict = Omit<Finding, "subject">;

const TIMEOUT = 20 * SECOND;

// Google leaves an empty list out of its replies.
const grantsReply = z.object({ permissions: z.array(z.string()).default([]) });
const page = z.object({ nextPageToken: z.string().optional() });
const servicesPage = page.extend({ services: z.array(z.object({ name: z.string() })).default([]) });
const quotaBucket = z.object({
  // An int64, which is left out when it is 0, and is -1 for no limit.
  effectiveLimit: z.coerce.number().default(0),
  dimensions: z.record(z.string(), z.string()).default({}),
});
const quotaLimit = z.object({ quotaBuckets: z.array(quotaBucket).default([]) });
const quotaMetric = z.object({ metric: z.string(), consumerQuotaLimits: z.array(quotaLimit).default([]) });
const quotaPage = page.extend({ metrics: z.array(quotaMetric).default([]) });

export async function checkProject(project: string, region: string, env: Env): Promise<Finding[]> {
  checkProjectId(project);
  await requireCredentials(project);
  const auth = new GoogleAuth({
    projectId: project,
    scopes: "https://www.googleapis.com/auth/cloud-platform",
  });
  const manager = variable(env, "CLOUDSDK_API_ENDPOINT_OVERRIDES_CLOUDRESOURCEMANAGER");
  const usage = variable(env, "CLOUDSDK_API_ENDPOINT_OVERRIDES_SERVICEUSAGE");

  async function list<Page extends z.output<typeof page>>(
    path: string,
    form: z.ZodType<Page>,
  ): Promise<Page[]> {
    const url = new URL(path, usage);
    const pages: Page[] = [];
    for (;;) {
      const next = form.parse((await auth.request({ url: url.href, timeout: TIMEOUT })).data);
      pages.push(next);
      if (!next.nextPageToken) return pages;
      url.searchParams.set("pageToken", next.nextPageToken);
    }
  }

  async function findingOf(subject: string, verdict: Promise<Verdict>): Promise<Finding> {
    try {
      return { subject, ...(await verdict) };
    } catch (error) {
      const message = `It could not be read: ${messageOf(explained(error, project))}`;
      return { subject, status: "unknown", code: "unreadable", message };
    }
  }

  const granted = auth
    .request({
      url: new URL(`v1/projects/${project}:testIamPermissions`, manager).href,
      method: "POST",
      data: { permissions: Object.values(ROLES).flat() },
      timeout: TIMEOUT,
    })
    .then(({ data }) => grantsReply.parse(data).permissions);
  const enabled = list(
    `v1/projects/${project}/services?filter=state:ENABLED&pageSize=200`,
    servicesPage,
  ).then((pages) => pages.flatMap(({ services }) => services.map(({ name }) => name.split("/").at(-1)!)));
  const metrics = list(
    `v1beta1/projects/${project}/services/run.googleapis.com/consumerQuotaMetrics?view=FULL`,
    quotaPage,
  ).then((pages) => pages.flatMap((each) => each.metrics));

  return Promise.all([
    findingOf("grants", granted.then(judgeGrants)),
    findingOf(
      "APIs",
      Promise.all([enabled, granted]).then((found) => judgeApis(...found)),
    ),
    ...QUOTAS.map((quota) =>
      findingOf(
        quota.subject,
        metrics.then((found) => judgeQuota(found, quota, region)),
      ),
    ),
  ]);
}

function judgeGrants(granted: string[]): Verdict {
  const lacking = Object.keys(ROLES).filter((role) => ROLES[role]!.some((each) => !granted.includes(each)));
  if (lacking.length === 0) return { status: "passed", message: "You have the roles that deploying needs." };
  const message = `To deploy, you need roles/owner, or else ${lacking.join(", ")}.`;
  return { status: "failed", code: "access_denied", message };
}

function judgeApis(enabled: string[], granted: string[]): Verdict {
  const off = APIS.filter((api) => !enabled.includes(api));
  if (off.length === 0) return { status: "passed", message: `All ${APIS.length} are enabled.` };
  if (granted.includes(ENABLE_APIS))
    return { status: "passed", message: `Deploying will enable ${off.join(", ")}.` };
  const message = `You may not enable APIs. Ask an owner to run: gcloud services enable ${off.join(" ")}`;
  return { status: "failed", code: "api_disabled", message };
}

function judgeQuota(
  metrics: z.output<typeof quotaMetric>[],
  { metric, needed, unit, scale }: (typeof QUOTAS)[number],
  region: string,
): Verdict {
  // A limit's buckets go from the least specific to the most.
  const limits = (metrics.find((each) => each.metric === metric)?.consumerQuotaLimits ?? []).flatMap(
    ({ quotaBuckets }) =>
      quotaBuckets.findLast(({ dimensions }) => Object.values(dimensions).every((value) => value === region))
        ?.effectiveLimit ?? [],
  );
  if (limits.length === 0)
    return { status: "unknown", code: "unreadable", message: `Google lists no ${metric} for ${region}.` };
  const allowed = Math.min(...limits.filter((limit) => limit >= 0)) / scale;
  const has = allowed === Infinity ? "has no limit" : `allows ${allowed} ${unit}`;
  const message = `Cloud Run ${has} in ${region}, and the default sizes need up to ${needed} ${unit}.`;
  if (allowed >= needed) return { status: "passed", message };
  const advice = `Ask Google for more ${metric}, or lower \`sizes\`.`;
  return { status: "failed", code: "quota_too_low", message: `${message} ${advice}` };
}
