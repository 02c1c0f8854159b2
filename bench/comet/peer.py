"""Times unbabel-comet with its default batching, once loaded and warm, and writes down its rows and scores."""

import json
import logging
import sys
import time
from pathlib import Path

from unbabel_comet import load_from_checkpoint

logging.disable(logging.INFO)
checkpoint, data, count, output = sys.argv[1:]
lines = Path(data).read_bytes().splitlines()
rows = [json.loads(line) for line in lines[:: len(lines) // int(count)][: int(count)]]
samples = [{"src": row["source"], "mt": row["response"], "ref": row["reference"]} for row in rows]

model = load_from_checkpoint(Path(checkpoint, "checkpoints", "model.ckpt"))
model.predict([{"src": "Warm", "mt": "Warm up", "ref": "Warming up"}], gpus=0, progress_bar=False)
start, cpu_start = time.perf_counter(), time.process_time()
scores = model.predict(samples, gpus=0, progress_bar=False).scores
times = {"seconds": time.perf_counter() - start, "cpuSeconds": time.process_time() - cpu_start}
Path(output).write_text(json.dumps({"rows": rows, "scores": scores, **times}))
