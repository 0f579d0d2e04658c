"""People who were passed over though their record says otherwise. No report holds this, since it names them."""

from typing import Any

import numpy as np
import pandas as pd

from fairpromote.arrays import Bools, Floats, Ints
from fairpromote.cohort.model import Cohort
from fairpromote.host.predictor import Predictor
from fairpromote.host.seats import pool_codes
from fairpromote.names import key
from fairpromote.pipeline.reasons.comparators import MOST_COMPARATORS, comparators
from fairpromote.pipeline.reasons.prospects import Prospects, prospects_of
from fairpromote.pipeline.reasons.sentences import Factor, Phrases, named_values, sentences
from fairpromote.pipeline.results import Results
from fairpromote.policy.model import Policy
from fairpromote.tables.labels import Labels
from fairpromote.tables.text import as_text

FOR_REVIEW = "For review: not a finding about this person"
LIKELY = 0.5
"""Anybody with this chance is listed. Where few are selected, so is a record as good as one of theirs."""
WEAKEST_SELECTED = 0.05
"""The share of those selected whose records are set aside as flukes."""
NOTABLE = 0.1
"""A reason must have this share of the weight of the person's strongest."""


def cases(results: Results) -> pd.DataFrame:
    """A row for each person, the strongest record first."""
    policy = results.policy
    assert results.scorer is not None
    prospects = prospects_of(results.scorer, results.gated.audit.observed.selected)
    people = prospects.people
    person = people.table.rows if people.person is None else people.person
    expected, waited, is_latest = _expectations(prospects, person, _times(people, policy))
    rows = np.flatnonzero(is_latest & _passed_over(prospects, expected))
    own = expected[rows, prospects.standing[rows]]
    order = np.lexsort((person[rows], -np.round(prospects.merit[rows], 9), -np.round(own, 9)))
    rows, own = rows[order], own[order]

    names = people.table.ids(policy.data.id) if policy.data.id else as_text(people.table.rows + 1)
    columns: dict[str, Any] = {policy.data.id or "row": names.array.take(rows)}
    for title, labels in _descriptions(prospects, policy).items():
        columns[title] = as_text([*labels.names, None]).array.take(labels.codes[rows])
    columns["expected"] = np.round(own, 4)
    columns["reasons"] = _reasons(prospects, rows, own, waited[rows], results.scorer.predictor, policy).array
    columns["comparators"] = _comparators(prospects, rows, expected, waited, person, names).array
    return pd.DataFrame(columns).assign(note=FOR_REVIEW)


def _times(people: Cohort, policy: Policy) -> Floats | Ints:
    split = policy.validation
    if people.period is None and split.time and split.test_from is not None:
        return people.table.comparable_with(split.time, split.test_from)[0]
    return np.zeros(len(people)) if people.period is None else people.period.codes


def _expectations(prospects: Prospects, person: Ints, time: Floats | Ints) -> tuple[Floats, Ints, Bools]:
    """Each row's chances so far, the decisions that they add up, and whether it speaks for its person today."""
    chances, current, entries = prospects.chances, prospects.current, len(person)
    repeats = np.bincount(person).max() > 1
    if current is None:
        current = time == time.max() if repeats else np.ones(entries, dtype=bool)
    if not repeats:
        return chances, np.ones(entries, dtype=int), current

    order = np.lexsort((chances[:, 0], prospects.standing, time, current, person))
    is_first = np.diff(person[order], prepend=-1) != 0
    is_latest = np.empty(entries, dtype=bool)
    is_latest[order] = np.roll(is_first, -1)
    if not prospects.per_decision:
        return chances, np.ones(entries, dtype=int), is_latest & current
    # A wait starts anew after each selection, and where the predictor says that the present spell began.
    starts = is_first | np.roll(prospects.standing[order] > 0, 1)
    if prospects.current is not None:
        starts |= current[order] & ~np.roll(current[order], 1)
    spell = np.empty(entries, dtype=int)
    spell[order] = np.cumsum(starts)
    missed = pd.Series(np.log1p(-chances[order, 0].clip(max=1 - 1e-12)), index=order).groupby(spell[order])
    so_far = -np.expm1(missed.cumsum().sort_index().to_numpy())
    return so_far[:, None], missed.cumcount().sort_index().to_numpy() + 1, is_latest & current


def _passed_over(prospects: Prospects, expected: Floats) -> Bools:
    listed, (pool, sizes) = (
        np.zeros(len(expected), dtype=bool),
        pool_codes(prospects.people.pools, len(expected)),
    )
    for level, chance in enumerate(expected.T):
        if (above := prospects.standing > level).any():
            # Strictly above the pool's mean, or a record that says nothing would list everybody.
            usual = (np.bincount(pool, chance, len(sizes)) / np.maximum(sizes, 1))[pool]
            as_good = (chance >= np.quantile(chance[above], WEAKEST_SELECTED)) & (chance > usual + 1e-9)
            listed |= (prospects.standing == level) & (as_good | (chance >= LIKELY))
    return listed


def _descriptions(prospects: Prospects, policy: Policy) -> dict[str, Labels]:
    people, outcome = prospects.people, prospects.people.outcome
    found: dict[str, Labels | None] = {name: people.attributes[name].groups for name in policy.protected}
    found |= {"pool": people.pools, "period": people.period}
    if outcome and outcome.levels and outcome.level is not None and not prospects.per_decision:
        found["rank"] = Labels(outcome.level, outcome.levels)
    if people.stages:
        found["stage"] = Labels(people.stages.passed, (*people.stages.names, "decision"))
    return {title: labels for title, labels in found.items() if labels}


def _reasons(
    prospects: Prospects, rows: Ints, expected: Floats, waited: Ints, predictor: Predictor, policy: Policy
) -> pd.Series:
    typical, protected = prospects.typical, set(map(key, policy.protected_columns))
    pool = pool_codes(prospects.people.pools, len(prospects.people))[0][rows]
    scorer = None if prospects.per_decision else predictor
    weighed = []
    for name, part in prospects.parts.items():
        if name not in typical or key(name) in protected:
            continue
        if named := named_values(name, prospects.features[name], prospects.people.table, scorer):
            words, values = named
            own, usual = values.take(rows), values.take(typical[name][pool])
            phrases = [own.between(f"{words} is "), usual.between(" against a typical ")]
            weighed.append((np.where(own.codes == usual.codes, 0, part[rows]), phrases))
    strongest = np.max([np.zeros(len(rows)), *(part for part, _ in weighed)], axis=0)
    factors = [Factor(np.where(part >= NOTABLE * strongest, part, 0), phrases) for part, phrases in weighed]

    # The wait and the person's class set the chance as much as any control, so they lead.
    first = np.full(len(rows), np.inf)
    times = Phrases.of_numbers(waited.astype(float)).between("not selected ", " times running")
    leading = [Factor(np.where(waited > 1, first, 0), [times])]
    if prospects.strata:
        leading.append(Factor(first, [Phrases.of_labels(prospects.strata).take(rows)]))
    has_reason = (strongest > 0) | (waited > 1) | bool(prospects.strata)
    plain = ["no named part of the record stands out", "most people with such a record were selected"]
    opening = Phrases.of(np.where(has_reason, 2, expected >= LIKELY), [*plain, ""])
    return sentences(opening, [*leading, *factors], Phrases.same("", len(rows)))


def _comparators(
    prospects: Prospects, rows: Ints, expected: Floats, waited: Ints, person: Ints, names: pd.Series
) -> pd.Series:
    standing, peers = prospects.standing, prospects.peers
    codes = np.zeros(len(standing), dtype=int) if peers is None else peers.codes
    merit = expected[:, 0] if prospects.per_decision else prospects.merit
    parts = np.column_stack([waited, *prospects.parts.values()])
    found = np.full((len(rows), MOST_COMPARATORS), -1)
    for level in np.unique(standing[rows]):
        own, granted = standing[rows] == level, np.flatnonzero(standing > level)
        found[own] = comparators(rows[own], granted, codes, merit, parts, person)
    first, *more = (pd.Series(names.array.take(place, allow_fill=True)) for place in found.T)
    return sum((("; " + name).fillna("") for name in more), first)
