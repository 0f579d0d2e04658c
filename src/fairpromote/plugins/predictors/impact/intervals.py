"""A conformal interval around each forecast, from the errors on people whom a model did not see."""

from dataclasses import dataclass
from math import ceil

import numpy as np
from sklearn.linear_model import PoissonRegressor

from fairpromote import Floats

COVERAGE = 0.8
FEWEST_ERRORS = 20
LOW, HIGH = "prediction_low", "prediction_high"


@dataclass(frozen=True)
class Intervals:
    """The forecast, give or take a multiple (the reach) of the usual error of forecasts like it."""

    usual_error: PoissonRegressor
    leaders_from: float
    """Those forecast this high, of whom shortlists are made, have a reach of their own.

    Most of the rest gain nothing and are easy to cover, so one reach for all would leave the leaders short.
    """
    reach: float
    leaders_reach: float
    whole: bool
    """Whether the outcome is always a whole number, and so the limits too."""

    @classmethod
    def of(cls, today: Floats, forecast: Floats, future: Floats) -> "Intervals":
        errors, sizes = np.abs(future - forecast), _sizes(today, forecast)
        usual = PoissonRegressor(alpha=1e-3, solver="newton-cholesky").fit(sizes, errors + 1e-6)
        whole = bool((future % 1 == 0).all())
        if whole:  # the nearest whole number is in every interval, so it needs no reach
            errors[future == np.round(forecast)] = 0
        scaled, leaders_from = errors / usual.predict(sizes), float(np.quantile(forecast, 0.75))
        leads = forecast >= leaders_from
        if min(leads.sum(), (~leads).sum()) < FEWEST_ERRORS:
            return cls(usual, np.inf, _reach(scaled), np.nan, whole)
        return cls(usual, leaders_from, _reach(scaled[~leads]), _reach(scaled[leads]), whole)

    def around(self, today: Floats, forecast: Floats) -> dict[str, Floats]:
        reach = np.where(forecast >= self.leaders_from, self.leaders_reach, self.reach)
        margin = reach * self.usual_error.predict(_sizes(today, forecast))
        low, high = np.maximum(forecast - margin, today), forecast + margin
        if self.whole:
            nearest = np.round(forecast)
            low, high = np.minimum(np.ceil(low), nearest), np.maximum(np.floor(high), nearest)
        return {LOW: low, HIGH: high}


def _reach(errors: Floats) -> float:
    """The conformal quantile: a new error is within it with a chance of at least `COVERAGE`."""
    return float(np.sort(errors)[ceil(COVERAGE * (len(errors) + 1)) - 1])


def _sizes(today: Floats, forecast: Floats) -> Floats:
    """Errors grow with the gain that is forecast, and with the count itself."""
    return np.column_stack([np.log(forecast - today + 0.1), np.log1p(today)])
