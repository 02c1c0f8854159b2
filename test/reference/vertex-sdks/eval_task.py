"""EvalTask, generally available and in preview, as Vertex AI's guide uses it."""

import local
from google.cloud import aiplatform
from vertexai import evaluation as ga
from vertexai.generative_models import GenerativeModel
from vertexai.preview import evaluation as preview
from vertexai.preview.evaluation import metrics as preview_metrics

FAST = {"evaluation_service_qps": 1000}
TOOLS = ["tool_call_valid", "tool_name_match", "tool_parameter_key_match", "tool_parameter_kv_match"]
TRAJECTORIES = ["exact_match", "in_order_match", "any_order_match", "precision", "recall"]


def main():
    local.init()
    rows = local.rows()
    examples = ga.MetricPromptTemplateExamples
    judges = [
        examples.Pointwise.FLUENCY,
        examples.Pairwise.COHERENCE,
        ga.PointwiseMetric(metric="free_form", metric_prompt_template="From 1 to 5: {prompt} {response}"),
        ga.PointwiseMetric(
            metric="templated",
            metric_prompt_template=ga.PointwiseMetricPromptTemplate(
                criteria={"brevity": "Wastes no word."},
                rating_rubric={str(score): f"{score} of 5" for score in range(1, 6)},
                input_variables=["prompt"],
            ),
        ),
        ga.PairwiseMetric(
            metric="free_pair", metric_prompt_template="A: {baseline_model_response} B: {response}"
        ),
    ]
    computed = ["exact_match", "bleu", "rouge_1", "rouge_2", "rouge_l", "rouge_l_sum"]
    text = ga.EvalTask(dataset=rows, metrics=computed + judges, experiment="locks").evaluate(
        experiment_run_name="first", **FAST
    )

    calls = rows[["call", "reference_call"]].set_axis(["response", "reference"], axis=1)
    tools = ga.EvalTask(dataset=calls, metrics=TOOLS).evaluate(**FAST)

    generated = ga.EvalTask(dataset=rows[["prompt", "reference"]], metrics=["rouge_1"]).evaluate(
        model=GenerativeModel("gemini-under-test"), **FAST
    )

    local.init(experiment="agents", experiment_tensorboard=False)
    agents = preview.EvalTask(
        dataset=rows,
        metrics=[
            *(f"trajectory_{name}" for name in TRAJECTORIES),
            preview_metrics.TrajectorySingleToolUse(tool_name="open_gate"),
            "rubric_based_instruction_following",
            preview.PointwiseMetric(
                metric="once", metric_prompt_template="From 1 to 5: {response}", system_instruction="Be strict."
            ),
        ],
        autorater_config=preview.AutoraterConfig(sampling_count=1),
    ).evaluate(**FAST)

    # Last, since the SDK goes on asking for raw output for every later pointwise metric.
    unparsed = preview.PointwiseMetric(
        metric="raw",
        metric_prompt_template="Describe {response}",
        custom_output_config=preview_metrics.CustomOutputConfig(return_raw_output=True),
    )
    raw = preview.EvalTask(dataset=rows, metrics=[unparsed]).evaluate(**FAST)

    return {
        "templates": {judge.metric_name: judge.metric_prompt_template for judge in judges},
        "summary": text.summary_metrics,
        "text": local.table(text.metrics_table),
        "tools": local.table(tools.metrics_table),
        "generated": local.table(generated.metrics_table),
        "agents": local.table(agents.metrics_table),
        "raw": local.table(raw.metrics_table),
        "experiment": local.table(aiplatform.get_experiment_df("locks")),
    }


local.report(main)
