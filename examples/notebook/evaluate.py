import json
import uuid

import pandas as pd
import requests


def evaluate(frame, spec, url="http://127.0.0.1:8080"):
    """Scores a frame with `evalweir serve`, and returns its rows with their scores."""
    rows = frame.to_json(orient="records", date_format="iso", date_unit="ns", double_precision=15)
    body = {"request_id": str(uuid.uuid4()), "rows": json.loads(rows), "spec": spec}
    run = {"status": "queued"}
    while run["status"] in ("queued", "running"):
        answer = requests.post(f"{url}/v1/runs?wait=60", json=body).json()
        run = answer.get("run", answer)
        if error := run.get("error"):
            raise RuntimeError(error["message"])
    table = requests.get(f"{url}/v1/runs/{run['id']}/export?format=jsonl")
    table.raise_for_status()
    return pd.DataFrame([json.loads(line) for line in table.content.splitlines()])
