"""Whether `--cases` finds people who were passed over, and what it costs.

python benchmarks/cases.py [planted] [speed]
"""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from harness import FAIRPROMOTE, best_seconds, print_table, run_command

import fairpromote

ROUNDS, PLANTED_SHARE, ROWS_PER_PLANTED = 20, 0.2, 2.5
CONTROLS = ["rating", "test", "service", "education"]
POLICY = {
    "data": {"id": "id"},
    "protected": {"sex": {}},
    "pools": "department",
    "predictor": {"name": "column", "decision": "promoted"},
    "controls": CONTROLS,
    "checks": [{"metric": "selection_rate", "ratio": {"min": 0.8}}],
}


def staff(people, noise, seed):
    """The top fifth by merit are due a promotion, and a fifth of the women among them do not get it.

    `noise` is the part of merit that no column records, against a spread of 1 for the part that they do.
    """
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "id": [f"E{at}" for at in range(people)],
            "sex": random.choice(["f", "m"], people, p=[0.4, 0.6]),
            "department": random.choice(list("abcdefgh"), people),
            "rating": random.integers(1, 6, people),
            "test": random.normal(65, 12, people).round(),
            "service": random.gamma(3, 2, people).round(1),
            "education": random.choice(["school", "bachelor", "master"], people),
        }
    )
    record = table["rating"] + table["test"] / 12 + 2 * np.minimum(table["service"], 6) / 3
    record += 0.7 * (table["education"] == "master")
    merit = record / record.std() + noise * random.normal(size=people)
    due = merit.groupby(table["department"]).rank(pct=True) > 0.8
    planted = due & (table["sex"] == "f") & (random.random(people) < PLANTED_SHARE)
    return table.assign(promoted=(due & ~planted) * 1), set(table["id"][planted])


def planted():
    def row(people, noise):
        found = []
        for seed in range(100, 100 + ROUNDS):
            table, passed_over = staff(people, noise, seed)
            listed = fairpromote.evaluate(POLICY, table).cases()
            first = listed["id"][listed["sex"] == "f"].head(int(ROWS_PER_PLANTED * len(passed_over)))
            found.append(len(passed_over.intersection(first)) / len(passed_over))
        return people, noise, f"{np.mean(found):.0%}", f"{min(found):.0%}"

    rows = (row(people, noise) for people in (1000, 10_000) for noise in (0.1, 0.25, 0.5))
    print_table(("people", "unrecorded merit", "planted people found", "in the worst round"), rows)


def speed():
    def row(people, folder):
        table = staff(people, 0.5, 0)[0]
        table.to_csv(folder / "staff.csv", index=False)
        (policy := folder / "policy.yaml").write_text(json.dumps(POLICY))
        command = [FAIRPROMOTE, "evaluate", policy, "--data", folder / "staff.csv"]
        without, listed = (
            run_command(command + more, 2).seconds for more in ([], ["--cases", folder / "c.csv"])
        )
        plain = best_seconds(lambda: fairpromote.evaluate(POLICY, table).to_dict(), 2)
        both = best_seconds(
            lambda: ((report := fairpromote.evaluate(POLICY, table)).to_dict(), report.cases()), 2
        )
        return people, without, listed, f"{listed / without:.2f}x", plain, both, f"{both / plain:.2f}x"

    columns = ("people", "command, s", "with --cases", "ratio", "in Python, s", "with cases()", "ratio")
    with tempfile.TemporaryDirectory() as folder:
        print_table(columns, (row(people, Path(folder)) for people in (100_000, 1_000_000)))


if __name__ == "__main__":
    for part in sys.argv[1:] or ("planted", "speed"):
        {"planted": planted, "speed": speed}[part]()
