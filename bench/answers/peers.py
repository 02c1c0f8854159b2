"""Scores a JSONL file with another tool, and writes each row's scores: peers.py TOOL PROCESSES INPUT OUTPUT.

Each process reads a share of the file. The means are printed under evalweir's names.
"""

import importlib
import multiprocessing
import os
import sys

import orjson

RETRIEVAL = {
    "ndcg": ("ndcg_cut_10", "ndcg@10"),
    "retrieval_precision": ("P_10", "precision@10"),
    "retrieval_recall": ("recall_10", "recall@10"),
    "mrr": ("recip_rank", "mrr"),
    "average_precision": ("map", "map"),
}
# Scoring in chunks keeps the heap small, which is faster than one call for a process's whole share.
CHUNK_BYTES = 1 << 20


def qrels_and_run(rows):
    qrels = {row["id"]: row["relevance"] for row in rows}
    run = {row["id"]: dict(zip(ids := row["retrieved_ids"], map(float, range(len(ids), 0, -1)))) for row in rows}
    return qrels, run


def pytrec_eval(tool, rows):
    qrels, run = qrels_and_run(rows)
    scores = tool.RelevanceEvaluator(qrels, {measure for measure, _ in RETRIEVAL.values()}).evaluate(run)
    return [{name: scores[row["id"]][measure] for name, (measure, _) in RETRIEVAL.items()} for row in rows]


def ranx(tool, rows):
    qrels, run = qrels_and_run(rows)
    run = tool.Run(run)
    tool.evaluate(tool.Qrels(qrels), run, [measure for _, measure in RETRIEVAL.values()])
    return [{name: float(run.scores[measure][row["id"]]) for name, (_, measure) in RETRIEVAL.items()} for row in rows]


def math_verify(tool, rows):
    return [
        {"numeric_match": int(tool.verify(tool.parse(f"${row['reference']}$"), tool.parse(row["response"])))}
        for row in rows
    ]


def score_chunk(span):
    start, end = span
    with open(source, "rb") as file:
        file.seek(start)
        rows = [orjson.loads(line) for line in file.read(end - start).splitlines()]
    scores = SCORERS[name](tool, rows)
    lines = b"".join(orjson.dumps({"id": row["id"], **score}) + b"\n" for row, score in zip(rows, scores))
    return lines, len(rows), {key: sum(score[key] for score in scores) for key in scores[0]}


def spans(size):
    with open(source, "rb") as file:
        start, total = 0, os.path.getsize(source)
        while start < total:
            file.seek(start + size)
            file.readline()
            end = min(file.tell(), total)
            yield start, end
            start = end


SCORERS = {"pytrec_eval": pytrec_eval, "ranx": ranx, "math_verify": math_verify}
name, processes, source, target = sys.argv[1:]
tool = importlib.import_module(name)

if name == "ranx":
    # It runs threads of its own, and pays for each call.
    chunks = [score_chunk((0, os.path.getsize(source)))]
else:
    size = min(CHUNK_BYTES, os.path.getsize(source) // (8 * int(processes)))
    with multiprocessing.get_context("fork").Pool(int(processes)) as pool:
        chunks = pool.map(score_chunk, list(spans(size)), chunksize=1)

with open(target, "wb") as file:
    file.writelines(lines for lines, _, _ in chunks)
count = sum(rows for _, rows, _ in chunks)
print(orjson.dumps({f"{key}/mean": sum(sums[key] for _, _, sums in chunks) / count for key in chunks[0][2]}).decode())
