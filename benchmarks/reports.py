"""What each kind of report adds to a run: python benchmarks/reports.py"""

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from harness import FAIRPROMOTE, print_table, run_command

CASES = (  # rows, pools, suppress_below
    (100_000, 0, None),
    (1_000_000, 0, None),
    (1_000_000, 0, 20),
    (100_000, 2_000, None),
    (1_000_000, 20_000, None),
    (1_000_000, 20_000, 20),
)
KINDS = ("html", "json", "csv")


def write_case(folder: Path, rows: int, pools: int, least: int | None) -> Path:
    """Two sexes, six races (one rare) and their intersections: 20 findings a pool."""
    random = np.random.default_rng(0)
    score = random.random(rows).round(4)
    rare = 12 / rows
    table = {
        "sex": random.choice(["female", "male"], rows),
        "race": random.choice(list("abcdef"), rows, p=[*[(1 - rare) / 5] * 5, rare]),
        "pool": random.integers(max(pools, 1), size=rows),
        "score": score,
        "promoted": (random.random(rows) < score).astype(int),
    }
    pd.DataFrame(table).to_csv(folder / "people.csv", index=False)
    policy = {
        "extends": "four-fifths",
        "data": {"path": "people.csv"},
        "outcome": {"column": "promoted"},
        "protected": {"sex": {}, "race": {}},
        "intersect_pairs": True,
        "pools": ["pool"] if pools else [],
        "predictor": {"name": "column", "score": "score"},
        "selection": {"cutoff": 0.7},
        "suppress_below": least,
    }
    (folder / "policy.yaml").write_text(json.dumps(policy))
    return folder / "policy.yaml"


def measure(folder: Path) -> Iterator[list[object]]:
    for rows, pools, least in CASES:
        command = [FAIRPROMOTE, "evaluate", write_case(folder, rows, pools, least)]
        runs = [run_command(command), *(run_command([*command, f"--report={folder}/out.{k}"]) for k in KINDS)]
        yield [
            f"{rows:,}",
            f"{pools:,}",
            least or "",
            *(f"{r.seconds:.1f} s, {r.megabytes:,.0f} MB" for r in runs),
        ]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print_table(
            ("rows", "pools", "suppress_below", "text", *(f"text and {k}" for k in KINDS)),
            measure(Path(scratch)),
        )
