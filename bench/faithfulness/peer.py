"""Scores faithfulness with Ragas or DeepEval, and prints the mean: `peer.py TOOL ROWS`. The judge is OPENAI_BASE_URL."""

import asyncio
import json
import os
import sys

# Both libraries read these as they are imported.
os.environ.update(
    RAGAS_DO_NOT_TRACK="true",
    DEEPEVAL_TELEMETRY_OPT_OUT="1",
    DEEPEVAL_UPDATE_WARNING_OPT_IN="0",
    DEEPEVAL_DISABLE_DOTENV="1",
    DEEPEVAL_FILE_SYSTEM="READ_ONLY",
    LANGSMITH_TRACING="false",
    HF_HUB_OFFLINE="1",
)
MODEL = "gpt-4o-mini"
# DeepEval prints notices to standard output.
output, sys.stdout = sys.stdout, sys.stderr


def stay_on_loopback(event, arguments):
    if event == "socket.getaddrinfo" and arguments[0] not in ("127.0.0.1", b"127.0.0.1"):
        raise RuntimeError(f"the peer tried to reach {arguments[0]}")


sys.addaudithook(stay_on_loopback)


async def ragas(rows):
    from openai import AsyncOpenAI
    from ragas.llms import llm_factory
    from ragas.metrics.collections import Faithfulness

    metric = Faithfulness(llm=llm_factory(MODEL, client=AsyncOpenAI()))
    return [(await metric.ascore(row["prompt"], row["response"], row["context"])).value for row in rows]


async def deepeval(rows, **options):
    from deepeval.metrics import FaithfulnessMetric
    from deepeval.test_case import LLMTestCase

    metric = FaithfulnessMetric(model=MODEL, **options)
    cases = [
        LLMTestCase(input=row["prompt"], actual_output=row["response"], retrieval_context=row["context"])
        for row in rows
    ]
    return [await metric.a_measure(case, _show_indicator=False) for case in cases]


TOOLS = {"ragas": ragas, "deepeval": deepeval, "deepeval-no-reason": lambda rows: deepeval(rows, include_reason=False)}

tool, path = sys.argv[1:]
with open(path, encoding="utf-8") as file:
    scores = asyncio.run(TOOLS[tool]([json.loads(line) for line in file]))
print(sum(scores) / len(scores), file=output, flush=True)
