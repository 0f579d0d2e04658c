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
from fairpromote.plugins.mitigations.cutoffs import search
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
# Each in right decisions, from the choice, the outcomes and the unmitigated choice.
OBJECTIVES = {
    "accuracy": lambda chosen, y, was: (chosen == y).sum(),
    "balanced_accuracy": lambda chosen, y, was: (
        (chosen[y].mean() + (~chosen[~y]).mean()) * np.sqrt(y.sum() * (~y).sum())
    ),
    "precision": lambda chosen, y, was: 2 * max(was.sum(), 1) * (y[chosen].mean() if chosen.any() else 0),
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
        audit = Audit(plan.requirements, observed, cohort.attributes, cohort.pools)
        if audit.on_estimates.miss or not 0 < chosen.sum() < len(chosen):
            return False
        judged = (finding.judged_value for finding in (*audit.findings, *audit.gating_pool_findings))
        return all(value is not None and np.isfinite(value) for value in judged)

    def value(chosen):
        return OBJECTIVES[objective](chosen, y, here.selected)

    codes = here.groups.codes if method == "threshold_optimization" else np.zeros(len(score), dtype=int)
    cuts = [[np.inf, *np.unique(score[(codes == code)])] for code in range(codes.max() + 1)]
    every = [np.where(codes < 0, here.selected, score >= np.array(cut)[codes]) for cut in product(*cuts)]
    if seats is not None:
        every = [chosen for chosen in every if chosen.sum() == seats.sum()]
    elif objective == "precision":
        every = [chosen for chosen in every if chosen.sum() >= here.selected.sum()]
    passing = list(filter(passes, every))
    fewest, most = (
        0.2 * min(y.sum(), here.selected.sum()),
        len(y) - 0.2 * min((~y).sum(), (~here.selected).sum()),
    )
    passing = [chosen for chosen in passing if fewest <= chosen.sum() <= most] or passing

    rule = plan.systems[0].mitigation.fit(here)
    assert rule.feasible == bool(passing)
    if rule.feasible:
        # The fewest changes stand, unless other cutoffs beat them by two standard errors.
        least = min(((chosen != here.selected).sum(), -round(value(chosen), 9)) for chosen in passing)
        anchors = [c for c in passing if ((c != here.selected).sum(), -round(value(c), 9)) == least]
        found = settle(contest, here, rule.apply(here)).selected
        assert passes(found)
        merits = [
            [value(c) - 2 * np.sqrt((c != anchor).sum()) for c in (found, *passing)] for anchor in anchors
        ]
        assert any(each[0] == pytest.approx(max(each)) for each in merits)
    return rule.feasible


def some(random, checks, most=3):
    """With both sides of each ratio stated, so that the audit also judges a gap the other way."""
    picked = [checks[at] for at in random.permutation(len(checks))[: random.integers(1, most + 1)]]
    return [
        check | {"ratio": both_sides(**check["ratio"])} if "ratio" in check else check for check in picked
    ]


def both_sides(min=None, max=None):
    return {"min": min or 1 / max, "max": max or 1 / min}


@pytest.fixture(params=["every choice", "climbing"])
def route(request, monkeypatch):
    """Small cases would all be enumerated, so the way that large ones go is forced too."""
    if request.param == "climbing":
        monkeypatch.setattr(search, "_TRY_ALL_UP_TO", 0)
        monkeypatch.setattr(search, "_LATTICE", 30)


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
def test_pools_are_bounded_by_the_mantel_haenszel_ratio(route, seed):
    random = np.random.default_rng(seed)
    cells = [{"group": g, "team": t} for g, t in ("an", "an", "as", "bs", "bn", "bs")]
    checks = some(random, LINEAR + CURVED, 2)
    compare(people(random, cells, 3), checks=checks, pools=["team"], per_pool=seed > 3)


@pytest.mark.parametrize("seed", range(6))
def test_the_single_cutoff_equals_brute_force(seed):
    random = np.random.default_rng(seed)
    table = people(random, [{"group": g} for g in "abc"], 10, tied=seed % 2)
    compare(table, "single_cutoff", list(OBJECTIVES)[seed % 3], checks=some(random, LINEAR + CURVED, 2))
