"""Runs the command line on the rows of a data folder, and holds its figures against the reference libraries."""

import json
import logging
import os
import subprocess
import sys
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
from sacrebleu.metrics import BLEU, CHRF
from sacrebleu.significance import PairedTest
from scipy import stats
from sklearn import metrics as sk

BIN = Path(__file__).resolve().parents[3] / "dist/cli.js"
DATA = Path(sys.argv[1], "data")
CHOICES = ["BASELINE", "TIE", "CANDIDATE"]
outcomes = []


def read(name):
    return [json.loads(line) for line in (DATA / f"{name}.jsonl").read_text("utf8").split("\n") if line]


def evalweir(*args, **env):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("EVALWEIR_")}
    done = subprocess.run(["node", BIN, *args, "--json"], env=inherited | env, capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(f"evalweir {' '.join(args)} exited with {done.returncode}:\n{done.stderr}")
    return json.loads(done.stdout)


def run(rows, spec, **env):
    Path("rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    Path("spec.json").write_text(json.dumps(spec))
    return evalweir("run", "rows.jsonl", "--spec", "spec.json", **env)["run"]["id"]


def check(name, ours, theirs, tolerance=1e-9):
    agrees = ours == theirs if isinstance(theirs, str) else np.allclose(ours, theirs, rtol=0, atol=tolerance)
    outcomes.append(agrees)
    show = lambda value: value if isinstance(value, str) else np.round(value, 5).tolist()
    print("ok  " if agrees else "FAIL", f"{name}: {show(ours)}, reference {show(theirs)}")


def verdict(difference, p, comparisons):
    return "inconclusive" if p > 0.05 / comparisons else "better" if difference > 0 else "worse"


def check_compare():
    systems = [read("mt-en-de"), read("mt-en-de-b")]
    spec = {"metrics": [{"metric": "bleu", "tokenizer": "13a"}, "chrf", "exact_match"]}
    # The candidate's rows are reversed, so that pairing by position would show.
    comparison = evalweir("compare", run(systems[0], spec), run(systems[1][::-1], spec))
    ours, comparisons = comparison["candidates"][0]["metrics"], comparison["comparisons"]

    sentence_bleu, chrf = BLEU(effective_order=True), CHRF()
    scorers = {
        "bleu": lambda row: sentence_bleu.sentence_score(row["response"], [row["reference"]]).score / 100,
        "chrf": lambda row: chrf.sentence_score(row["response"], [row["reference"]]).score / 100,
        "exact_match": lambda row: float(row["response"] == row["reference"]),
    }
    for name, score in scorers.items():
        baseline, candidate = (np.array([score(row) for row in rows]) for rows in systems)
        test = stats.ttest_rel(candidate, baseline)
        interval = test.confidence_interval()
        check(f"{name} pairs", ours[name]["pairs"], len(baseline))
        check(f"{name} difference", ours[name]["difference"], np.mean(candidate - baseline))
        # Ours is a little wider on purpose: see docs/statistics.md.
        check(f"{name} interval", ours[name]["ci95"], interval, 0.03 * (interval.high - interval.low))
        check(f"{name} verdict", ours[name]["verdict"], verdict(test.statistic, test.pvalue, comparisons))

    references = [[row["reference"] for row in systems[0]]]
    responses = [[row["response"] for row in rows] for rows in systems]
    for name, metric in {"bleu": BLEU(references=references), "chrf": CHRF(references=references)}.items():
        _, table = PairedTest(list(zip("ab", responses)), {name: metric}, None, test_type="bs")()
        baseline, candidate = next(results for key, results in table.items() if key != "System")
        corpus = ours[name]["corpus"]
        scores = [baseline.score / 100, candidate.score / 100]
        check(f"corpus {name}", [corpus["baseline"], corpus["candidate"]], scores)
        expected = verdict(scores[1] - scores[0], candidate.p_value, comparisons)
        check(f"corpus {name} verdict", corpus["verdict"], expected)

        # sacreBLEU gives no interval for the difference, so its counts are resampled here.
        counts = [np.array(metric._extract_corpus_statistics(texts, None)) for texts in responses]
        score = lambda rows: metric._compute_score_from_stats(rows.sum(0).tolist()).score / 100
        draws = np.random.default_rng(1).integers(len(counts[0]), size=(5000, len(counts[0])))
        low, high = np.percentile([score(counts[1][at]) - score(counts[0][at]) for at in draws], [2.5, 97.5])
        check(f"corpus {name} interval", corpus["ci95"], [low, high], 0.05 * (high - low))


class RecordedJudge(BaseHTTPRequestHandler):
    """Speaks OpenAI's format. Gives the verdict that was recorded for the row, in the order that the prompt shows."""

    def do_POST(self):
        prompt = json.loads(self.rfile.read(int(self.headers["content-length"])))["messages"][-1]["content"]
        row = next(row for row in self.server.rows if f"\n{row['id']}\n" in prompt)
        shown = prompt[prompt.index("<response_a-") :].split("\n", 1)[1]
        fitting = [key for key in ("response", "baseline_model_response") if shown.startswith(row[key] + "\n</")]
        first = "CANDIDATE" if fitting == ["response"] else "BASELINE"
        winner = self.server.recorded(row, first)
        choice = {first: "A", "TIE": "TIE", None: "unreadable"}.get(winner, "B")
        message = {"role": "assistant", "content": json.dumps({"explanation": "Recorded.", "choice": choice})}
        reply = {"model": "recorded", "choices": [{"message": message, "finish_reason": "stop"}]}
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    def log_message(self, *_):
        pass


class JudgeServer(ThreadingHTTPServer):
    request_queue_size = 1024


def check_calibrate(dataset, judge, recorded):
    # evalweir calls two equal responses a tie without asking.
    rows = [row for row in read(dataset) if row["response"] != row["baseline_model_response"]]
    server = JudgeServer(("127.0.0.1", 0), RecordedJudge)
    server.rows, server.recorded = rows, recorded
    threading.Thread(target=server.serve_forever, daemon=True).start()
    metric = {"metric": "pairwise", "name": "judge", "template": "{id} {response} {baseline_model_response}"}
    spec = {"metrics": [metric], "judge": {"model": f"openai:{judge}"}, "max_failed": 1}
    run_id = run(rows, spec, OPENAI_BASE_URL=f"http://127.0.0.1:{server.server_port}/v1", OPENAI_API_KEY="none")
    server.shutdown()
    ours = evalweir("calibrate", run_id, "--metric", "judge", "--labels", "human_choice")

    readable = [row for row in rows if recorded(row, "CANDIDATE") and recorded(row, "BASELINE")]
    truth = np.array([CHOICES.index(row["human_choice"]) for row in readable])
    first, second = (
        np.array([CHOICES.index(recorded(row, side)) for row in readable]) for side in ("CANDIDATE", "BASELINE")
    )
    said = np.where(first == second, first, CHOICES.index("TIE"))
    longer = np.sign([len(row["response"]) - len(row["baseline_model_response"]) for row in readable])
    agreement = ours["agreement"]
    for name, value, reference in [
        ("rows", [ours["rows"]["labelled"], ours["rows"]["unscored"]], [len(readable), len(rows) - len(readable)]),
        ("accuracy", agreement["accuracy"], sk.accuracy_score(truth, said)),
        ("balanced accuracy", agreement["balanced_accuracy"], sk.recall_score(truth, said, labels=np.unique(truth), average="macro")),
        ("kappa", agreement["kappa"], sk.cohen_kappa_score(truth, said)),
        ("quadratic kappa", agreement["quadratic_kappa"], sk.cohen_kappa_score(truth, said, labels=[0, 1, 2], weights="quadratic")),
        ("confusion", agreement["confusion"]["counts"], sk.confusion_matrix(truth, said)),
        ("Pearson", ours["pearson"], stats.pearsonr(truth, said).statistic),
        ("Spearman", ours["spearman"], stats.spearmanr(truth, said).statistic),
        ("consistency", ours["position_bias"]["consistency"], np.mean(first == second)),
        ("position bias", ours["position_bias"]["bias"], np.mean(first - second) / 2),
        ("length bias", ours["length_bias"]["bias"], np.mean((longer * (said - truth))[longer != 0]) / 2),
    ]:
        check(f"{dataset} {judge} {name}", value, reference)


logging.getLogger("sacrebleu").setLevel(logging.ERROR)
with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    check_compare()
    for judge in ["gpt4", "chatgpt"]:
        check_calibrate("pairwise-llmbar", judge, lambda row, first: row[f"{judge}_{first.lower()}_first"])
    for judge in ["gpt35", "pandalm"]:
        check_calibrate("pairwise-pandalm", judge, lambda row, _: row[f"{judge}_choice"])
print(f"{sum(outcomes)} of {len(outcomes)} figures agree.")
sys.exit(0 if all(outcomes) else 1)
