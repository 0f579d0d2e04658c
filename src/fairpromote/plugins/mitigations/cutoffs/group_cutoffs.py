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
    Requirements,
    Round,
    Rule,
    Setting,
    suggest,
)


class GroupCutoffsOptions(Options):
    cutoffs: dict[Cell, float] | None = Field(
        None, min_length=1, description="Each group's cutoff. A group not listed keeps the unmitigated one."
    )
    attribute: str | None = Field(None, description="Whose groups these are, if several are protected.")


@dataclass
class _Stated(Rule):
    cutoffs: dict[str, float]
    attribute: str | None

    def __post_init__(self) -> None:
        self.details = {"cutoffs": self.cutoffs}

    def apply(self, people: Round) -> Adjustment:
        groups = people.attributes[self.attribute].groups if self.attribute else people.groups
        cutoffs = np.full(len(groups.names) + 1, np.nan)
        for name, cutoff in self.cutoffs.items():
            if (code := groups.find(name)) is None:
                raise DataError(f"group_cutoffs: nobody is in {name!r}. {suggest(name, groups.names)}")
            cutoffs[code] = cutoff
        return Adjustment(cutoff=cutoffs[groups.codes])


@dataclass
class _Reallocated(Rule):
    selected: Bools
    tied: Bools | None = None

    def apply(self, people: Round) -> Adjustment:
        return Adjustment(selected=self.selected, tied=self.tied)


def _on_selection_rates(setting: Setting) -> Requirements:
    return setting.requirements.only(
        lambda each: each.metric.name == "selection_rate" and bool(each.attribute and each.inequalities())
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
        if not options.cutoffs and not _on_selection_rates(self.setting):
            yield "group_cutoffs needs stated `cutoffs`, or a check that compares selection rates."

    def fit(self, people: Round) -> Rule:
        policy = self.setting.policy
        if self.options.cutoffs:
            named = self.options.attribute
            return _Stated(self.options.cutoffs, policy.find_attribute(named) if named else None)
        from fairpromote.plugins.mitigations.cutoffs.reallocation import reallocate

        found = reallocate(people, _on_selection_rates(self.setting))
        rule = _Reallocated(people.selected)
        if found.selected is None:
            why = "exists" if found.proven else "was found"
            rule.notes = [
                f"No allocation of these seats that meets the selection-rate bounds {why}; nothing was changed."
            ]
            return rule

        score, was = people.score, people.selected
        rule.selected, rule.tied = found.selected, _parted(found.cell, score, found.selected)
        moved = int((found.selected & ~was).sum())
        notes = [
            f"{moved:,} of {int(was.sum()):,} seats changed hands. Selection rates are met by construction."
        ]
        if not found.proven:
            notes.append("The search stopped early, so fewer changes may be possible.")
        rule.notes, rule.by_construction = notes, True
        rule.details = {"seats_moved": moved}
        if people.pools is None:
            rule.details = {**rule.details, "cutoffs": _lowest_selected(people.groups, score, rule.selected)}
        return rule


def _parted(cell: Any, score: Any, selected: Bools) -> Bools:
    """Who has the same pool, groups and score as somebody with the other decision."""
    lowest_in, highest_out = np.full(cell.max() + 1, np.inf), np.full(cell.max() + 1, -np.inf)
    np.minimum.at(lowest_in, cell[selected], score[selected])
    np.maximum.at(highest_out, cell[~selected], score[~selected])
    return (score == lowest_in[cell]) & (score == highest_out[cell])


def _lowest_selected(groups: Labels, score: Any, selected: Bools) -> dict[str, float]:
    lowest = np.full(len(groups.names) + 1, np.inf)
    np.minimum.at(lowest, groups.codes[selected], score[selected])
    return dict(zip(groups.names, lowest.tolist(), strict=False))
