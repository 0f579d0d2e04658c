"""The `promotions` predictor: who rose by the next period, among people of the same rank and time in rank."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Self

import numpy as np

from fairpromote import (
    Cohort,
    DataError,
    Evidence,
    Labels,
    People,
    Predictor,
    Preparation,
    Scores,
    Section,
    Training,
    key,
)
from fairpromote.plugins.predictors.rank.options import PromotionsOptions

if TYPE_CHECKING:
    from fairpromote.plugins.predictors.rank.careers import Careers

_ROSE = " rose"  # the space keeps it apart from any header
_FIRST_YEAR = 1800
"""Smaller times are the numbers of rounds."""
_FEW_FALLS = 10
"""So few demotions can outnumber the rises by chance."""


class Promotions(Predictor):
    """Audits who rose, from a table with a row for each person and period."""

    name = "promotions"
    Options = PromotionsOptions
    options: PromotionsOptions
    learns = False
    merges_rows = True

    @property
    def gives_decisions(self) -> bool:
        return True

    def problems(self) -> Iterator[str]:
        policy = self.setting.policy
        if not policy.data.id:
            yield "`promotions` follows each person from period to period, so give `data.id`."
        if not policy.period:
            yield "`promotions` needs `period`: the column with each row's year, quarter or date."
        if policy.data.count:
            yield "`promotions` needs a row for each person and period, so remove `data.count`."
        if key(self.options.rank) in map(key, policy.protected_columns):
            yield f"{self.options.rank!r} is the rank, so it cannot be protected as well."

    def prepare(self, cohort: Cohort) -> Preparation:
        import pandas as pd

        from fairpromote.plugins.predictors.rank.careers import BLANK, ELSEWHERE, Fate, follow
        from fairpromote.plugins.predictors.rank.payroll import payroll_by_period
        from fairpromote.plugins.predictors.rank.time_in_rank import TimeInRank

        options, payroll = self.options, payroll_by_period(cohort, self.options, self.setting.policy)
        careers = follow(cohort, payroll)
        fate, level = careers.fate, careers.level
        on_step = np.isin(level, options.steps) & (fate != Fate.OUTRANKED)
        self._check_there_is_a_question(cohort, careers.at_risk & on_step, fate == Fate.ROSE)
        self._check_which_way_is_up(cohort, int((fate == Fate.ROSE).sum()), int((fate == Fate.FELL).sum()))
        ineligible = {
            "another row stands for the period": fate == Fate.OUTRANKED,
            "off the ladder": (fate == Fate.NO_RANK) & (level == ELSEWHERE),
            "in another rank" if options.step else "in the top rank": (fate < Fate.NO_RANK) & ~on_step,
            "in the last period": on_step & (fate == Fate.LAST_PERIOD),
            "left by the next period": on_step & (fate == Fate.LEFT),
        }
        left_out = {
            "blank rank": (fate == Fate.NO_RANK) & (level == BLANK),
            "blank rank from then on": on_step & (fate == Fate.NEXT_BLANK),
        }
        gaps = np.diff(np.unique(payroll.time))
        unit = "years" if payroll.span[0] >= _FIRST_YEAR else "periods"
        return Preparation(
            left_out=left_out,
            ineligible=ineligible,
            features=pd.DataFrame({_ROSE: fate == Fate.ROSE}),
            strata=_strata(careers, options.ranks, float(np.quantile(gaps, 0.5, method="lower"))),
            peers=Labels(level.clip(0), tuple(options.ranks)),
            current=careers.current,
            context=TimeInRank(cohort, careers, options.ranks, options.steps, unit),
        )

    def _check_there_is_a_question(self, cohort: Cohort, at_risk: np.ndarray, rose: np.ndarray) -> None:
        policy, sheet = self.setting.policy, cohort.table.sheet.name
        if not at_risk.any():
            raise DataError(
                f"{sheet}: nobody who could rise is seen with a rank in a later period. Check that {policy.data.id!r} "
                f"stays the same for a person, that {policy.period!r} has two periods or more, and `predictor.step`."
            )
        if not (at_risk & rose).any():
            raise DataError(
                f"{sheet}, column {self.options.rank!r}: nobody rose, so there is nothing to compare. Check that "
                "`predictor.order` runs from the lowest rank up, and that each row has the rank of its own period."
            )

    def _check_which_way_is_up(self, cohort: Cohort, rises: int, falls: int) -> None:
        if falls > max(2 * rises, _FEW_FALLS):
            raise DataError(
                f"{cohort.table.sheet.name}, column {self.options.rank!r}: people go down {falls:,} times and up "
                f"{rises:,}, so the ladder looks upside down. `predictor.order` runs from the lowest rank up."
            )

    def fit(self, training: Training) -> Self:
        return self

    def predict(self, people: People) -> Scores:
        return Scores(selected=people.features[_ROSE].to_numpy())

    def sections(self, evidence: Evidence) -> Iterable[Section]:
        return evidence.context.sections(self.setting.policy.suppress_below)


def _strata(careers: Careers, ranks: list[str], period: float) -> Labels:
    """Rank, whole periods in it, and whether those count from its start."""
    waits = np.round(careers.waited / period).astype(np.int64)
    shape = (len(ranks), waits.max() + 1, 2)
    cells = np.ravel_multi_index((careers.level.clip(0), waits, careers.start_known), shape)
    found, codes = np.unique(cells, return_inverse=True)
    names = (
        f"{ranks[level]}, {wait} period{'' if wait == 1 else 's'}{'' if known else ' or more'} in rank"
        for level, wait, known in zip(*np.unravel_index(found, shape), strict=True)
    )
    return Labels(codes, tuple(names))
