"""`vertexai.Client().evals`, and the generated client's batch call."""

import local
import vertexai
from google.auth.credentials import AnonymousCredentials
from google.cloud import aiplatform_v1beta1
from google.oauth2.credentials import Credentials
from vertexai import types


def scores(result):
    cases = sorted(result.eval_case_results, key=lambda case: case.eval_case_index)
    return [
        {f"{name}/score": metric.score for name, metric in case.response_candidate_results[0].metric_results.items()}
        for case in cases
    ]


def main():
    client = vertexai.Client(
        **local.PLACE, credentials=Credentials(token="local"), http_options={"base_url": local.URL}
    )
    rows = local.rows()[["prompt", "response", "reference"]]
    quality = types.Metric(name="general_quality_v1")
    metrics = [
        *(types.Metric(name=name) for name in ["exact_match", "bleu", "rouge_1", "safety_v1"]),
        types.LLMMetric(name="free_form", prompt_template="From 1 to 5: {prompt} {response}"),
        quality,
    ]
    with_rubrics = client.evals.generate_rubrics(
        src=rows, rubric_group_name="checklist", predefined_spec_name="general_quality_v1"
    )

    generated = aiplatform_v1beta1.EvaluationServiceClient(
        credentials=AnonymousCredentials(), transport="rest", client_options={"api_endpoint": local.URL}
    )
    batch = generated.evaluate_dataset(
        {
            "location": "projects/{project}/locations/{location}".format(**local.PLACE),
            "dataset": {"gcs_source": {"uris": ["gs://data/rows.jsonl"]}},
            "metrics": [{"bleu_spec": {}, "aggregation_metrics": ["AVERAGE"]}],
            "output_config": {"gcs_destination": {"output_uri_prefix": "gs://data/python"}},
        }
    ).result(timeout=60)

    return {
        "table": scores(client.evals.evaluate(dataset=rows, metrics=metrics)),
        "with_rubrics": scores(client.evals.evaluate(dataset=with_rubrics, metrics=[quality])),
        "batch_mean": batch.aggregation_output.aggregation_results[0].bleu_metric_value.score,
    }


local.report(main)
