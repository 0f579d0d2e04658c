"""One group against the rival's people who are like them: the doubly robust form of Peters and Belson's ratio."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fairpromote.arrays import Bools, Floats, Ints
from fairpromote.audit.controls.design import Design
from fairpromote.audit.controls.logistic import Fit, Rows, fit_logistic
from fairpromote.audit.controls.parts import ControlPart, Weighted, control_parts
from fairpromote.audit.stats.estimates import Estimates
from fairpromote.audit.stats.intervals import ratio_limits, ratio_of
from fairpromote.audit.stats.significance import z_score

LogOdds = tuple[Floats, Floats]
MIN_OVERLAP = 0.5
"""With a smaller share of the group compared, an adjusted ratio decides nothing."""
_MAX_ODDS = 10
"""Somebody has no counterpart where their group outnumbers the rival by this much, beyond its usual lead."""
_ROUNDING = 1e-12
_FEW_ERRORS, _FEWEST_TO_TELL = 0.15, 20
"""Wrong guesses, as a share of the rarer decision; and how often that must occur for so few not to be luck."""


@dataclass(frozen=True)
class Adjusted:
    """An undefined number is None."""

    ratio: float | None
    interval: tuple[float, float] | None
    p_value: float | None
    compared: int
    """The group's people who have counterparts in the rival. The other counts are of these."""
    selected: int
    expected: float | None
    """How many would have been selected, had they fared as their counterparts did."""
    shortfall: float | None
    overlap: float
    """The share of the group that is compared."""
    e_value: float | None
    """How strongly something unmeasured would have to go with both group and selection to explain the ratio away."""
    parts: tuple[ControlPart, ...] = ()


@dataclass(frozen=True)
class Side:
    """The people of one group."""

    design: Design
    strata: int
    members: Ints
    rows: Rows
    person: Ints | None
    sample: Ints
    """The positions among `rows` that models are fitted on."""

    @cached_property
    def fitted_rows(self) -> Rows:
        return self.rows if len(self.sample) == len(self.rows) else self.rows.take(self.sample)

    @cached_property
    def fit(self) -> Fit:
        """Their chance of selection."""
        return fit_logistic(self.fitted_rows, self.fitted_rows.selected, self.design.precision, self.strata)

    def by_stratum(self, weights: Floats | Bools | None = None) -> Floats:
        return np.bincount(self.rows.stratum, weights, self.strata).astype(float)

    def design_effect(self, influence: Floats) -> float:
        """The factor by which repeated people inflate a variance; never below 1."""
        if self.person is None:
            return 1.0
        if not influence.any():  # with no variation to learn from, assume that a person's rows agree
            influence = np.ones(len(influence))
        return max(np.square(np.bincount(self.person, influence)).sum() / np.square(influence).sum(), 1.0)


class AdjustedPair:
    """`own` and `other` are the group's rate and its expected rate, as the audit's intervals and tests take them."""

    def __init__(self, group: Side, rival: Side, log_odds: LogOdds) -> None:
        self._group, self._rival = group, rival
        self._kept, self._weight = _counterparts(group, rival, log_odds)
        self.compared = int(np.count_nonzero(self._kept))
        self.selected = int(np.count_nonzero(group.rows.selected & self._kept))
        self.overlap = self.compared / max(len(group.rows), 1)
        self.own = self.other = _share(np.nan, np.nan)
        if self.compared:
            self.own, self.other = self._estimates()

    def _estimates(self) -> tuple[Estimates, Estimates]:
        group, rival, people = self._group, self._rival, self.compared
        own_chance, chance = rival.fit.chances(group.rows) * self._kept, rival.fit.chances(rival.rows)
        own_variance, variance = own_chance * (1 - own_chance), chance * (1 - chance)
        residual, modelled = rival.rows.selected - chance, own_chance.sum() / people
        weight = _balanced(self._weight, rival, chance, own_chance.sum())
        expected = float(np.clip(modelled + weight @ residual / people, 0, 1))
        if rival.rows.selected.all() or not rival.rows.selected.any():
            expected = float(rival.rows.selected[0])
        elif expected < _ROUNDING:  # what is left of a sum that cancels would make 0/0 a ratio of 0
            expected = 0.0

        # Each of the rival's people moves the expected number by their weight, and again through the fit.
        imbalance = group.rows.totals(own_variance, group.strata)
        imbalance -= rival.rows.totals(weight * variance, rival.strata)
        direction, influence = rival.fit.curvature.solve(imbalance), weight.copy()
        influence[rival.sample] += rival.fitted_rows.times(direction)
        noise = max(np.square(influence) @ variance, np.square(influence * residual).sum())
        noise *= rival.design_effect(influence * residual)
        noise += direction @ rival.fit.prior.times(direction)  # what the prior, not the data, supplied

        # Sizes are those of plain samples that would vary as much: by the model or by the residuals, if more.
        rate, spread = self.selected / people, modelled * (1 - modelled)
        own_residual = group.rows.selected * self._kept - rate / modelled * own_chance
        own_size = people**2 * spread / own_variance.sum()
        if 0 < rate < 1:
            own_size = min(own_size, people**2 * rate * (1 - rate) / np.square(own_residual).sum())
        own_size /= group.design_effect(own_residual)
        return _share(rate, own_size), _share(expected, people**2 * spread / noise)

    @cached_property
    def deciding_controls(self) -> tuple[str, ...]:
        """The controls that all but give the decisions away, as one recorded afterwards does. Usually none."""
        rival, sides = self._rival, (self._group.fitted_rows, self._rival.fitted_rows)
        selected = np.concatenate([rows.selected for rows in sides])
        guessed = np.concatenate([rival.fit.chances(rows) > 0.5 for rows in sides])
        rarer = min(np.count_nonzero(selected), np.count_nonzero(~selected))
        if rarer < _FEWEST_TO_TELL or np.count_nonzero(guessed != selected) > _FEW_ERRORS * rarer:
            return ()
        sway = {
            control.name: (rival.fitted_rows.matrix[:, block] @ rival.fit.coefficients[block]).std()
            for control, block in list(rival.design.blocks())[: rival.design.stated]
        }
        return tuple(name for name in sway if sway[name] > max(max(sway.values()) / 3, 1))

    def summary(self, tail: float) -> Adjusted:
        """`tail` is the chance left on each side of the interval."""
        own, other = self.own, self.other
        expected = other.value.item() * self.compared
        ratio = ratio_of(own.value, other.value).item()
        low, high = (limit.item() for limit in ratio_limits(own, other, tail))
        z = 0.0 if own.value == other.value else z_score(own, other, pooled=True).item()
        return Adjusted(
            ratio=_defined(ratio),
            interval=None if math.isnan(low + high) else (low, high),
            p_value=_defined(math.erfc(abs(z) / math.sqrt(2))),
            compared=self.compared,
            selected=self.selected,
            expected=_defined(expected),
            shortfall=_defined(expected - self.selected),
            overlap=self.overlap,
            e_value=_defined(e_value(ratio)),
            parts=self._parts(expected, tail) if self.compared else (),
        )

    def _parts(self, expected: float, tail: float) -> tuple[ControlPart, ...]:
        """From the rival's people weighted to the group's mix of strata alone, to the group itself."""
        group, rival = self._group, self._rival
        weight = (group.by_stratum(self._kept) / np.maximum(rival.by_stratum(), 1))[rival.rows.stratum]
        own = Weighted(group.members, group.rows, self._kept * 1.0, group.person)
        other = Weighted(rival.members, rival.rows, weight, rival.person)
        return control_parts(rival.design, rival.fit, own, other, expected, tail)


def e_value(ratio: float) -> float:
    strength = max(ratio, 1 / ratio) if ratio else math.inf
    return strength + math.sqrt(strength * (strength - 1))


def _counterparts(group: Side, rival: Side, log_odds: LogOdds) -> tuple[Bools, Floats]:
    """Who in the group has counterparts; and weights under which the rival's people resemble those who do."""
    most = _MAX_ODDS * max(len(group.rows) / max(len(rival.rows), 1), 1)
    own_odds, odds = (np.exp(np.clip(each, -30, 30)) for each in log_odds)
    kept, weight = own_odds <= most, np.where(odds <= most, odds, 0)
    for control in group.design.controls:
        if control.levels:
            shared = np.bincount(control.column[rival.members], minlength=control.width) > 0
            kept &= shared[control.column[group.members]]
    kept &= (group.by_stratum(kept) <= most * rival.by_stratum(weight > 0))[group.rows.stratum]
    # Scaled to match in each stratum exactly, so that no model of the strata has to be right.
    total = rival.by_stratum(weight)
    return kept, weight * (group.by_stratum(kept) / np.where(total > 0, total, 1))[rival.rows.stratum]


def _balanced(weight: Floats, rival: Side, chance: Floats, total: float) -> Floats:
    """Tilted within each stratum until the weighted chances come to `total`.

    In small strata the odds alone leave much of a difference in the controls, and the fit too flat to make it up.
    """
    mean = rival.by_stratum(weight * chance) / np.maximum(rival.by_stratum(weight), 1e-300)
    centred = chance - mean[rival.rows.stratum]
    spread = np.sqrt(np.average(np.square(centred), weights=weight))
    if spread < 1e-6:
        return weight
    lacking = (total - weight @ chance) / weight.sum()
    return weight * (1 + np.clip(lacking / spread, -1, 1) * centred / spread)


def log_odds_of_group(group: Side, rival: Side) -> LogOdds:
    """For each side's people, the log odds that somebody like them is in the group and not the rival."""
    if not len(group.rows) or not len(rival.rows):
        return np.full(len(group.rows), np.inf), np.full(len(rival.rows), -np.inf)
    first, second = group.fitted_rows, rival.fitted_rows
    in_group = np.arange(len(first) + len(second)) < len(first)
    fit = fit_logistic(first.followed_by(second), in_group, group.design.precision, group.strata)
    sampling = math.log(len(group.rows) / len(first) * len(second) / len(rival.rows))
    return group.rows.times(fit.coefficients) + sampling, rival.rows.times(fit.coefficients) + sampling


def _share(value: float, size: float) -> Estimates:
    return Estimates("share", np.array([value]), np.array([size]))


def _defined(value: float) -> float | None:
    return None if math.isnan(value) else value
