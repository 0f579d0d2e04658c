"""Threshold optimization beside fairlearn, OxonFair and error-parity.

python benchmarks/cutoffs.py [coverage] [speed] [rounds]
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from harness import FAIRPROMOTE, peer_python, print_table, run_command, validation_data

import fairpromote

DRAWS, DRAWN, POPULATION, ROWS = 100, 2000, 50_000, 1_000_000
RATIO, DIFFERENCE = 0.8, 0.05
PATIENCE = 45
METHODS = ("group_cutoffs", "threshold_optimization", "single_cutoff")
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"), "1")
NO_MARGIN = {"confidence": None}
TOOLS = {
    "fairpromote": ("fairpromote", None, {}),
    "fairpromote, no margin": ("fairpromote", None, NO_MARGIN),
    "fairlearn": ("fairlearn", None, {}),
    "error-parity": ("error_parity", "error-parity", {}),
    "OxonFair": ("oxonfair", "oxonfair", {}),
}


def call(task, tool, file, patience, **options):
    """The tool's answer, or why there is none."""
    name, peer, own = TOOLS[tool]
    python = peer_python(peer) if peer else sys.executable
    command = [
        python,
        Path(__file__).with_name("cutoffs_tools.py"),
        task,
        name,
        file,
        json.dumps(own | options),
    ]
    try:
        done = subprocess.run(
            command, capture_output=True, text=True, timeout=patience, env=os.environ | ONE_THREAD
        )
    except subprocess.TimeoutExpired:
        return f"not done in {patience} s"
    if done.returncode:
        return f"failed: {(done.stderr.strip().splitlines() or ['killed'])[-1][:70]}"
    return json.loads(done.stdout.splitlines()[-1])


def simulated(people, shares, seed=0):
    """Calibrated scores, with each group lower than the last."""
    random = np.random.default_rng(seed)
    group = random.choice(len(shares), people, p=shares)
    score = 1 / (1 + np.exp(-(1.5 * random.normal(size=people) - 1.2 * group / (len(shares) - 1))))
    return score, (random.random(people) < score) * 1, group


def hr_scores():
    table = pd.read_csv(validation_data() / "hr_promotion.csv")
    unused = ("employee_id", "region", "gender", "age", "recruitment_channel", "is_promoted")
    policy = {
        "outcome": {"column": "is_promoted"},
        "protected": {"age": {"bins": [40]}},
        "predictor": {
            "name": "tabular",
            "model": "xgboost",
            "features": [c for c in table if c not in unused],
        },
        "selection": {"cutoff": 0.5},
        "checks": [{"metric": "tpr", "ratio": {"min": RATIO}}],
    }
    score = fairpromote.evaluate(policy, table).results.gated.audit.observed.score
    return score, table["is_promoted"].to_numpy(), (table["age"] >= 40).to_numpy() * 1


def coverage(file):
    def row(name, tool, **options):
        found = call("coverage", tool, file, 8 * PATIENCE, kind="ratio", bound=RATIO, **options)
        if isinstance(found, str):
            return name, tool, found, "", ""
        found = pd.DataFrame(found)
        held = f"{(found['ratio'] >= RATIO).sum()} of {len(found)}"
        return name, tool, held, f"{found['ratio'].mean():.3f}", f"{100 * found['accuracy'].mean():.2f}%"

    def rows():
        for name, (score, y, group) in {
            "2 groups": simulated(POPULATION, [0.6, 0.4]),
            "4 groups": simulated(POPULATION, [0.25] * 4),
            "hr_promotion.csv, by age": hr_scores(),
        }.items():
            random, real = np.random.default_rng(1), name.startswith("hr")
            draws = random.integers(len(score), size=(DRAWS, DRAWN))
            outcomes = y[draws] if real else (random.random(draws.shape) < score[draws]) * 1
            np.savez(
                file, score=score, group=group, truth=y if real else score, draws=draws, outcomes=outcomes
            )
            yield from (row(name, tool) for tool in TOOLS)
        # Only fairpromote takes a named reference, which bounds the ratio on one side.
        for tool in list(TOOLS)[:2]:
            yield row("hr_promotion.csv, against those 40 and over", tool, reference=1)

    print_table(("population", "tool", f"TPR ratio of {RATIO} holds", "mean ratio", "mean accuracy"), rows())


def speed(file):
    def row(groups, tool, label, **options):
        found = call("speed", tool, file, PATIENCE, **options)
        if isinstance(found, str):
            return groups, label, found, "", ""
        return (
            groups,
            label,
            found["seconds"],
            f"{100 * found['accuracy']:.4f}%",
            f"{found['difference']:.5f}",
        )

    def rows():
        for groups in (2, 4, 14):
            score, y, group = simulated(ROWS, [1 / groups] * groups)
            np.savez(file, score=score, y=y, group=group)
            for tool in TOOLS:
                yield row(groups, tool, tool, kind="difference", bound=DIFFERENCE)
        checks = [{"metric": metric, "ratio": {"min": 0.75}} for metric in ("selection_rate", "ppv")]
        label = "fairpromote, three bounds and seats"
        yield row(14, "fairpromote", label, kind="ratio", bound=RATIO, checks=checks, seats=ROWS // 4)

    print_table(("groups", "tool", "CPU seconds", "accuracy", f"TPR gap (bound {DIFFERENCE})"), rows())


def company(people, pools, races, seed):
    """Three attributes of uneven groups, each a little behind on the score, in pools of uneven size."""
    random = np.random.default_rng(seed)
    shares = np.array([58, 13, 12, 12, 3.5, 1.5][:races])
    race, is_woman = random.choice(races, people, p=shares / shares.sum()), random.random(people) < 0.35
    age, pool = random.integers(22, 65, people), random.choice(pools, people, p=random.dirichlet([4] * pools))
    merit = random.normal(size=people) - 0.4 * is_woman - 0.35 * (race % 2) - 0.008 * (age - 40)
    score = 1 / (1 + np.exp(1 - 1.4 * merit))
    columns = {"sex": np.where(is_woman, "f", "m"), "race": [f"race {code}" for code in race], "age": age}
    return pd.DataFrame(columns | {"pool": pool, "score": score, "success": random.random(people) < score})


def rounds(file):
    """Whole commands, each against the same command with no mitigation."""
    table, policy = file.with_name("round.csv"), file.with_name("policy.yaml")
    attributes = {"sex": {}, "race": {}, "age": {"bins": [35, 50]}}
    ratios = [{"metric": name, "ratio": {"min": RATIO}} for name in ("selection_rate", "tpr", "ppv")]
    cutoff, gated = {"selection": {"cutoff": 0.4}}, {"per_pool": True}
    tested = {"checks": [*ratios, {"metric": "selection_rate", "significance": {}}]}

    def seconds(stated, method):
        policy.write_text(json.dumps(stated | {"alternatives": [method] if method else []}))
        return run_command([FAIRPROMOTE, "evaluate", policy, "--data", table]).seconds

    def rows():
        for seed, (people, pools, protected, races, label, more) in enumerate(
            [
                (400, 8, 2, 5, "a share", {}),
                (400, 8, 3, 5, "a share", {}),
                (150, 2, 2, 4, "a cutoff", cutoff),
                (1500, 12, 3, 6, "a cutoff; three ratios and a test", cutoff | tested),
                (5000, 20, 3, 6, "a share", {}),
                (5000, 20, 3, 6, "a share; each pool gated", gated),
                (
                    5000,
                    20,
                    3,
                    6,
                    "a cutoff; three ratios and a test; each pool gated",
                    cutoff | tested | gated,
                ),
            ],
            start=100,
        ):
            company(people, pools, races, seed).to_csv(table, index=False)
            stated = {
                "outcome": {"column": "success"},
                "protected": dict(list(attributes.items())[:protected]),
                "intersect_pairs": True,
                "pools": ["pool"],
                "predictor": {"name": "column", "score": "score"},
                "selection": {"share": 0.25},
                "checks": ratios[:1],
            } | more
            plain, methods = seconds(stated, None), METHODS if "selection" in more else METHODS[:2]
            times = [f"{seconds(stated, method) / plain:.1f}x" for method in methods]
            yield people, pools, protected, label, plain, *times, *[""] * (len(METHODS) - len(methods))

    print_table(("people", "pools", "attributes", "policy", "plain seconds", *METHODS), rows())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for part in sys.argv[1:] or ("coverage", "speed", "rounds"):
            {"coverage": coverage, "speed": speed, "rounds": rounds}[part](Path(folder, "people.npz"))
