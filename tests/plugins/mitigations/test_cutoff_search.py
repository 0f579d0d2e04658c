"""The search against brute force: every set of cutoffs, judged by the audit itself."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

from fairpromote.audit.auditor import Audit
from fairpromote.audit.metrics import Rate
from fairpromote.audit.observed import Observed
from fairpromote.host.seats import Lottery
from fairpromote.pipeline.mitigate import settle
from fairpromote.pipeline.planning.plan import load_plan
from fairpromote.pipeline.run import load_cohort
from fairpromote.pipeline.select import Contest
from fairpromote.plugins.mitigations.cutoffs import solver
from tests.helpers import score_policy

FALSE_DISCOVERIES = Rate("fdr", lambda c: (c.fp, c.selected), lower_is_better=True)
LINEAR = [
    {"metric": "selection_rate", "ratio": {"min": 0.8}},
    {"metric": "tpr", "ratio": {"min": 0.7, "max": 1.4}},
    {"metric": "fpr", "difference": {"max": 0.25}},
    {"metric": "fnr", "ratio": {"max": 2}},
    {"metric": "accuracy", "ratio": {"min": 0.75}},
    {"metric": "selection_rate", "ratio": {"min": 0.6}, "overall": {"max": 0.5}},
]
CURVED = [
    {"metric": "ppv", "ratio": {"min": 0.75}},
    {"metric": "npv", "difference": {"max": 0.3}},
    {"metric": "f1", "ratio": {"min": 0.7}},
    {"metric": "fdr", "ratio": {"max": 2}},
]
OBJECTIVES = {
    "accuracy": lambda chosen, y: (chosen == y).mean(),
    "balanced_accuracy": lambda chosen, y: (chosen[y].mean() + (~chosen[~y]).mean()) / 2,
    "precision": lambda chosen, y: y[chosen].mean() if chosen.any() else 0,
}


def people(random, cells, size, tied=False):
    """Every cell has both outcomes."""
    rows = []
    for at, cell in enumerate(cells):
        score = random.random(size + at % 2) ** (1 + at / 2)
        y = random.random(len(score)) < score
        y[random.permutation(len(score))[:2]] = True, False
        rows += [
            {**cell, "score": round(s, 1) if tied else s, "promoted": int(p)}
            for s, p in zip(score, y, strict=True)
        ]
    return pd.DataFrame(rows)


def compare(table, method="threshold_optimization", objective="accuracy", **stated):
    mitigation = {"name": method, "confidence": None, "objective": objective}
    plan = load_plan(
        score_policy(mitigation=mitigation, group_aware_basis="test", **stated), [FALSE_DISCOVERIES]
    )
    cohort, score, selection = load_cohort(plan, table), table["score"].to_numpy(), plan.policy.selection
    contest, y = Contest.of(cohort, selection, Lottery({}, 0)), cohort.outcome.positive
    here, seats = contest.round(score), contest.seats

    def passes(chosen):
        observed = Observed(chosen, score, cohort.outcome)
        return (
            Audit(plan.requirements, observed, cohort.attributes, cohort.pools).on_estimates.verdict == "pass"
        )

    codes = here.groups.codes if method == "threshold_optimization" else np.zeros(len(score), dtype=int)
    cuts = [[np.inf, *np.unique(score[(codes == code)])] for code in range(codes.max() + 1)]
    every = [np.where(codes < 0, here.selected, score >= np.array(cut)[codes]) for cut in product(*cuts)]
    if seats is not None:
        every = [chosen for chosen in every if chosen.sum() == seats.sum()]
    elif objective == "precision":
        every = [chosen for chosen in every if chosen.sum() >= here.selected.sum()]
    value = OBJECTIVES[objective]
    best = next(filter(passes, sorted(every, key=lambda chosen: -value(chosen, y))), None)

    rule = plan.systems[0].mitigation.fit(here)
    assert rule.feasible == (best is not None)
    if rule.feasible:
        chosen = settle(contest, here, rule.apply(here)).selected
        assert passes(chosen)
        assert value(chosen, y) == pytest.approx(value(best, y))
    return rule.feasible


def some(random, checks, most=3):
    return [checks[at] for at in random.permutation(len(checks))[: random.integers(1, most + 1)]]


@pytest.fixture(params=["every choice", "levels", "programs"])
def route(request, monkeypatch):
    """Small cases would all be enumerated, so each of the other routes is forced in turn."""
    if request.param != "every choice":
        monkeypatch.setattr(solver, "TRY_ALL_UP_TO", 0)
    if request.param == "programs":
        monkeypatch.setattr(solver, "_SMOOTH_FROM", 0)


@pytest.mark.parametrize("seed", range(12))
def test_the_optimum_equals_brute_force(route, seed):
    random = np.random.default_rng(seed)
    groups, quota = "abc"[: 2 + seed % 2], seed % 3 == 0
    table = people(random, [{"group": g} for g in groups], 9 if len(groups) == 2 else 4, tied=seed % 3 == 1)
    compare(
        table,
        objective=list(OBJECTIVES)[seed // 2 % 3],
        checks=some(random, LINEAR + CURVED),
        protected={"group": {"reference": "a"} if seed % 4 == 2 else {}},
        selection={"seats": int(random.integers(4, 9))} if quota else {"cutoff": 0.4},
    )


@pytest.mark.parametrize("seed", range(4))
def test_several_attributes_with_unknown_people_and_seats(route, seed):
    random = np.random.default_rng(seed)
    cells = [{"group": g, "sex": s} for g in "ab" for s in "xy"] + [{"group": None, "sex": "x"}]
    compare(
        people(random, cells, 2),
        checks=some(random, LINEAR, 2),
        protected={"group": {}, "sex": {"reference": "x"}},
        selection={"seats": 5} if seed % 2 else {"cutoff": 0.3},
    )


@pytest.mark.parametrize("seed", range(6))
def test_pools_are_bounded_by_the_mantel_haenszel_ratio(seed, monkeypatch):
    random = np.random.default_rng(seed)
    cells = [{"group": g, "team": t} for g, t in ("an", "an", "as", "bs", "bn", "bs")]
    if seed % 2:
        monkeypatch.setattr(solver, "TRY_ALL_UP_TO", 0)
    checks = some(random, LINEAR if seed % 2 else LINEAR + CURVED[:2], 2)
    compare(people(random, cells, 3), checks=checks, pools=["team"], per_pool=seed > 3)


@pytest.mark.parametrize("seed", range(6))
def test_the_single_cutoff_equals_brute_force(seed):
    random = np.random.default_rng(seed)
    table = people(random, [{"group": g} for g in "abc"], 10, tied=seed % 2)
    compare(table, "single_cutoff", list(OBJECTIVES)[seed % 3], checks=some(random, LINEAR + CURVED, 2))
