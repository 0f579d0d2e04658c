"""Six metrics with intervals and tests, beside Aequitas's and fairlearn's bare point estimates.

python benchmarks/audit.py [aequitas] [fairlearn] [growth]
"""

import json
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from harness import FAIRPROMOTE, best_seconds, peer_python, print_table, run_command

import fairpromote

ROWS = 1_000_000
METRICS = {"selection_rate": "min", "tpr": "min", "fpr": "max", "fnr": "max", "ppv": "min", "npv": "min"}
POLICY = {
    "outcome": {"column": "label_value"},
    "protected": {"group": {}},
    "predictor": {"name": "column", "decision": "score"},
    "checks": [
        {"metric": name, "ratio": {side: 0.8 if side == "min" else 1.25}} for name, side in METRICS.items()
    ],
}
AEQUITAS = """
import sys, time
import pandas as pd
from aequitas.group import Group
table, times = pd.read_csv(sys.argv[1]), []
for _ in range(int(sys.argv[2])):
    start = time.perf_counter()
    crosstabs, _ = Group().get_crosstabs(table, attr_cols=["group"])
    times.append(time.perf_counter() - start)
print(min(times), crosstabs.tpr.sum())
"""


def make_table(rows, groups, pools=0):
    random = np.random.default_rng(rows + groups)
    code, label = random.integers(groups, size=rows), random.random(rows) < 0.3
    selected = random.random(rows) < 0.15 + 0.5 * label - 0.05 * code / groups
    table = pd.DataFrame(
        {"group": names("group", groups, code), "label_value": label * 1, "score": selected * 1}
    )
    return table.assign(pool=names("unit", pools, random.integers(pools, size=rows))) if pools else table


def names(prefix, count, codes):
    return pd.array([f"{prefix} {at}" for at in range(count)], dtype="str").take(codes)


def fairlearn_frame(table):
    from fairlearn import metrics as fl
    from sklearn.metrics import precision_score

    rates = (fl.selection_rate, fl.true_positive_rate, fl.false_positive_rate, fl.false_negative_rate)
    functions = dict(
        zip(METRICS, (*rates, precision_score, partial(precision_score, pos_label=0)), strict=True)
    )
    return fl.MetricFrame(
        metrics=functions, y_true=table.label_value, y_pred=table.score, sensitive_features=table.group
    ).ratio()


def in_process(table, policy=POLICY, repeats=9):
    """Every finding for the whole cohort is worked out for the verdict."""
    return best_seconds(lambda: fairpromote.evaluate(policy, table).verdict, repeats)


def command(folder, table, policy=POLICY):
    table.to_csv(folder / "table.csv", index=False)
    (folder / "policy.yaml").write_text(json.dumps(policy))
    return run_command(
        [FAIRPROMOTE, "evaluate", folder / "policy.yaml", "--data", folder / "table.csv"], repeats=3
    )


def against_aequitas(folder):
    for groups in (2, 14):
        table = make_table(ROWS, groups)
        whole = command(folder, table).seconds
        script = [peer_python("aequitas"), "-c", AEQUITAS, folder / "table.csv"]
        inside, tpr_sum = map(float, run_command([*script, 9]).output.split()[-2:])
        found = fairpromote.evaluate(POLICY, table).to_frame()
        assert np.isclose(found[found.metric == "tpr"].value.sum(), tpr_sum)
        yield beside(groups, "in process", in_process(table), "Aequitas", inside)
        yield beside(groups, "whole command", whole, "Aequitas", run_command([*script, 1], repeats=3).seconds)


def against_fairlearn(folder):
    for groups in (2, 14):
        table = make_table(ROWS, groups)
        theirs = best_seconds(partial(fairlearn_frame, table), 1)
        yield beside(groups, "in process", in_process(table), "fairlearn", theirs)


def beside(groups, how, own, peer, theirs):
    return groups, how, own, peer, theirs, f"{theirs / own:,.1f}x"


def growth(folder):
    pooled = {**POLICY, "pools": ["pool"]}
    for groups in (2, 14):
        for case, rows, pools in (
            ("1,000,000 rows", ROWS, 0),
            ("10,000,000 rows", 10 * ROWS, 0),
            ("5,000 pools", ROWS, 5000),
        ):
            table, policy = make_table(rows, groups, pools), pooled if pools else POLICY
            inside, run = in_process(table, policy, 5), command(folder, table, policy)
            if case == "1,000,000 rows":
                usual = inside, run.seconds
            yield (
                groups,
                case,
                inside,
                f"{inside / usual[0]:.1f}x",
                run.seconds,
                f"{run.seconds / usual[1]:.1f}x",
                run.megabytes,
            )


BESIDE = ("Groups", "How", "fairpromote, s", "Peer", "Peer, s", "Speed-up")
TABLES = {
    "aequitas": (BESIDE, against_aequitas),
    "fairlearn": (BESIDE, against_fairlearn),
    "growth": (("Groups", "Input", "In process, s", "Growth", "Command, s", "Growth", "Peak MB"), growth),
}

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for columns, rows in (TABLES[name] for name in sys.argv[1:] or TABLES):
            print_table(columns, rows(Path(scratch)))
