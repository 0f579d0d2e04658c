"""Group-specific cutoffs: stated in the policy, or the fewest changes that meet its selection-rate checks."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic import Field

from fairpromote import (
    Adjustment,
    Bools,
    Cell,
    DataError,
    DecisionMitigation,
    Labels,
    Options,
    Requirement,
    Round,
    Rule,
    suggest,
)
from fairpromote.plugins.mitigations.cutoffs.options import sign_of
from fairpromote.plugins.mitigations.cutoffs.requirements import attempts, can_be_moved, mirror_of, scopes_of


class GroupCutoffsOptions(Options):
    cutoffs: dict[Cell, float] | None = Field(
        None, min_length=1, description="Each group's cutoff. A group not listed keeps the unmitigated one."
    )
    attribute: str | None = Field(None, description="Whose groups these are, if several are protected.")


@dataclass
class _Stated(Rule):
    cutoffs: dict[str, float]
    attribute: str | None
    sign: int

    def __post_init__(self) -> None:
        self.details = {"cutoffs": self.cutoffs}

    def apply(self, people: Round) -> Adjustment:
        groups = people.attributes[self.attribute].groups if self.attribute else people.groups
        cutoffs = np.full(len(groups.names) + 1, np.nan)
        for name, cutoff in self.cutoffs.items():
            if (code := groups.find(name)) is None:
                raise DataError(f"group_cutoffs: nobody is in {name!r}. {suggest(name, groups.names)}")
            cutoffs[code] = self.sign * cutoff
        return Adjustment(cutoff=cutoffs[groups.codes])


@dataclass
class _Reallocated(Rule):
    selected: Bools
    tied: Bools | None = None

    def apply(self, people: Round) -> Adjustment:
        return Adjustment(selected=self.selected, tied=self.tied)


def _is_on_selection_rates(requirement: Requirement) -> bool:
    return (
        requirement.metric.name == "selection_rate"
        and bool(requirement.attribute)
        and can_be_moved(requirement)
    )


class GroupCutoffs(DecisionMitigation):
    """A cutoff for each group: as stated, or the fewest changes that meet the selection-rate checks."""

    name = "group_cutoffs"
    Options = GroupCutoffsOptions
    options: GroupCutoffsOptions
    group_aware = True
    reads_outcome = False

    def problems(self) -> Iterator[str]:
        policy, options = self.setting.policy, self.options
        if options.attribute and not policy.find_attribute(options.attribute):
            yield f"{options.attribute!r} is not protected. {suggest(options.attribute, policy.attributes)}"
        if options.attribute and not options.cutoffs:
            yield "`attribute` goes with `cutoffs`."
        if not options.cutoffs and not any(map(_is_on_selection_rates, self.setting.requirements)):
            yield "group_cutoffs needs stated `cutoffs`, or a check, not `adjusted`, that compares selection rates."

    def fit(self, people: Round) -> Rule:
        policy = self.setting.policy
        if self.options.cutoffs:
            named = self.options.attribute
            return _Stated(
                self.options.cutoffs, policy.find_attribute(named) if named else None, sign_of(self.setting)
            )
        return self._reallocated(people)

    def _reallocated(self, people: Round) -> Rule:
        from fairpromote.plugins.mitigations.cutoffs.rates import Cells
        from fairpromote.plugins.mitigations.cutoffs.reallocation import Reallocation

        scopes = [
            each for each in scopes_of(self.setting, people) if _is_on_selection_rates(each.requirement)
        ]
        aims = [attempt for attempt in attempts(scopes) if attempt[0]]
        cells, rule = Cells.among(people, list(self.setting.policy.protected)), _Reallocated(people.selected)
        selected, proven, notes = None, True, []
        for aim, settling in aims:
            selected, proven = Reallocation(people, cells, aim, self.setting.requirements).find(1 / len(aims))
            if selected is not None:
                notes = settling
                break
        if selected is None:
            mirrored = any(mirror_of(each.requirement) for each in scopes)
            bounds = "the selection-rate bounds" + mirrored * ", without opening as wide a gap the other way,"
            found = "exists" if proven else "was found"
            rule.notes = [f"No allocation of these seats that meets {bounds} {found}; nothing was changed."]
            return rule

        score, was = people.score, people.selected
        moved = int((selected & ~was).sum())
        rule.selected, rule.tied, rule.by_construction = selected, _parted(cells.of, score, selected), True
        rule.notes = [
            f"{moved:,} of {int(was.sum()):,} seats changed hands. Selection rates are met by construction.",
            *([] if proven else ["The search is not exhaustive, so fewer changes may be possible."]),
            *notes,
        ]
        rule.details = {"seats_moved": moved}
        if people.pools is None:
            rule.details = {
                **rule.details,
                "cutoffs": _lowest_selected(people.groups, score, selected, sign_of(self.setting)),
            }
        return rule


def _parted(cell: Any, score: Any, selected: Bools) -> Bools:
    """Who has the same pool, groups and score as somebody with the other decision."""
    lowest_in, highest_out = np.full(cell.max() + 1, np.inf), np.full(cell.max() + 1, -np.inf)
    np.minimum.at(lowest_in, cell[selected], score[selected])
    np.maximum.at(highest_out, cell[~selected], score[~selected])
    return (score == lowest_in[cell]) & (score == highest_out[cell])


def _lowest_selected(groups: Labels, score: Any, selected: Bools, sign: int) -> dict[str, float]:
    lowest = np.full(len(groups.names) + 1, np.inf)
    np.minimum.at(lowest, groups.codes[selected], score[selected])
    return dict(zip(groups.names, (sign * lowest).tolist(), strict=False))
