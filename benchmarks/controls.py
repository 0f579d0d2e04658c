"""Adjusted ratios: how often their intervals hold the truth, how often the gate errs, and their speed."""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from harness import FAIRPROMOTE, print_table, run_command
from scipy.special import expit

import fairpromote
from fairpromote.audit.controls import Adjuster

CONTROLS = ["service", "rating", "job"]
SHAPES = ["steep", "hump", "step", "interaction", "teams of six", "uneven pools", "repeated people"]
STATSMODELS = """
import sys
import pandas as pd
import statsmodels.formula.api as smf
table = pd.read_csv(sys.argv[1])
women, men = table[table.sex == "f"], table[table.sex == "m"]
fit = smf.logit("promoted ~ " + sys.argv[2], men).fit(disp=0)
print(women.promoted.sum() / fit.predict(women).sum())
"""
FORMULAS = {
    "linear terms": "service + rating + training + C(job) + C(site)",
    "splines": "cr(service, df=5, constraints='center') + C(rating) + cr(training, df=5, constraints='center')"
    " + C(job) + C(site)",
}


def draw(random, people, shape, ratio):
    """Women have less service and other jobs. Like for like, their chance is `ratio` times the men's."""
    repeats = 3 if shape == "repeated people" else 1
    pools = {"teams of six": people // 6, "uneven pools": 8}.get(shape, 1)
    pool = random.integers(pools, size=people)
    pool_effect = random.normal(size=pools) * (pools > 1)
    woman = random.random(people) < expit(-0.7 - 0.6 * pool_effect[pool])
    service = random.gamma(np.where(woman, 2.2, 3), 3)
    rating = np.clip(np.rint(random.normal(3.2 - 0.2 * woman, 0.9)), 1, 5)
    job = np.minimum(random.poisson(1.2 + 0.4 * woman), 4)
    curve = {
        "hump": 1.2 - ((service - 11) / 5) ** 2,
        "step": 2.5 * (service > 8) - 1.7,
        "interaction": np.log(service / 8) * (rating - 1.5) * 0.8,
    }.get(shape, 4 * expit(service - 8) - 2.3)
    log_odds = curve + 0.5 * (rating - 3) - 0.25 * job - 0.3 + pool_effect[pool]
    log_odds += random.normal(size=people) * (repeats > 1)
    table = pd.DataFrame(
        {
            "id": np.arange(people),
            "sex": np.where(woman, "f", "m"),
            "pool": pool,
            "service": service,
            "rating": np.where(random.random(people) < 0.05, np.nan, rating),
            "job": np.array(list("abcde"))[job],
            "chance": expit(log_odds) * np.where(woman, ratio, 1),
        }
    ).loc[np.arange(people).repeat(repeats)]
    table["year"] = np.tile(np.arange(repeats), people)
    return table.assign(promoted=random.random(len(table)) < table.chance).reset_index(drop=True)


def covers(table, ratio):
    def labels(column):
        codes, names = pd.factorize(table[column], sort=True)
        return fairpromote.Labels(codes, tuple(map(str, names)))

    person = table.id.to_numpy() if table.id.duplicated().any() else None
    adjuster = Adjuster(table.promoted.to_numpy(), table[CONTROLS], labels("pool"), person)
    low, high = adjuster.compare(labels("sex"), 0, 1).summary(0.025).interval
    return low <= ratio <= high


def coverage():
    def row(at, shape):
        for people, draws in ((300, 500), (1500, 300), (10_000, 100)):
            random = np.random.default_rng([at, people])
            held = [covers(draw(random, people, shape, r), r) for r in (1, 0.7) for _ in range(draws)]
            yield f"{np.mean(held):.1%}"

    print_table(
        ("Setting", "300 people", "1,500", "10,000"),
        ((shape, *row(at, shape)) for at, shape in enumerate(SHAPES)),
    )


def policy_for(controls, **more):
    return {
        "protected": {"sex": {}},
        "predictor": {"name": "column", "decision": "promoted"},
        "controls": controls,
        "checks": [{"metric": "selection_rate", "ratio": {"min": 0.8}, "adjusted": True}],
        **more,
    }


def gate():
    def failing(shape, people, ratio):
        random, policy = (
            np.random.default_rng([people, 1]),
            policy_for(CONTROLS, pools=["pool"], data={"id": "id"}),
        )
        tables = (draw(random, people, shape, ratio) for _ in range(1000 if people == 300 else 200))
        return f"{np.mean([fairpromote.evaluate(policy, table).verdict == 'fail' for table in tables]):.1%}"

    print_table(
        ("Setting", "No real gap, 300 people", "1,500", "A real ratio of 0.6, 1,500"),
        (
            (shape, *(failing(shape, *case) for case in ((300, 1), (1500, 1), (1500, 0.6))))
            for shape in SHAPES
        ),
    )


def speed():
    def command(folder, people):
        random = np.random.default_rng(people)
        table = draw(random, people, "steep", 0.85).assign(
            training=random.normal(60, 12, people).round(1),
            site=pd.Categorical.from_codes(
                random.integers(12, size=people), [f"site {n}" for n in range(12)]
            ),
        )
        controls = [*CONTROLS, "training", "site"]
        table = table.assign(
            service=table.service.round(2), rating=table.rating.fillna(3), promoted=table.promoted * 1
        )
        table[["sex", *controls, "promoted"]].to_csv(folder / "table.csv", index=False)
        (folder / "policy.yaml").write_text(json.dumps(policy_for(controls, data={"path": "table.csv"})))
        return run_command(
            [FAIRPROMOTE, "evaluate", folder / "policy.yaml"], repeats=3 if people < 10**7 else 1
        )

    def rows(folder):
        ours = command(folder, 10**6)
        yield "fairpromote, 1,000,000 rows", ours.seconds, ours.megabytes, ""
        for name, formula in FORMULAS.items():
            theirs = run_command([sys.executable, "-c", STATSMODELS, folder / "table.csv", formula], 2, (0,))
            yield (
                f"statsmodels, {name}",
                theirs.seconds,
                theirs.megabytes,
                f"{theirs.seconds / ours.seconds:.1f}x",
            )
        large = command(folder, 10**7)
        yield (
            "fairpromote, 10,000,000 rows",
            large.seconds,
            large.megabytes,
            f"{large.seconds / ours.seconds:.1f}x",
        )

    with tempfile.TemporaryDirectory() as scratch:
        print_table(("Command", "Seconds", "Peak MB", "Against the first"), rows(Path(scratch)))


if __name__ == "__main__":
    for part in (coverage, gate, speed):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
