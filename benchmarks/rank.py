"""The rank and promotions predictors: accuracy, false alarms and speed.

python benchmarks/rank.py [accuracy] [subsets] [clocks] [scale] [payroll]
"""

import json
import sys
import tempfile
import time
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from harness import FAIRPROMOTE, print_table, run_command, validation_data

import fairpromote
from fairpromote.plugins.predictors.rank.ladder import Ranked
from fairpromote.plugins.predictors.rank.options import REGRESSIONS
from fairpromote.plugins.predictors.rank.ordinal import Ordinal
from fairpromote.plugins.predictors.rank.search import try_all

CITATIONS = ["citations", "citations2017", "h_index", "h_index2017"]
MODELS = {
    "ordinal (default)": {},
    **{name: {"model": name} for name in REGRESSIONS},
    **{
        f"{name}, floored": {"model": name, "rounding": "floor"} for name in REGRESSIONS if name != "logistic"
    },
    **{name: {"model": name} for name in ("softmax", "mlp", "search")},
    **{f"nltv, {preset}": {"model": "nltv", "preset": preset} for preset in ("mixed", "cosine")},
}


def tasks():
    """Each data set's table, policy, features, pool column and number of seeds."""
    folder = validation_data()

    def policy(group, order, **more):
        return {
            "outcome": {"column": "rank", "order": order, "positive": order[-1]},
            "protected": {group: {}},
            "selection": {"cutoff": 0.5},
            "checks": [{"metric": "rank_accuracy", "ratio": {"min": 0.8}}],
            **more,
        }

    salaries = pd.read_csv(folder / "salaries.csv")
    # The economists' table has no protected attribute, and a policy needs one.
    economists = pd.read_csv(folder / "econ_faculty.csv").dropna().assign(group="all")
    years = pd.read_csv(folder / "uw_faculty_years.csv").dropna()
    years = years.assign(since_degree=years.year - years.yrdeg, service=years.year - years.startyr)
    return {
        "salaries": (salaries, policy("sex", ["AsstProf", "AssocProf", "Prof"]),
                     ["yrs.since.phd", "yrs.service"], "discipline", 10),
        "economists": (economists, policy("group", ["Assistant Professor", "Associate Professor", "Professor"]),
                       CITATIONS, "university", 10),
        "person-years": (years, policy("sex", ["Assist", "Assoc", "Full"], data={"id": "id"}),
                         ["since_degree", "service"], "field", 2),
    }  # fmt: skip


def held_out(table, policy, features, seeds, options):
    """AR and ADD, as means over the seeds."""
    scores = []
    for seed in range(seeds):
        predictor = {"name": "rank", "features": features, **options}
        report = fairpromote.evaluate(policy | {"predictor": predictor, "seed": seed}, table)
        overall = report.to_dict()["systems"][0]["overall"]
        scores.append((overall["rank_accuracy"], overall["rank_deviation"]))
    return [f"{mean:.3f}" for mean in np.mean(scores, axis=0)]


def accuracy():
    found = tasks()

    def row(options, pooled=False):
        for table, policy, features, pool, seeds in found.values():
            yield from held_out(
                table, policy | ({"pools": [pool]} if pooled else {}), features, seeds, options
            )

    def rows():
        shares = (table["rank"].value_counts(normalize=True).max() for table, *_ in found.values())
        yield "commonest rank", *(cell for share in shares for cell in (f"{share:.3f}", ""))
        for label, options in MODELS.items():
            yield label, *row(options)
        yield "ordinal, with pools", *row({}, pooled=True)
        yield "softmax, a pool at a time", *row({"model": "softmax"}, pooled=True)

    print_table(["model", *(f"{name} {metric}" for name in found for metric in ("AR", "ADD"))], rows())


def subsets():
    """The paper's table, from one search: every method on every subset of the economists' features."""
    economists, policy, *_ = tasks()["economists"]
    level = economists["rank"].map(policy["outcome"]["order"].index).to_numpy()
    ranked = Ranked(features=economists[CITATIONS], level=level, levels=3, weights=np.ones(len(level)))
    start = time.process_time()
    trials = pd.DataFrame(
        try_all(ranked, REGRESSIONS, fairpromote.stratified_folds(level, None, 5, 0), "round", 0)
    )
    seconds = time.process_time() - start
    rows = (
        (", ".join(features), *(f"{accuracy:.3f}" for accuracy in own.accuracy))
        for features, own in trials.groupby("features", sort=False)
    )
    print_table(("features", *REGRESSIONS), rows)
    print(f"\nThe search took {seconds:.1f} CPU seconds.")


def faculty(people, seed, delay):
    """Women were hired in the last 18 years and men in the last 38. Women's first promotion is `delay` later."""
    random = np.random.default_rng(seed)
    woman = random.random(people) < 0.35
    years = random.uniform(0, np.where(woman, 18, 38))
    first = random.gamma(9, 0.7, people) + delay * woman
    second = first + random.gamma(4, 1.8, people)
    return pd.DataFrame({"sex": np.where(woman, "f", "m"), "years": years, "first": first, "second": second})


def by_year(staff, years):
    """The same people's last years, as a payroll."""
    ago = np.tile(np.arange(years), len(staff))
    rows = staff.loc[staff.index.repeat(years)].reset_index(names="id")
    return rows.assign(year=2025 - ago, years=rows.years - ago).query("years >= 0")


def with_rank(staff):
    return staff.assign(rank=(staff.years > staff["first"]) * 1 + (staff.years > staff.second))


UNDER_RANKED = {
    "outcome": {"column": "rank", "order": [0, 1, 2], "positive": 2},
    "protected": {"sex": {"reference": "m"}},
    "predictor": {"name": "rank", "features": ["years"]},
    "checks": [{"metric": "under_ranked_rate", "ratio": {"max": 1.25}}],
}
PROMOTIONS = {
    "data": {"id": "id"},
    "period": "year",
    "protected": {"sex": {"reference": "m"}},
    "predictor": {"name": "promotions", "rank": "rank", "order": [0, 1, 2]},
    "checks": [{"metric": "selection_rate", "ratio": {"min": 0.8}}],
}


def clocks():
    """How often each verdict comes, with equal clocks and with women's first promotion two years later."""

    def row(name, policy, shape, people, delay):
        rounds = 100 if delay else 400_000 // people
        tables = (with_rank(shape(faculty(people, seed, delay))) for seed in range(rounds))
        verdicts = Counter(fairpromote.evaluate(policy, table).verdict for table in tables)
        return (
            name,
            people,
            delay,
            rounds,
            *(f"{verdicts[v] / rounds:.1%}" for v in ("pass", "inconclusive", "fail")),
        )

    def dated(staff):
        rows = with_rank(by_year(staff, 10))
        served = rows.years - np.choose(rows["rank"], [0, rows["first"], rows.second])
        return rows.assign(since=rows.year - np.floor(served))

    with_since = PROMOTIONS | {"predictor": PROMOTIONS["predictor"] | {"rank_since": "since"}}
    systems = [
        ("rank", UNDER_RANKED, pd.DataFrame),
        ("promotions", PROMOTIONS, partial(by_year, years=10)),
        ("promotions, with rank_since", with_since, dated),
    ]
    rows = (row(*system, people, delay) for system in systems for people in (400, 2000) for delay in (0, 2))
    print_table(("predictor", "people", "delay", "rounds", "pass", "inconclusive", "fail"), rows)


def payroll():
    """The whole command, on a CSV file of ten years."""

    def row(people):
        table = with_rank(by_year(faculty(people, 0, 0), 10))[["id", "sex", "year", "rank"]]
        with tempfile.TemporaryDirectory() as folder:
            table.to_csv(Path(folder, "staff.csv"), index=False)
            policy = Path(folder, "policy.yaml")
            policy.write_text(json.dumps(PROMOTIONS | {"data": {"path": "staff.csv", "id": "id"}}))
            run = run_command([FAIRPROMOTE, "evaluate", policy], 2)
        return f"{len(table):,}", run.seconds, run.megabytes

    print_table(("rows", "seconds", "peak MB"), map(row, (12_000, 120_000)))


def scale():
    def row(people):
        random = np.random.default_rng(0)
        x, pool = random.lognormal(size=(people, 4)), random.integers(people // 20, size=people)
        merit = np.log(x).sum(axis=1) + random.normal(size=people // 20)[pool] + random.logistic(size=people)
        ranked = Ranked(
            features=pd.DataFrame(x), level=np.digitize(merit, [-2, 0, 3]), levels=4, weights=np.ones(people),
            pools=fairpromote.Labels(pool, tuple(map(str, range(people // 20)))),
        )  # fmt: skip
        start = time.process_time()
        Ordinal(ranked)
        return f"{people:,}", f"{people // 20:,}", time.process_time() - start

    print_table(("people", "pools", "CPU seconds to fit the default"), map(row, (1_000, 10_000, 100_000)))


if __name__ == "__main__":
    parts = {"accuracy": accuracy, "subsets": subsets, "clocks": clocks, "scale": scale, "payroll": payroll}
    for name in sys.argv[1:] or parts:
        parts[name]()
