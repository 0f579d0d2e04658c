"""Fitting cutoffs: with a margin if it can be had, without if not, and with an account of which it was."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.special import ndtri

from fairpromote import Adjustment, DataError, Ints, Requirement, Round, Rule, Setting, by_group, listing
from fairpromote.plugins.mitigations.cutoffs.bounds import count_requirements
from fairpromote.plugins.mitigations.cutoffs.conflict import explain_conflict
from fairpromote.plugins.mitigations.cutoffs.options import CutoffOptions
from fairpromote.plugins.mitigations.cutoffs.program import Found
from fairpromote.plugins.mitigations.cutoffs.search import NO_MARGIN, Margin, Search

NOTABLE_GAP = 0.0005


@dataclass
class Cutoffs(Rule):
    method: str
    cutoffs: dict[str, float]
    common: bool
    relative: bool
    notes: list[str] = field(default_factory=list)
    details: dict[str, Any] = field(default_factory=dict)

    def apply(self, people: Round) -> Adjustment:
        if self.common:
            cutoff = np.full(len(people), next(iter(self.cutoffs.values())))
        else:
            cutoff = by_group(people.groups, self.cutoffs, self.method)
        return Adjustment(cutoff=cutoff + people.cutoff if self.relative else cutoff)


def fit_cutoffs(
    people: Round, setting: Setting, options: CutoffOptions, method: str, common: bool
) -> Cutoffs:
    """With no outcome in `people`, the cutoffs are for these very people, and need no margin."""
    search = Search(people, setting, options.objective if people.outcome else "accuracy", common)
    if people.outcome and search.positive.all() == search.positive.any():
        raise DataError(f"{method} needs both outcomes among the people that it is fitted on.")
    if not search.grid.levers:
        raise DataError(f"{method} has nobody of known group to fit a cutoff on.")
    bounds = count_requirements(setting)
    rule = Cutoffs(method, {}, common, search.is_relative)
    confidence = options.confidence if people.outcome else None
    choice = _Tuner(search, bounds, confidence, options.max_margin_cost, rule).tune()

    rule.cutoffs = search.cutoffs(choice)
    rule.by_construction = people.outcome is None and rule.feasible
    rule.details = {"offsets" if rule.relative else "cutoffs": rule.cutoffs, **rule.details}
    if people.outcome:
        rule.details[options.objective] = search.value(choice)
    else:
        moved, counts = (
            next(iter(rule.cutoffs.values())),
            (search.selected(choice).sum(), people.selected.sum()),
        )
        where = f"moves by {moved:+.6g}" if rule.relative else f"is {moved:.6g}"
        rule.notes.append("The cutoff {}, which selects {:,} people in place of {:,}.".format(where, *counts))
    if extreme := search.extreme(choice):
        rule.details["selects_almost"] = extreme
        rule.notes.append(f"These cutoffs select almost {extreme}, which makes any bound easy to meet.")
    elif not common:
        for who, end in (("nobody", 0), ("everybody", -1)):
            if names := [
                own.name for own in search.grid.levers if rule.cutoffs[own.name] == own.cutoffs[end]
            ]:
                rule.notes.append(f"In fitting, the cutoffs selected {who} in {listing(names)}.")
    return rule


@dataclass
class _Tuner:
    search: Search
    bounds: list[Requirement]
    confidence: float | None
    max_cost: float
    rule: Cutoffs
    _plain: dict[int, Found] = field(default_factory=dict)

    def tune(self) -> Ints:
        search, rule = self.search, self.rule
        binding = [bound for bound in self.bounds if bound.gates]
        # A warning gives way to the margin of a check that can fail.
        sets = [self.bounds, binding] if len(binding) < len(self.bounds) else [binding]
        for margin, kept, note in self._margins(binding):
            for bounds in sets:
                found = self._without_margin(bounds) if margin == NO_MARGIN else search.best(bounds, margin)
                if found.choice is None or (margin != NO_MARGIN and self._too_dear(found.choice, bounds)):
                    continue
                gap = min(float(found.gap) / search.grid.people, 1.0)
                rule.details |= {"margin": kept, "standard_errors": margin.z, "optimality_gap": gap}
                rule.notes += note
                if len(bounds) < len(self.bounds):
                    warnings = "; ".join(str(bound) for bound in self.bounds if not bound.gates)
                    rule.notes.append(
                        f"Checks that only warn could not be met as well, and were left: {warnings}."
                    )
                if gap > NOTABLE_GAP:
                    rule.notes.append(
                        "The search stopped early: `optimality_gap` says how much better cutoffs might do."
                    )
                return found.choice
        return self._conflict(binding)

    def _margins(self, binding: Sequence[Requirement]) -> Iterator[tuple[Margin, str, list[str]]]:
        """From the widest down, each with its name and with what must be said on settling for it."""
        lost, intervals = [], any(bound.decide_on == "interval" for bound in binding)
        if self.confidence and self.confidence > 0.5:
            risk, wanted = 1 - self.confidence, f"A margin for {self.confidence * 100:g}% confidence"
            count = sum(self.search.limiter.comparisons(b) for b in binding if self.search.takes_margin(b))
            yield Margin(float(-ndtri(risk / max(count, 1))), intervals), "all comparisons", []
            if count > 1:
                note = f"{wanted} could be had for each comparison, but not for all of them at once."
                yield Margin(float(-ndtri(risk)), intervals), "each comparison", [note]
            lost = [
                f"{wanted} could not be had at a cost within `max_margin_cost`. These are the best cutoffs "
                "without one, and may well miss the bounds on new people."
            ]
        if intervals:
            yield Margin(0, True), "none", lost
        yield NO_MARGIN, "none", lost

    def _without_margin(self, bounds: Sequence[Requirement]) -> Found:
        if len(bounds) not in self._plain:
            self._plain[len(bounds)] = self.search.best(bounds)
        return self._plain[len(bounds)]

    def _too_dear(self, choice: Ints, bounds: Sequence[Requirement]) -> bool:
        search = self.search
        value, extreme = search.value(choice), search.extreme(choice)
        if not extreme and search.value(search.unbounded) - value <= self.max_cost / 2:
            return False
        plain = self._without_margin(bounds).choice
        return plain is not None and (
            search.value(plain) - value > self.max_cost or extreme not in (None, search.extreme(plain))
        )

    def _conflict(self, binding: list[Requirement]) -> Ints:
        rule, search = self.rule, self.search
        proven = not self._without_margin(binding).gap and all(lever.complete for lever in search.grid.levers)
        conflict = explain_conflict(search, binding, proven)
        smallest, nearest = ([str(bound) for bound in part] for part in (conflict.smallest, conflict.nearest))
        rule.feasible = False
        rule.details |= {"margin": "none", "conflict": smallest, "nearest": nearest, "proven": proven}
        none = "No common cutoff" if rule.common else "No set of cutoffs"
        what = "these bounds together" if len(smallest) > 1 else "this bound"
        seats = " and fills the seats" if search.is_quota else ""
        rule.notes.append(
            f"{none} {'meets' if proven else 'was found that meets'} {what}{seats}: {'; '.join(smallest)}."
        )
        if nearest:
            rule.notes.append(f"The nearest bounds that can be met, and were used: {'; '.join(nearest)}.")
        return conflict.choice
