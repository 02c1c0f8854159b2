"""`agentplatform.Client().evals`, on agents' conversations."""

import local
import agentplatform
import pandas
from agentplatform import types
from google.oauth2.credentials import Credentials


def scores(result):
    cases = sorted(result.eval_case_results, key=lambda case: case.eval_case_index)
    return [
        {
            f"{name.rsplit('_v', 1)[0]}/score": metric.score
            for name, metric in case.response_candidate_results[0].metric_results.items()
        }
        for case in cases
    ]


def main():
    client = agentplatform.Client(
        **local.PLACE, credentials=Credentials(token="local"), http_options={"base_url": local.URL}
    )

    def evaluate(rows, *names):
        metrics = [getattr(types.RubricMetric, name.upper()) for name in names]
        return scores(client.evals.evaluate(dataset=rows, metrics=metrics))

    rows = local.rows()
    turns = [[event["content"] for event in data["turns"][0]["events"]] for data in rows["agent_data"]]
    single = pandas.DataFrame(
        {
            "prompt": turn[0]["parts"][0]["text"],
            "intermediate_events": [{"event_id": "e", "author": "keeper", "content": step} for step in turn[1:-1]],
            "response": turn[-1]["parts"][0]["text"],
        }
        for turn in turns
    )
    return {
        "whole": evaluate(
            rows, "multi_turn_task_success", "multi_turn_tool_use_quality", "multi_turn_trajectory_quality"
        ),
        "single": evaluate(single, "tool_use_quality", "hallucination", "final_response_quality"),
        "single_rows": local.table(single),
    }


local.report(main)
