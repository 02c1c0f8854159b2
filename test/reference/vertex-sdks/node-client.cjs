// Run as `node-client.cjs URL DATASET`, with NODE_PATH leading to @google-cloud/aiplatform.
const { readFileSync } = require("node:fs");
const { v1, v1beta1 } = require("@google-cloud/aiplatform");
const { OAuth2Client } = require("google-auth-library");

async function main(url, dataset) {
  const rows = readFileSync(dataset, "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  const authClient = new OAuth2Client();
  authClient.setCredentials({ access_token: "local" });
  const { hostname: apiEndpoint, port } = new URL(url);
  const options = {
    apiEndpoint,
    port: Number(port),
    protocol: "http",
    fallback: true,
    authClient,
    projectId: "demo",
  };
  const client = new v1.EvaluationServiceClient(options);
  const location = "projects/demo/locations/us-central1";

  const instances = rows.map(({ response, reference }) => ({ prediction: response, reference }));
  const [{ bleuResults }] = await client.evaluateInstances({
    location,
    bleuInput: { metricSpec: {}, instances },
  });
  const table = await Promise.all(
    rows.map(async ({ prompt, response }, i) => {
      const fulfillmentInput = { metricSpec: {}, instance: { instruction: prompt, prediction: response } };
      const [{ fulfillmentResult }] = await client.evaluateInstances({ location, fulfillmentInput });
      return {
        "bleu/score": bleuResults.bleuMetricValues[i].score,
        "instruction_following/score": fulfillmentResult.score,
      };
    }),
  );

  const [operation] = await new v1beta1.EvaluationServiceClient(options).evaluateDataset({
    location,
    dataset: { gcsSource: { uris: ["gs://data/rows.jsonl"] } },
    metrics: [{ bleuSpec: {}, aggregationMetrics: ["AVERAGE"] }],
    outputConfig: { gcsDestination: { outputUriPrefix: "gs://data/node" } },
  });
  const [{ aggregationOutput }] = await operation.promise();
  return { table, batch_mean: aggregationOutput.aggregationResults[0].bleuMetricValue.score };
}

void main(...process.argv.slice(2)).then((value) => console.log(JSON.stringify(value)));
