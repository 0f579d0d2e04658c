"""What the forecast was made from, how near its years came, and what it goes by."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from fairpromote import Chart, Evidence, Floats, People, Section, SectionTable, Series
from fairpromote.plugins.predictors.fellow.answers import YEARS_TO_GO
from fairpromote.plugins.predictors.fellow.election import Election
from fairpromote.plugins.predictors.fellow.options import FACTORS
from fairpromote.plugins.predictors.fellow.panel import EMPLOYER, GENDER, Snapshots

TREE_DEPTH = 3
YEARS_BACK = 20
ATTENTION_SAMPLE = 500
_SCORES = {
    "hazard": "The score is the chance of election within {horizon} years, from a yearly hazard in which those "
    "still waiting count for the years that they were seen.",
    "eventual_fellows": "For comparison only: the model saw nobody who was passed over, so its score orders "
    "people by a predicted wait and is not a chance.",
    "already_fellow": "For comparison only: the model learnt to recognise sitting Fellows, so its score is a "
    "likeness to them and not a chance of election.",
}


def summary(election: Election, evidence: Evidence) -> Section:
    options, (rows, people) = election.options, election.history
    years = election.panel.year[rows]
    assert evidence.cohort.outcome is not None
    text = [
        f"Of {len(evidence.cohort):,} candidates in {election.as_of}, {evidence.cohort.outcome.positive.sum():,} "
        f"were elected by {election.as_of + options.horizon}. The {options.model} model learnt from {len(rows):,} "
        f"years ({years.min()} to {years.max()}) of {len(np.unique(people)):,} careers, and from elections up to "
        f"{election.as_of}.",
        _SCORES[options.task].format(horizon=options.horizon),
    ]
    if options.task == "hazard" and evidence.scores.score is not None:
        text.append(f"The scores add up to {evidence.scores.score.clip(0).sum():,.0f}.")
    tables = [SectionTable("Factors", ("factor", "used", "from"), list(_factors(election)))]
    candidates = _candidates(election, evidence)
    if errors := errors_in_years(election, evidence.models[0], candidates, evidence.targets):
        text.append(
            f"The years to go are the unmitigated model's for somebody who is elected within {_window(election)}, "
            "and are judged on the candidates who were."
        )
        means = [(guess, len(error), float(error.mean())) for guess, error in errors.items()]
        tables.append(SectionTable("Years to go", ("guess", "people", "mean absolute error"), means))
    return Section("The forecast", " ".join(text), tables, by_group=False)


def _candidates(election: Election, evidence: Evidence) -> People:
    rows = election.panel.last_rows(evidence.cohort.table.ids(election.policy.data.id or ""))
    return People(features=evidence.features, records=Snapshots(election.panel, rows))


def _window(election: Election) -> int:
    """The longest wait that is both foreseen and on record. A forecast of longer ones cannot be judged yet."""
    return min(election.options.longest_wait, election.known_through - election.as_of)


def errors_in_years(election: Election, model: Any, candidates: People, targets: Any) -> dict[str, Floats]:
    """For each candidate who was elected within the window: the model's error, and two constant guesses'."""
    window = _window(election)
    judged = np.flatnonzero(targets["elected"] & (targets["wait"] <= window))
    if election.options.task == "already_fellow" or not len(judged):
        return {}
    within = replace(model, options=election.options.model_copy(update={"lookahead": window}))
    predicted = within.predict(candidates.take(judged)).extra[YEARS_TO_GO]
    wait, (rows, people) = targets["wait"].to_numpy()[judged], election.history
    elected = election.elected[people]
    past = (elected - election.panel.year[rows])[elected <= election.as_of]
    constants = {"the best in hindsight": np.median(wait)}
    if (past <= window).any():
        constants = {"the median in training": np.median(past[past <= window]), **constants}
    errors = {f"always {years:g} ({why})": np.abs(wait - years) for why, years in constants.items()}
    return {"the model": np.abs(wait - predicted), **errors}


def _factors(election: Election) -> Iterator[tuple[str, bool, str]]:
    options, used = election.options, election.panel.factors
    for factor in FACTORS:
        columns = used.get(factor, [])
        shares = [name for name in columns if name.startswith("share_in_")]
        parts = [name for name in columns if name not in shares]
        if shares:
            parts.append(f"{len(shares)} fields' shares")
        if factor == "circle" and options.is_deep:
            parts = ["a two-layer GCN", *([] if options.model == "gcn" else parts)]
        absent = "not in the data" if factor in options.wanted_factors else "not asked for"
        yield factor, factor in used, ", ".join(parts) if columns else absent
    for name, column in (("employer", options.employer), ("gender", options.gender)):
        caution = " It is undated, and may give away the future." if name == "employer" else ""
        yield name, bool(column), f"The column {column}.{caution}" if column else "not asked for"


def shallow_tree(evidence: Evidence, fewest: int, seed: int) -> Section | None:
    from sklearn.tree import DecisionTreeRegressor

    numbers = evidence.features.select_dtypes("number")
    score, outcome = evidence.scores.score, evidence.cohort.outcome
    if score is None or outcome is None or numbers.empty or len(numbers) < 2 * fewest or not np.ptp(score):
        return None
    order = np.argsort(evidence.cohort.person)  # type: ignore[arg-type]
    tree = DecisionTreeRegressor(
        max_depth=TREE_DEPTH, min_samples_leaf=max(fewest, len(score) // 200), random_state=seed
    )
    tree.fit(numbers.iloc[order], score[order])
    leaf = tree.apply(numbers)
    rows: list[Any] = []
    for node, conditions in _paths(tree.tree_, numbers.columns, 0, {}):
        who = leaf == node
        shares = (float(values[who].mean()) for values in (score, evidence.selected, outcome.positive))
        rows.append((" and ".join(conditions) or "everybody", int(who.sum()), *shares))
    rows.sort(key=lambda row: -row[2])
    return Section(
        "The model as a shallow tree",
        f"A tree of depth {TREE_DEPTH}, fitted to the candidates' scores, accounts for "
        f"{tree.score(numbers, score):.0%} of their variance. It describes the model, and shows no cause.",
        [SectionTable("", ("who", "people", "mean score", "selected", "elected"), rows)],
        by_group=False,
    )


def _paths(
    tree: Any, names: pd.Index, node: int, so_far: dict[str, float]
) -> Iterator[tuple[int, list[str]]]:
    """Each leaf and its conditions. A tighter bound on a feature takes the place of the earlier one."""
    if tree.children_left[node] < 0:
        yield node, [f"{test} {bound:.6g}" for test, bound in so_far.items()]
        return
    for child, side in ((tree.children_left[node], "<="), (tree.children_right[node], ">")):
        test = f"{names[tree.feature[node]]} {side}"
        yield from _paths(tree, names, child, so_far | {test: tree.threshold[node]})


def attention(election: Election, evidence: Evidence) -> Section | None:
    if election.options.model not in ("transformer", "attention_rnn"):
        return None
    people = _candidates(election, evidence)
    weights = evidence.models[0].attention_by_years_back(people)[:, :YEARS_BACK]
    # Times the career's length, or short careers would seem to dwell on every year.
    relative = pd.DataFrame(weights * (election.panel.age[people.records.row, None] + 1))
    series = []
    for label, who in (("selected", evidence.selected), ("not selected", ~evidence.selected)):
        if len(means := relative[who].mean().dropna()):
            series.append(Series(label, means.index.tolist(), means.tolist()))
    layer = "The first layer's attention" if election.options.model == "transformer" else "Attention"
    return Section(
        "Where the model looks",
        f"{layer} on each year of a career, where 1 is an even spread; and the share of it that moves to other "
        "years when a factor is hidden. It shows where the unmitigated model looks, and not what decides a score.",
        [_attention_by_factor(election, evidence.models[0], people)],
        [Chart("Attention by year", "line", f"years before {election.as_of}", "relative attention", series)],
        by_group=False,
    )


def _attention_by_factor(election: Election, model: Any, people: People) -> SectionTable:
    by_id = np.argsort(people.records.row)
    sample = people.take(np.random.default_rng(election.policy.seed).permutation(by_id)[:ATTENTION_SAMPLE])
    factors = {str(factor): columns for factor, columns in election.panel.factors.items()}
    factors |= {name.strip("()"): [name] for name in (EMPLOYER, GENDER) if name in people.features}
    usual, rows = model.attention_by_years_back(sample), []
    for factor, columns in factors.items():
        without = model.attention_by_years_back(sample, [factor, *columns])
        rows.append((factor, float(np.nansum(np.abs(without - usual), axis=1).mean() / 2)))
    rows.sort(key=lambda row: -row[1])
    return SectionTable("Attention by factor", ("factor", "share of attention moved"), rows)
