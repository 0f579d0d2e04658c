"""`decide` on a million candidates: beside error-parity, and with its reasons and without.

python benchmarks/decide.py [peer] [reasons] [command]
"""

import json
import sys
import tempfile
import time
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from cutoffs import DIFFERENCE, call, simulated
from harness import FAIRPROMOTE, best_seconds, print_table, run_command

import fairpromote

ROWS, GROUPS = 1_000_000, 14
POINTS = {"rating": 10, "test": 0.5, "service": 1.5, "awards": 8, "absences": -0.7}
PREDICTORS = {
    "points": {"name": "column", "score": POINTS},
    "linear": {"name": "tabular", "features": [*POINTS, "education"]},
    "xgboost": {"name": "tabular", "model": "xgboost", "features": [*POINTS, "education"]},
}


def cpu_seconds(work):
    def once():
        start = time.process_time()
        work()
        return time.process_time() - start

    return min(once() for _ in range(3))


def peer(folder):
    """Each tool fits cutoffs on the million scores, and then decides about the same million."""
    score, y, group = simulated(ROWS, [1 / GROUPS] * GROUPS)
    np.savez(file := folder / "people.npz", score=score, y=y, group=group)
    table = pd.DataFrame({"points": score, "promoted": y, "group": group})
    policy = {
        "protected": {"group": {}},
        "outcome": {"column": "promoted"},
        "predictor": {"name": "column", "score": "points"},
        "selection": {"cutoff": 0.5},
        "mitigation": "threshold_optimization",
        "checks": [{"metric": "tpr", "difference": {"max": DIFFERENCE}}],
        "group_aware_basis": "A benchmark.",
    }
    theirs = call("speed", "error-parity", file, 90, kind="difference", bound=DIFFERENCE)["seconds"]
    rows = [("error-parity", theirs, "")]
    for label, reasons in (("fairpromote.decide", True), ("the same, without reasons", False)):
        ours = cpu_seconds(partial(fairpromote.decide, policy, table, table, force=True, reasons=reasons))
        rows.append((label, ours, f"{theirs / ours:.1f}x"))
    print_table(("tool", "CPU seconds", "speed-up"), rows)


def staff(people, seed):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "id": np.char.add("E", random.permutation(people).astype(str)),
            "sex": random.choice(["f", "m"], people),
            "department": random.choice([f"department {at}" for at in range(40)], people),
            "rating": random.integers(1, 6, people),
            "test": random.normal(65, 12, people).round(1),
            "service": random.gamma(3, 2, people).round(1),
            "awards": (random.random(people) < 0.05) * 1,
            "absences": random.poisson(4, people),
            "education": random.choice(["school", "bachelor", "master"], people),
        }
    )
    merit = table[list(POINTS)] @ pd.Series(POINTS) + random.normal(0, 12, people)
    return table.assign(promoted=(merit > merit.quantile(0.8)) * 1)


def policy_for(predictor):
    return {
        "data": {"id": "id"},
        "protected": {"sex": {}},
        "pools": "department",
        "outcome": {"column": "promoted"},
        "predictor": predictor,
        "selection": {"share": 0.2},
        "checks": [{"metric": "selection_rate", "ratio": {"min": 0.8}}],
    }


def print_ratios(seconds):
    """`seconds` times one predictor's run, with reasons or without."""

    def row(name):
        without, with_them = seconds(PREDICTORS[name], False), seconds(PREDICTORS[name], True)
        return name, without, with_them, f"{with_them / without:.2f}x"

    print_table(("predictor", "seconds without reasons", "with", "ratio"), map(row, PREDICTORS))


def reasons(folder):
    past, new = staff(50_000, 0), staff(ROWS, 1)

    def seconds(predictor, reasons):
        return best_seconds(partial(fairpromote.decide, policy_for(predictor), new, past, reasons=reasons), 2)

    print_ratios(seconds)


def command(folder):
    staff(50_000, 0).to_csv(folder / "past.csv", index=False)
    staff(ROWS, 1).to_csv(folder / "new.csv", index=False)
    files = ["--data", folder / "past.csv", "--candidates", folder / "new.csv", "--out", folder / "out.csv"]

    def seconds(predictor, reasons):
        (policy := folder / "policy.yaml").write_text(json.dumps(policy_for(predictor)))
        flag = "--reasons" if reasons else "--no-reasons"
        return run_command([FAIRPROMOTE, "decide", policy, *files, flag]).seconds

    print_ratios(seconds)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as scratch:
        for part in sys.argv[1:] or ("peer", "reasons", "command"):
            {"peer": peer, "reasons": reasons, "command": command}[part](Path(scratch))
