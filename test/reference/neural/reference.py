"""Builds the stand-in checkpoints and writes what the reference code makes of rows from the data folder."""

import json
import os
import subprocess
import sys
from pathlib import Path

import torch
from sentence_transformers import SentenceTransformer, util
from transformers import AutoTokenizer, MT5ForConditionalGeneration

from checkpoints import XLM_R, build_comet, build_metricx, build_tiny_encoder
from unbabel_comet import load_from_checkpoint

COLUMNS = ("source", "response", "reference")
METRICX_INPUTS = {
    "METRICX_24_SRC_REF": "source: {source} candidate: {response} reference: {reference}",
    "METRICX_24_SRC": "source: {source} candidate: {response}",
    "METRICX_24_REF": "source:  candidate: {response} reference: {reference}",
}


def read_lines(path):
    return [json.loads(line) for line in path.read_bytes().split(b"\n") if line]


def choose_rows(data, per_pair):
    rows = []
    for pair in ("de-en", "en-de", "en-ja", "en-ru", "en-zh"):
        lines = read_lines(data / f"mt-{pair}.jsonl")
        rows += lines[:: len(lines) // per_pair][:per_pair]
        # Paragraphs: one that fits every model, and one that none can take whole.
        for count in (6, 60) if pair in ("en-ru", "en-zh") else ():
            rows.append({column: " ".join(line[column] for line in lines[:count]) for column in COLUMNS})
    edges = [row for row in read_lines(data / "edge.jsonl") if row["reference"].strip()]
    rows += [{**row, "source": "Das Tor ist offen."} for row in edges]
    return [{column: row[column] for column in COLUMNS} for row in rows]


def too_long(tokenizer, limit, *texts):
    return any(len(tokenizer(text, verbose=False).input_ids) > limit for text in texts)


def comet_case(folder, rows):
    model = load_from_checkpoint(folder / "checkpoints" / "model.ckpt")
    samples = [{"src": row["source"], "mt": row["response"], "ref": row["reference"]} for row in rows]
    scores = model.predict(samples, batch_size=2, gpus=0, progress_bar=False).scores
    truncated = [too_long(model.encoder.tokenizer, 510, *row.values()) for row in rows]
    return {"against": "unbabel-comet", "rows": rows, "scores": scores, "truncated": truncated}


def embedding_case(rows):
    # evalweir scores a blank response 0 without asking the model.
    rows = [row for row in rows if row["response"].strip()]
    model = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2", device="cpu")
    columns = ([row[column] for row in rows] for column in COLUMNS[1:])
    scores = util.pairwise_cos_sim(*(model.encode(texts, batch_size=4, show_progress_bar=False) for texts in columns))
    truncated = [too_long(model.tokenizer, model.max_seq_length, row["response"], row["reference"]) for row in rows]
    return {"against": "sentence-transformers", "rows": rows, "scores": scores.tolist(), "truncated": truncated}


def metricx_case(folder, rows, version):
    tokenizer = AutoTokenizer.from_pretrained(folder, legacy=True)
    text_of = METRICX_INPUTS[version].format_map
    if python := os.environ.get("METRICX_PYTHON"):
        against, scores = "metricx24.predict", authors_scores(python, folder, rows, version)
    else:
        # This tokenizer strips trailing white space, unlike that of the authors' version of transformers.
        normalize = tokenizer.backend_tokenizer.normalizer[0].normalize_str
        rows = [row for row in rows if not normalize(text_of(row))[-1].isspace()]
        against, scores = "transformers' mT5", mt5_scores(folder, tokenizer, map(text_of, rows))
    truncated = [too_long(tokenizer, 1536, text_of(row)) for row in rows]
    return {"version": version, "against": against, "rows": rows, "scores": scores, "truncated": truncated}


def authors_scores(python, folder, rows, version):
    """Their `predict` has no mode without a source; they say to leave the source empty."""
    if version == "METRICX_24_REF":
        rows = [{**row, "source": ""} for row in rows]
    given, taken = folder.parent / "input.jsonl", folder.parent / "output.jsonl"
    given.write_text("".join(json.dumps({**row, "hypothesis": row["response"]}) + "\n" for row in rows))
    command = [python, "-m", "metricx24.predict", "--input_file", given, "--output_file", taken, "--batch_size=1"]
    command += ["--tokenizer", folder, "--model_name_or_path", folder, "--max_input_length=1536"]
    subprocess.run(command + ["--qe"] * (version == "METRICX_24_SRC"), check=True)
    return [line["prediction"] for line in read_lines(taken)]


@torch.no_grad()
def mt5_scores(folder, tokenizer, texts):
    """The same recipe on stock transformers, since the authors' code is in no package."""
    model = MT5ForConditionalGeneration.from_pretrained(folder)
    scores = []
    for text in texts:
        ids = tokenizer(text, max_length=1536, truncation=True, return_tensors="pt").input_ids
        logits = model(ids[:, :-1], decoder_input_ids=torch.tensor([[0]])).logits
        scores.append(logits[0, 0, 250089].clamp(0, 25).item())
    return scores


def main(data, size, work):
    tiny = {"tiny": True, "base": False}[size]
    work.mkdir(parents=True, exist_ok=True)
    build_comet(work / "comet", build_tiny_encoder(work / "encoder") if tiny else XLM_R, top_layer_counts=not tiny)
    build_metricx(work / "metricx", width=128 if tiny else 256, layers=2 if tiny else 6)

    rows = choose_rows(data, per_pair=8 if tiny else 40)
    cases = [
        {"model": f"comet-{size}", **comet_case(work / "comet", rows)},
        {"model": "all-MiniLM-L6-v2", **embedding_case(rows)},
        *({"model": f"metricx-{size}", **metricx_case(work / "metricx", rows, each)} for each in METRICX_INPUTS),
    ]
    (work / "expected.json").write_text(json.dumps(cases))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], Path(sys.argv[3]))
