"""Sends frames through the notebook example, and prints which claims about the answers hold."""

import json
import sys

import numpy as np
import pandas as pd
from evaluate import evaluate

ROWS = 2500
url = sys.argv[1]
frame = pd.DataFrame(
    {
        "id": np.arange(ROWS, dtype=np.int64) + 2**60,
        "response": [f"河 {i}\u2028\n" for i in range(ROWS)],
        "reference": [np.nan if i == 1 else f"河 {i - i % 2}\u2028\n" for i in range(ROWS)],
        "weight": np.where(np.arange(ROWS) == 2, np.nan, 0.25).astype(np.float32),
        "count": pd.array([pd.NA] + [3] * (ROWS - 1), dtype="Int64"),
        "at": pd.Series(pd.date_range("2026-01-01", periods=ROWS, freq="ms", tz="UTC")).mask(lambda at: at.index == 3),
        "vector": [np.array([i, 1]) for i in range(ROWS)],
        "topic": pd.Categorical(["a", "b"] * (ROWS // 2)),
    }
)
table = evaluate(frame, {"metrics": ["exact_match"]}, url)
scores = table["exact_match/score"]
try:
    refusal = str(evaluate(frame, {"metrics": ["nonsense"]}, url))
except RuntimeError as error:
    refusal = f"raised {error}"

claims = {
    "all rows come back in order, with their 64-bit ids": table["id"].tolist() == frame["id"].tolist(),
    "text is unchanged": table["response"].tolist() == frame["response"].tolist(),
    "each row has its score": scores.drop(1).tolist() == [1 - i % 2 for i in range(ROWS) if i != 1],
    "a NaN reference fails its row": np.isnan(scores[1]) and table["exact_match/status"][1] == "failed",
    "NaN and NA stay missing": table["weight"].isna().equals(frame["weight"].isna()) and pd.isna(table["count"][0]),
    "timestamps and NaT survive": pd.to_datetime(table["at"]).dt.as_unit("ms").equals(frame["at"].dt.as_unit("ms")),
    "arrays and categories survive": (table["vector"][7], table["topic"][7]) == ([7, 1], "b"),
    "a refusal raises, with its cause": refusal.startswith("raised") and "nonsense" in refusal,
}
print(json.dumps({claim: bool(holds) for claim, holds in claims.items()}))
