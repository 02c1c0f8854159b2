"""Vertex AI's EvalTask on a dataset, against `evalweir serve`. Run by bench/peers.ts."""

import time

import local
from vertexai.evaluation import EvalTask


def main():
    local.init()
    task = EvalTask(dataset=local.rows(), metrics=["exact_match", "bleu", "rouge_1", "rouge_2", "rouge_l_sum"])
    started = time.perf_counter()
    # Its default of 10 requests a second would be the only thing measured.
    result = task.evaluate(evaluation_service_qps=1_000_000)
    return {"seconds": time.perf_counter() - started, "summary": result.summary_metrics}


local.report(main)
