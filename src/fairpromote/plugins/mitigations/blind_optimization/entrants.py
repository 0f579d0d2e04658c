"""Among whom a requirement compares groups, and within which strata."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from fairpromote import (
    Attribute,
    CountMetric,
    Fallen,
    Floats,
    Labels,
    Parties,
    Requirement,
    Round,
    Setting,
    Training,
    cross,
    expected_chances,
)

LIKE_WITH_LIKE = 10
"""Bands of the chance that the controls give, within which an adjusted bound is aimed at."""


@dataclass(frozen=True)
class Entrants:
    """The training people first, then any who count but can no longer be selected."""

    parties: Parties
    strata: Labels | None
    """The pools that are each judged, or else those over which a comparison is averaged."""
    weights: Floats


def can_aim_at(requirement: Requirement) -> bool:
    is_on_counts = isinstance(requirement.metric, CountMetric)
    return bool(requirement.attribute and is_on_counts and requirement.inequalities())


def entries_per_person(training: Training) -> float:
    """How far repeated rows overstate the evidence, were each person's rows all alike."""
    return 1.0 if training.person is None else float(np.mean(np.bincount(training.person)[training.person]))


def entrants(setting: Setting, training: Training, stated: Round) -> Iterator[Entrants]:
    """For each requirement that gates and can be aimed at."""
    aimed = [each for each in setting.requirements if each.gates and can_aim_at(each)]
    alike = _bands(training, stated) if any(each.adjusted for each in aimed) else None
    for each in aimed:
        strata = training.pools if each.each_pool else stated.pools if each.metric.adjusts_for_pools else None
        if each.adjusted and alike and not each.each_pool:
            strata = cross([strata, alike]) if strata else alike
        yield Entrants(each.among(training.attributes, training.pools), strata, np.ones(len(training)))
    for each in setting.requirements.bottom_line if training.fallen else ():
        # Those who fell come by pool and period together, so one pool's own bottom line is then unknown.
        if each.gates and can_aim_at(each) and not each.adjusted and not (each.each_pool and training.period):
            assert training.fallen
            yield _with_fallen(each, stated, training.fallen)


def _bands(training: Training, stated: Round) -> Labels | None:
    if training.controls is None:
        return None
    chance = expected_chances(training.controls, stated.selected, stated.pools)[0]
    edges = np.unique(np.quantile(chance, np.arange(1, LIKE_WITH_LIKE) / LIKE_WITH_LIKE))
    return Labels(np.searchsorted(edges, chance), tuple(map(str, range(len(edges) + 1))))


def _with_fallen(requirement: Requirement, stated: Round, fallen: Fallen) -> Entrants:
    name = requirement.attribute or ""
    attribute: Attribute = stated.attributes[name]
    groups, strata = fallen.attributes[name].groups.codes, stated.pools
    if strata and fallen.pools:
        codes = {race: code for code, race in enumerate(strata.names)}
        theirs = fallen.pools.recode((codes.get(race, -1) for race in fallen.pools.names), strata.names)
        groups = groups[theirs.known]
        strata = Labels(np.r_[strata.codes, theirs.codes[theirs.known]], strata.names)
    everybody = replace(
        attribute, groups=Labels(np.r_[attribute.groups.codes, groups], attribute.groups.names)
    )
    weights = np.r_[np.ones(len(stated)), np.full(len(groups), len(stated) / fallen.beside)]
    return Entrants(requirement.among({name: everybody}, strata), strata, weights)
