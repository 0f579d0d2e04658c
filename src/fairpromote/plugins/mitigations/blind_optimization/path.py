"""Weights for some columns, from the most valid towards those that meet the limits, as a penalty grows."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from scipy.optimize import Bounds, minimize

from fairpromote import Floats
from fairpromote.plugins.mitigations.blind_optimization.limits import Limits
from fairpromote.plugins.mitigations.blind_optimization.seats import Seats

PENALTIES = (0.05, 0.25, 1.2, 5, 20, 80)
"""In turn, the weight of the first shortfall against all that the columns can tell of the target."""
STEPS = 25
FOCUSES = (8, 1)
"""The weight of successes found at the cutoff against the fit to everybody, on each of the paths tried.

The fit to everybody is steady in a small round, and the cutoff tells more in a large one.
"""
BLUR = 1.0
"""The width of the blur in deviations of the score, before it narrows with the fifth root of the people."""


@dataclass(frozen=True)
class Aim:
    """What a valid score foretells: a chance, by its log odds; or else a number, of deviation 1."""

    target: Floats
    is_chance: bool

    @classmethod
    def of_number(cls, values: Floats) -> "Aim":
        return cls((values - values.mean()) / (values.std() or 1), False)

    def loss(self, score: Floats) -> tuple[float, Floats]:
        """Its sum over everybody, and its gradient."""
        if not self.is_chance:
            error = score - self.target
            return float(error @ error / 2), error
        size, lean = np.abs(score), np.tanh(score / 2)
        softplus = (score.sum() + size.sum()) / 2 - np.log(0.5 + 0.5 * np.abs(lean)).sum()
        return float(softplus - self.target @ score), 0.5 + 0.5 * lean - self.target

    def curvature(self, score: Floats) -> Floats:
        return (1 - np.tanh(score / 2) ** 2) / 4 if self.is_chance else np.ones(len(score))

    @property
    def flat_score(self) -> float:
        mean = float(np.clip(self.target.mean(), 1e-6, 1 - 1e-6))
        return float(np.log(mean / (1 - mean))) if self.is_chance else 0.0


@dataclass(frozen=True)
class Stop:
    """A point on the path."""

    weights: Floats
    """The last is the intercept."""
    focus: float
    pull: Floats
    """How far each person's own part in the fit moved their score. A new person has no such part."""

    def towards(self, other: "Stop", share: float) -> "Stop":
        weights = self.weights + share * (other.weights - self.weights)
        return Stop(weights, self.focus, self.pull + share * (other.pull - self.pull))

    def neighbours(self) -> Iterator["Stop"]:
        for at, factor in product(np.flatnonzero(self.weights[:-1]), (0.05, 0.2, 0.35, 0.6, 2, 4)):
            weights = self.weights.copy()
            weights[at] *= factor
            yield Stop(weights, self.focus, self.pull)


class Path:
    def __init__(
        self, columns: Floats, directions: Floats, aim: Aim, seats: Seats, limits: Limits, merit: Floats
    ) -> None:
        """A direction of 1 or -1 holds a weight to that sign, and 0 leaves it free."""
        self._aim, self._seats, self._limits, self._merit = aim, seats, limits, merit
        people, self.centre = len(columns), columns.mean(axis=0)
        self._x = np.ones((people, len(self.centre) + 1), order="F")
        np.subtract(columns, self.centre, out=self._x[:, :-1])
        self._ridge = np.r_[np.ones(len(self.centre)), 0] * (1 if aim.is_chance else 1e-3)
        self._signs = np.r_[directions, 0]

        # The blur is a share of the score's spread, or shrinking the weights would seem to close every gap.
        # Far outliers are brought in, or their weight would do the same.
        some = self._x[:: max(people // 5000, 1)]
        reach = 4 * self._x.std(axis=0) + 1e9 * (self._signs == 0)
        self._spread = (
            np.cov(np.clip(some, -reach, reach), rowvar=False, bias=True) * (BLUR * people**-0.2) ** 2
        )

        flat = np.r_[np.zeros(len(self.centre)), aim.flat_score]
        self._scale = np.sqrt(np.diag(self._hessian(aim.curvature(self._x @ flat))) / people + 1e-12)
        self._worth = 0.0
        self._fitted = self._solve(flat, 0, 0, limits.margin, 4 * STEPS)
        self._worth = max(aim.loss(self._x @ flat)[0] - aim.loss(self.score(self._fitted))[0], 1)
        self.starts: list[Stop] = []
        """Of the paths that have been set out on."""

    def set_out(self, focus: float) -> Stop:
        self.starts.append(self._solve(self._fitted.weights, focus, 0, self._limits.margin, STEPS))
        return self.starts[-1]

    def score(self, stop: Stop) -> Floats:
        return self._x @ stop.weights

    def _blur(self, weights: Floats) -> float:
        return float(np.sqrt(max(weights @ self._spread @ weights, 1e-12)))

    def slacks(self, stop: Stop, exact: Floats) -> tuple[Floats, Floats]:
        """The slacks under blurred selection, and those to expect on new people, given the `exact` ones."""
        score, blur = self.score(stop), self._blur(stop.weights)
        fitted, unseen = (
            self._limits.slack(self._seats.blurred(s / blur)) for s in (score, score - stop.pull)
        )
        return fitted, np.minimum(exact, fitted) - np.maximum(fitted - unseen, 0)

    def stops(self, stop: Stop, wanted: Floats) -> Iterator[Stop]:
        """Ever nearer to these slacks, until a greater penalty brings them no nearer."""
        unit, last = None, np.inf
        for penalty in PENALTIES:
            exact = self._limits.slack(self._seats.take(self.score(stop)).chance)
            fitted, expected = self.slacks(stop, exact)
            short = float(np.square(np.maximum(wanted - expected, 0)).sum())
            if penalty > 2 and short > 0.9 * last:
                return
            if unit is None:
                # A penalty only ever nears its target, so that lies a little beyond.
                beyond = np.minimum(0.3 + 0.1 * np.maximum(wanted - expected, 0), self._limits.room - wanted)
                unit = max(float(np.square(np.maximum(wanted + beyond - expected, 0)).sum()), 1)
            target = wanted + beyond + fitted - expected
            weight = penalty * (1 + stop.focus / 2) * self._worth / unit
            stop, last = self._solve(stop.weights, stop.focus, weight, target, STEPS), short
            yield stop

    def _solve(self, start: Floats, focus: float, penalty: float, target: Floats, steps: int) -> Stop:
        people, scale = len(self._x), self._scale

        def objective(scaled: Floats) -> tuple[float, Floats]:
            value, gradient, _ = self._objective(scaled / scale, focus, penalty, target)
            return value / people, gradient / scale / people

        bounds = Bounds(np.where(self._signs > 0, 0, -np.inf), np.where(self._signs < 0, 0, np.inf))
        options = {
            "maxiter": steps,
            "maxfun": 2 * steps,
            "ftol": 1e-4 * (1 + focus) * self._worth / people,
            "gtol": 1e-6,
            "maxcor": 20,
        }
        found: Any = minimize(
            objective, start * scale, jac=True, method="L-BFGS-B", bounds=bounds, options=options
        )
        weights = found.x / scale
        return Stop(
            weights,
            focus,
            -self._leverage(weights, focus) * self._objective(weights, focus, penalty, target)[2],
        )

    def _leverage(self, weights: Floats, focus: float) -> Floats:
        """How far a score follows its own gradient. One Newton step stands in for refitting without each person."""
        score, blur, target = self._x @ weights, self._blur(weights), self._aim.target
        chance = self._seats.blurred(score / blur)
        merit_rises = max(np.cov(self._merit, target)[0, 1], 0) / (target.var() or 1)
        at_cutoff = focus * self._worth * merit_rises * chance * (1 - chance) / blur
        hessian = self._hessian(self._aim.curvature(score) * (1 + at_cutoff))
        free = np.ix_(*[(weights != 0) | (self._signs == 0)] * 2)
        inverse = np.zeros_like(hessian)
        inverse[free] = np.linalg.pinv(hessian[free], hermitian=True)
        return np.einsum("ij,ij->i", self._x @ inverse, self._x)

    def _hessian(self, curvature: Floats) -> Floats:
        weighted = self._x * np.sqrt(curvature)[:, None]
        return weighted.T @ weighted + np.diag(self._ridge)

    def _objective(
        self, weights: Floats, focus: float, penalty: float, target: Floats
    ) -> tuple[float, Floats, Floats]:
        """Its value, and its gradients by the weights and by the scores."""
        score = self._x @ weights
        value, by_score = self._aim.loss(score)
        value, direct = value + self._ridge @ weights**2 / 2, self._ridge * weights
        if focus:
            blur = self._blur(weights)
            chance = self._seats.blurred(score / blur)
            short, by_chance = self._limits.penalty(chance, target)
            reward = focus * self._worth
            through = self._seats.gradient(chance, penalty * by_chance - reward * self._merit) / blur
            value += penalty * short - reward * (self._merit @ chance - 1)
            by_score = by_score + through
            direct = direct - (through @ score) * (self._spread @ weights) / blur**2
        return value, by_score @ self._x + direct, by_score
