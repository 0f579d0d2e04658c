"""Whatever is done to a policy or a table, the answer is a verdict or a clear refusal, and never a crash."""

import copy
import json
import os
import random
from datetime import date

import pytest

from tests.helpers import staff

ROUNDS = int(os.environ.get("FAIRPROMOTE_MUTATIONS", "40"))
TABLE = (
    staff(40)
    .round(2)
    .assign(age=range(22, 62), people=2, level=["low", "mid", "top", "mid"] * 10, year=[1, 1, 2, 2] * 10)
)
CHECKS = [
    {"metric": "selection_rate", "ratio": {"min": 0.8}, "against": "best", "significance": {"alpha": 0.05}},
    {
        "metric": "tpr",
        "difference": {"max": 0.2},
        "attributes": ["group"],
        "severity": "warn",
        "max_drop": 0.1,
    },
    {"metric": "auc", "overall": {"min": 0.6}, "ratio": {"min": 0.8}},
    {"metric": "mean_score", "ratio": {"min": 0.5}, "decide_on": "interval"},
]
SHARED = {
    "version": 1,
    "name": "x",
    "protected": {"group": {"reference": "a"}, "age": {"bins": [40]}},
    "checks": CHECKS,
}
POLICIES = [
    {
        **SHARED,
        "data": {
            "id": "id",
            "count": "people",
            "where": {"effort": {"min": -9}, "team": ["north", "south", "west"]},
        },
        "outcome": {"column": "promoted", "positive": 1, "missing": "drop"},
        "intersections": [["group", "age"]],
        "pools": ["team"],
        "per_pool": True,
        "predictor": {"name": "column", "score": "score", "missing": "negative"},
        "selection": {"seats": {"north": 4, "south": 4, "west": 4}, "ties": "lottery"},
        "alternatives": ["group_cutoffs", {"label": "y", "selection": {"rule": "youden"}}],
        "exclude_below": {"count": 2},
        "waivers": [
            {
                "metric": "tpr",
                "attribute": "group",
                "group": "b",
                "reason": "r",
                "owner": "o",
                "expires": "2999-01-01",
            }
        ],
        "confidence": 0.9,
    },
    {
        **SHARED,
        "outcome": {"column": "level", "order": ["low", "mid", "top"], "positive": "mid"},
        "predictor": {
            "name": "tabular",
            "model": "tree",
            "features": ["skill", "team"],
            "settings": {"max_depth": 2},
        },
        "selection": {"share": 0.4},
        "mitigation": {"name": "group_cutoffs", "attribute": "group", "cutoffs": {"a": 0.5, "b": 0.4}},
        "group_aware_basis": "testing",
        "validation": {"holdout": 0.5},
        "seed": 3,
        "suppress_below": 3,
    },
    {
        **SHARED,
        "extends": "four-fifths",
        "outcome": {"column": "skill", "above_quantile": 0.5, "baseline": "effort"},
        "predictor": {"name": "tabular", "features": ["score", "effort"]},
        "selection": {"rule": "above_median"},
        "alternatives": ["reweighing", "single_cutoff"],
        "validation": {"time": "year", "test_from": 2},
    },
]
VALUES = [
    None, True, 0, 1, -1, 2, 0.5, 1e-300, 1e308, 10**30, "", " ", "x", "id", "group", "score", "promoted", "a", "×",
    "\0", "/", "x" * 5000, [], {}, [None], [[]], ["group", "group"], {"name": "x"}, {"min": 1}, str(date(2020, 1, 1)),
]  # fmt: skip
CELLS = [
    "",
    " ",
    "NA",
    "x",
    "0",
    "-1",
    "1e308",
    "-1e308",
    "inf",
    "1,5",
    "50%",
    '"',
    "Total",
    "2020-01-01",
    "\0",
    "٣",
    "9" * 400,
]


def places(node):
    for key in list(node) if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from places(node[key])


def mutate_policy(policy, chance):
    policy = copy.deepcopy(policy)
    for _ in range(chance.choice([1, 1, 2])):
        parent, key = chance.choice(list(places(policy)))
        donor, donor_key = chance.choice(list(places(chance.choice(POLICIES))))
        match chance.randrange(4):
            case 0:
                del parent[key]
            case 1 if isinstance(donor_key, str) and isinstance(parent, dict):
                (policy if donor in POLICIES else parent)[donor_key] = copy.deepcopy(donor[donor_key])
            case _:
                parent[key] = copy.deepcopy(chance.choice(VALUES))
    return policy


def mutate_table(chance):
    header, *rows = (line.split(",") for line in TABLE.to_csv(index=False).splitlines())
    for _ in range(chance.choice([1, 1, 3])):
        column, cell = chance.randrange(len(header)), chance.choice(CELLS)
        match chance.randrange(6):
            case 0:
                rows = chance.sample(rows, chance.randrange(min(len(rows), 8) + 1))
            case 1:
                rows = [row for row in rows if row[column] == rows[0][column]]
            case 2:
                header[column] = chance.choice([cell, *header])
            case share:
                for row in chance.sample(rows, min(len(rows), (1, 20, 40)[share - 3])):
                    row[column] = cell
    return "\n".join(",".join(row) for row in (header, *rows)).encode()


def mutate_bytes(raw, chance):
    at = chance.randrange(len(raw))
    return (
        raw[:at]
        + chance.choice([b"", chance.randbytes(3), b"\n", b"'", b"*", b"&", b"!"])
        + raw[at + chance.choice([0, 1, 50, 10**6]) :]
    )


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", ["policy", "policy bytes", "table", "table bytes"])
def test_a_mutation_never_crashes(cli, tmp_path, kind):
    codes, crashes = set(), []
    for seed in range(ROUNDS):
        chance = random.Random(f"{kind} {seed}")
        policy, table = chance.choice(POLICIES), TABLE.to_csv(index=False).encode()
        text = json.dumps(mutate_policy(policy, chance) if kind == "policy" else policy, indent=1).encode()
        (tmp_path / "p.yaml").write_bytes(mutate_bytes(text, chance) if kind == "policy bytes" else text)
        table = (
            mutate_table(chance)
            if kind == "table"
            else mutate_bytes(table, chance)
            if kind == "table bytes"
            else table
        )
        (tmp_path / "t.csv").write_bytes(table)
        options = ["--format", chance.choice(["text", "json"]), *chance.choice([[], ["--explain"]])]
        ran = cli("evaluate", tmp_path / "p.yaml", "--data", tmp_path / "t.csv", *options)
        codes.add(ran.code)
        if ran.code == 4 or "Traceback" in ran.err:
            crashes.append(f"seed {seed}: {ran.err[-900:]}")
    assert not crashes, "\n".join(crashes)
    assert 2 in codes
    assert codes & {0, 1, 3}
