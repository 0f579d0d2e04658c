"""The fits behind adjusted ratios, each made once however many comparisons use it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import TYPE_CHECKING

import numpy as np

from fairpromote.arrays import Bools, Floats, Ints
from fairpromote.audit.controls.design import Design
from fairpromote.audit.controls.logistic import Rows
from fairpromote.audit.controls.pair import AdjustedPair, LogOdds, Side, log_odds_of_group
from fairpromote.tables.labels import Labels

if TYPE_CHECKING:
    import pandas as pd

MAX_FITTED = 25_000
"""Of a larger group, models are fitted on this many. The estimate corrects their errors on everybody."""
_MIXED_GROUPS = 2


@dataclass(frozen=True)
class _Attribute:
    groups: Labels
    side: Callable[[int], Side]
    pairs: dict[tuple[int, int], AdjustedPair] = field(default_factory=dict)
    reversed_odds: dict[tuple[int, int], LogOdds] = field(default_factory=dict)
    """One fit serves a pair both ways round."""

    def pair(self, group: int, rival: int) -> AdjustedPair:
        if (group, rival) not in self.pairs:
            sides = self.side(group), self.side(rival)
            if (log_odds := self.reversed_odds.pop((group, rival), None)) is None:
                log_odds = log_odds_of_group(*sides)
                self.reversed_odds[rival, group] = -log_odds[1], -log_odds[0]
            self.pairs[group, rival] = AdjustedPair(*sides, log_odds)
        return self.pairs[group, rival]


class Adjuster:
    """Compares groups among people with the same `controls`, within `strata`.

    `controls` holds numbers or text, with NaN for a gap. `person` is equal for the rows of one person.
    """

    def __init__(
        self,
        selected: Bools,
        controls: pd.DataFrame,
        strata: Labels | None = None,
        person: Ints | None = None,
    ) -> None:
        self._selected, self._controls, self._person = selected, controls, person
        self._stratum = strata.codes if strata else np.zeros(len(selected), dtype=np.intp)
        self._strata = len(strata.names) if strata else 1
        # Keyed by the identity of the labels, which each entry keeps alive.
        self._attributes: dict[int, _Attribute] = {}

    @cached_property
    def design(self) -> Design:
        return Design.of(self._controls)

    def compare(self, groups: Labels, group: int, rival: int) -> AdjustedPair:
        """How the people of one group fared, beside those of the rival's who are like them."""
        if id(groups) not in self._attributes:
            design = self.design.with_numbers(self._mix_of_strata(groups))
            sides = cache(lambda code: self.side(design, np.flatnonzero(groups.codes == code), MAX_FITTED))
            self._attributes[id(groups)] = _Attribute(groups, sides)
        return self._attributes[id(groups)].pair(group, rival)

    def _mix_of_strata(self, groups: Labels) -> Iterator[Floats]:
        """The largest groups' shares of each person's stratum.

        A small stratum's own rate is hardly known, and often goes with who is in it. Ignoring that biases the ratio.
        """
        if self._strata > 1:
            sizes = np.maximum(np.bincount(self._stratum), 1)
            for code in np.argsort(-groups.sizes, kind="stable")[:-1][:_MIXED_GROUPS]:
                yield (np.bincount(self._stratum, groups.codes == code) / sizes)[self._stratum]

    def side(self, design: Design, members: Ints, most_fitted: int) -> Side:
        rows = Rows(design.matrix(members), self._stratum[members], self._selected[members])
        person = None if self._person is None else self._person[members]
        return Side(design, self._strata, members, rows, person, self._sample(rows, most_fitted))

    def _sample(self, rows: Rows, most: int) -> Ints:
        """Evenly spaced along a line that the people's own values set, so that the file's order has no say."""
        if len(rows) <= most:
            return np.arange(len(rows))
        direction = np.random.default_rng(0).random(rows.matrix.shape[1] + self._strata)
        line = np.argsort(rows.times(direction) + rows.selected * np.pi)
        return np.sort(line[((np.arange(most) + 0.5) * len(rows) / most).astype(np.intp)])


def expected_chances(
    controls: pd.DataFrame, selected: Bools, strata: Labels | None = None
) -> tuple[Floats, pd.DataFrame]:
    """Each person's chance of selection, by one fit that sees no group; and each control's part, in log odds."""
    adjuster = Adjuster(selected, controls, strata)
    everybody = adjuster.side(adjuster.design, np.arange(len(selected)), 4 * MAX_FITTED)
    parts = controls.iloc[:, :0].reset_index(drop=True)
    for control, block in adjuster.design.blocks():
        effects = control.effects(everybody.fit.coefficients[block])
        parts[control.name] = effects - effects.mean()
    return everybody.fit.chances(everybody.rows), parts
