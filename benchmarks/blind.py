"""blind_optimization: beside fairlearn and OxonFair, on new people, and against the plain audit's time.

python benchmarks/blind.py [peers] [scorecard] [coverage] [speed]
"""

import os

os.environ |= dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")

import json
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
from blind_populations import ADULT, COMPANY, FOUR_FIFTHS, MAY_ADD, SCORECARD, company, populations
from harness import FAIRPROMOTE, peer_python, print_table, run_command, validation_data

import fairpromote

DRAWS, DRAWN = 100, 2000
BLIND = "blind_optimization"


def worst_ratio(system):
    return min(finding["ratio"] for finding in system["findings"] if finding.get("ratio") is not None)


def peers():
    file = validation_data() / "adult.csv"

    def ours(label, mitigation):
        start = time.process_time()
        mitigated, plain = fairpromote.evaluate(ADULT | {"mitigation": mitigation}, file).to_dict()["systems"]
        lost = plain["overall"]["accuracy"] - mitigated["overall"]["accuracy"]
        return label, f"{worst_ratio(mitigated):.3f}", 100 * lost, time.process_time() - start

    def call(tool, python=sys.executable):
        command = [python, Path(__file__).with_name("blind_tools.py"), tool, file]
        return json.loads(
            subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()[-1]
        )

    def rows():
        ours("so that no row pays for imports", BLIND)
        plain = call("unmitigated")
        yield "none", f"{plain['ratio']:.3f}", 0, plain["seconds"]
        yield ours(BLIND, BLIND)
        for label, found in {
            "OxonFair, inferred groups": call("oxonfair", peer_python("oxonfair")),
            "fairlearn ExponentiatedGradient": call("exponentiated_gradient"),
            "the mean of its members' probabilities": call("averaged_members"),
        }.items():
            yield (
                label,
                f"{found['ratio']:.3f}",
                100 * (plain["accuracy"] - found["accuracy"]),
                found["seconds"],
            )
        yield ours("fairlearn GridSearch, as `grid_search`", "grid_search")

    print_table(("repair", "held-out ratio", "points of accuracy given up", "CPU seconds"), rows())


def scorecard():
    alternatives = [{"name": BLIND, "may_add": MAY_ADD}, BLIND]
    report = fairpromote.evaluate(
        SCORECARD | {"alternatives": alternatives}, validation_data() / "hr_promotion.csv"
    )
    labels = ("as stated", "repaired, with `may_add`", "repaired, weights only")
    rows = [
        (label, system["verdict"], f"{worst_ratio(system):.3f}", f"{system['overall']['tpr']:.3f}")
        for label, system in zip(labels, report.to_dict()["systems"], strict=True)
    ]
    print_table(("scheme", "verdict", "held-out ratio", "TPR"), rows)


def coverage():
    """Each draw's formula is pasted into the policy, as its user would, and audited on the whole population."""

    def audit(policy, everybody):
        (system,) = fairpromote.evaluate(policy | {"decide_on": "estimate"}, everybody).to_dict()["systems"]
        return system["verdict"] == "pass", worst_ratio(system), system["overall"]["tpr"]

    def row(name, everybody, policy, options):
        random, found, assured = np.random.default_rng(1), [], []
        # The formula is fitted on the whole draw, whatever the folds.
        drawn = policy | {"mitigation": {"name": BLIND, **options}, "validation": {"folds": 2}}
        for _ in range(DRAWS):
            some = everybody.iloc[random.choice(len(everybody), DRAWN, replace=False)]
            proposal = fairpromote.evaluate(drawn, some).to_dict()["systems"][0]["proposal"]
            found.append(audit(policy | proposal["policy"], everybody))
            assured.append(
                proposal["meets_policy"] and not any("less margin" in note for note in proposal["notes"])
            )
        _, ratio, tpr = audit(policy, everybody)
        held, ratios, tprs = np.transpose(found)
        warned = f"{np.sum((held == 0) & ~np.array(assured))} of {np.sum(held == 0)}"
        return (
            name,
            f"{ratio:.3f}",
            f"{held.sum():.0f}",
            f"{ratios.mean():.3f}",
            f"{1 - tprs.mean() / tpr:.1%}",
            warned,
        )

    columns = (
        "population",
        "ratio as stated",
        f"holds, of {DRAWS}",
        "mean ratio",
        "mean cost",
        "misses warned of",
    )
    print_table(columns, (row(name, *parts) for name, parts in populations().items()))


def speed():
    three = {"protected": {"sex": {}, "race": {}, "age": {}}, "intersect_pairs": True, "pools": ["unit"]}
    rates = {"checks": [FOUR_FIFTHS, *({"metric": m, "ratio": {"min": 0.8}} for m in ("tpr", "ppv"))]}
    model = {"predictor": {"name": "tabular", "features": [*COMPANY["predictor"]["score"], "unit"]}}
    rounds = {
        "points, two attributes": {},
        "points, three attributes and pairs, 20 pools": three,
        "the same, three metrics, in each pool": three | rates | {"per_pool": True},
        "logistic, as the last": three | rates | {"per_pool": True} | model,
    }

    def rows(folder):
        for people in (500, 5000, 50_000):
            company(people, 1, (0.55, 0.15, 0.15, 0.1, 0.05), 20).to_csv(folder / "round.csv", index=False)
            for name, changes in list(rounds.items())[: 2 if people > 5000 else None]:
                seconds = []
                for mitigation in (None, BLIND):
                    policy = COMPANY | changes | {"data": {"path": "round.csv"}, "mitigation": mitigation}
                    (folder / "policy.yaml").write_text(json.dumps(policy))
                    seconds.append(run_command([FAIRPROMOTE, "evaluate", folder / "policy.yaml"], 2).seconds)
                yield people, name, *seconds, seconds[1] / seconds[0]

    with tempfile.TemporaryDirectory() as folder:
        print_table(("people", "round", "plain, s", "repaired, s", "times"), rows(Path(folder)))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for part in sys.argv[1:] or ("peers", "scorecard", "coverage", "speed"):
        {"peers": peers, "scorecard": scorecard, "coverage": coverage, "speed": speed}[part]()
