"""Fitting cutoffs: to the bounds, then with as much of a margin as is affordable, and an account of both."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy.special import ndtri

from fairpromote import Adjustment, DataError, Requirement, Round, Rule, Setting, by_group, listing
from fairpromote.plugins.mitigations.cutoffs.conflict import conflicting, loosened
from fairpromote.plugins.mitigations.cutoffs.limits import Limits
from fairpromote.plugins.mitigations.cutoffs.options import CutoffOptions, sign_of
from fairpromote.plugins.mitigations.cutoffs.requirements import attempts, mirror_of, scopes_of
from fairpromote.plugins.mitigations.cutoffs.search import Goal, Judged, Search
from fairpromote.plugins.mitigations.cutoffs.tallies import Tallies

WORK, WORK_PER_PERSON = 450e6, 15e3
"""For one fit of five, in steps of about a comparison."""
_MANY_MORE = 1.25
"""A margin that multiplies the number selected by more than this is pointed out."""


@dataclass
class Cutoffs(Rule):
    method: str
    cutoffs: dict[str, float]
    common: bool
    relative: bool
    notes: list[str] = field(default_factory=list)
    details: dict[str, Any] = field(default_factory=dict)
    usual: dict[str, dict[str, float]] = field(default_factory=dict)
    """For each attribute, the mean cutoff of each of its groups."""

    def apply(self, people: Round) -> Adjustment:
        if self.common:
            cutoff = np.full(len(people), next(iter(self.cutoffs.values())))
        else:
            # A combination that nobody had in fitting gets the mean of its groups' cutoffs.
            usual = [
                by_group(people.attributes[name].groups, each, self.method)
                for name, each in self.usual.items()
            ]
            cutoff = by_group(
                people.groups, dict.fromkeys(people.groups.names, np.nan) | self.cutoffs, self.method
            )
            cutoff = np.where(np.isnan(cutoff), np.mean(usual, axis=0), cutoff) if len(usual) > 1 else cutoff
        return Adjustment(cutoff=cutoff + people.cutoff if self.relative else cutoff)


def fit_cutoffs(
    people: Round, setting: Setting, options: CutoffOptions, method: str, common: bool
) -> Cutoffs:
    """With no outcome in `people`, the cutoffs are for these very people, and need no margin."""
    if people.outcome and people.outcome.positive.all() == people.outcome.positive.any():
        raise DataError(f"{method} needs both outcomes among the people that it is fitted on.")
    if not (common or people.groups.known.any()):
        raise DataError(f"{method} has nobody of known group to fit a cutoff on.")
    tallies = Tallies(people, setting, common)
    work = (WORK + WORK_PER_PERSON * len(people)) * 5 / max(setting.policy.validation.folds or 1, 5)
    search = Search(tallies, options.objective if people.outcome else "accuracy", work)
    rule = Cutoffs(method, {}, common, tallies.is_relative)
    found = _tuned(
        search, setting, options if people.outcome else options.model_copy(update={"confidence": None}), rule
    )

    rule.cutoffs = dict(
        zip(tallies.names, tallies.cutoffs(found.choice[:, None])[:, 0].tolist(), strict=True)
    )
    rule.usual = {} if common else {name: _by_group(tallies, name, rule) for name in setting.policy.protected}
    rule.by_construction = people.outcome is None and rule.feasible
    stated = {name: sign_of(setting) * cutoff for name, cutoff in rule.cutoffs.items()}
    rule.details = {"offsets" if rule.relative else "cutoffs": stated, **rule.details}
    if people.outcome:
        rule.details[options.objective] = float(found.value)
    else:
        (cutoff,) = stated.values()
        where = f"moves by {cutoff:+.6g}" if rule.relative else f"is {cutoff:.6g}"
        rule.notes.append(
            f"The cutoff {where}, which selects {found.selected:,.0f} people in place of {search.usual:,}."
        )
    if extreme := search.extreme(found):
        rule.details["selects_almost"] = extreme
        rule.notes.append(f"These cutoffs select almost {extreme}, which makes any bound easy to meet.")
    elif not common:
        selected, able = (
            tallies.by_lever(tally.selected)[:, 0]
            for tally in (tallies(found.choice[:, None]), tallies.everybody)
        )
        for who, count in (("nobody", 0), ("everybody", able)):
            if names := [tallies.names[lever] for lever in np.flatnonzero(selected == count)]:
                rule.notes.append(f"In fitting, the cutoffs selected {who} in {listing(names)}.")
    return rule


def _by_group(tallies: Tallies, attribute: str, rule: Cutoffs) -> dict[str, float]:
    groups, cutoffs = tallies.people.attributes[attribute].groups, list(rule.cutoffs.values())
    sizes = tallies.levers_of(groups) * tallies.by_lever(tallies.everybody.selected)[:, 0]
    return {
        name: float(np.average(cutoffs, weights=own))
        for name, own in zip(groups.names, sizes, strict=True)
        if own.any()
    }


def _tuned(search: Search, setting: Setting, options: CutoffOptions, rule: Cutoffs) -> Judged:
    def takes_margin(requirement: Requirement) -> bool:
        # A floor under the objective needs none, since the search pushes away from it anyway.
        maximised = "ppv" if options.objective == "precision" else options.objective
        is_floor = requirement.attribute is None and requirement.metric.name == maximised
        return bool(options.confidence) and requirement.gates and not is_floor

    scopes = scopes_of(setting, search.tallies.people)
    every_limit = Limits(scopes, search.tallies, setting, takes_margin)
    *hopes, (least, settling) = attempts(scopes)
    for aim, notes in hopes:
        found, _ = search.best(Goal(every_limit.only(aim)), 0.3)
        if not found.fault:
            rule.notes += notes
            return _improved(search, every_limit.only(aim), found, options, rule)

    rule.notes += settling
    limits = every_limit.only(least)
    found, proven = search.best(Goal(limits), 0.5)
    if found.fault and not search.tallies.is_quota:
        free, proven = search.best(Goal(limits, moderate=False), 0.3, found)
        found = found if free.fault else free
    if not found.fault:
        return _improved(search, limits, found, options, rule)

    smallest, nearest = (
        [str(each) for each in part(search, limits, found)] for part in (conflicting, loosened)
    )
    rule.feasible = False
    rule.details |= {"margin": "none", "conflict": smallest, "nearest": nearest, "proven": proven}
    none = "No common cutoff" if rule.common else "No set of cutoffs"
    what = "these bounds together" if len(smallest) > 1 else "this bound"
    provisos = " and fills the seats" if search.tallies.is_quota else ""
    provisos += ", without as wide a gap the other way" * any(
        mirror_of(each.requirement) for each in limits.scopes
    )
    rule.notes.append(
        f"{none} {'meets' if proven else 'was found that meets'} {what}{provisos}: {'; '.join(smallest)}."
    )
    if nearest:
        rule.notes.append(f"The nearest cutoffs were used, which meet: {'; '.join(nearest)}.")
    return found


def _improved(
    search: Search, limits: Limits, fewest: Judged, options: CutoffOptions, rule: Cutoffs
) -> Judged:
    """From the fewest changes that meet the bounds: the best objective, and then the margin."""
    goal = Goal(limits, moderate=not search.extreme(fewest), anchor=search.tallies(fewest.choice[:, None]))
    plain, proven = search.best(goal, 0.3 if limits.takes_margin else 1, fewest)
    rule.details |= {"margin": "none", "standard_errors": 0.0, "optimality_gap": 0.0 if proven else None}
    if not limits.takes_margin:
        return plain
    # With no confidence stated, the margin is only the room that a check on its interval needs.
    risk, budget = 1 - (options.confidence or 0.5), options.max_margin_cost
    goal = replace(goal, risk=risk, budget=budget, least_value=plain.value - budget)
    found, proven = search.best(goal, 1, plain)
    rule.details["optimality_gap"] = 0.0 if proven else None
    if not options.confidence or np.isinf(found.narrowest):
        return found
    wanted, errors = f"A margin for {options.confidence * 100:g}% confidence", max(float(found.narrowest), 0)
    if not found.excess:
        kept = "all comparisons"
    elif errors >= -ndtri(risk):
        kept = "each comparison"
        rule.notes.append(f"{wanted} could be had for each comparison, but not for all of them at once.")
    else:
        kept = "none" if np.array_equal(found.choice, plain.choice) and not errors else "partial"
        rule.notes.append(
            f"{wanted} could not be had at a cost within `max_margin_cost`. These cutoffs keep as much of it as "
            "they can, and may miss the bounds on new people."
        )
    if found.selected > _MANY_MORE * plain.selected:
        rule.notes.append(
            "The margin is bought by selecting many more people than the bounds alone need. Lower "
            "`max_margin_cost` to stay nearer the stated rule, or fix the number with `seats` or `share`."
        )
    rule.details |= {
        "margin": kept,
        "standard_errors": errors,
        "margin_cost": float(plain.value - found.value),
    }
    return found
