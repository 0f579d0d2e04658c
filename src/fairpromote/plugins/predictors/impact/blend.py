"""The default forecast: today's count plus the gain, which more papers or citations never lower."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import minimize

from fairpromote import Bools, Encoder, Floats, People, Training, fit_estimator, key, signed_log, threads_for

_RATIOS: dict[str, Callable[[SimpleNamespace], Floats]] = {
    "(papers beyond h)": lambda x: x.papers - x.h_index,
    "(recent papers for h)": lambda x: x.recent_papers / (x.h_index + 1),
    "(recent citations for h)": lambda x: (
        (x.citations_this_year + x.citations_last_year) / (x.h_index + 1) ** 2
    ),
    "(citations for h)": lambda x: x.citations / (x.h_index + 1) ** 2,
    "(papers a year)": lambda x: x.papers / (x.career_age + 1),
    "(papers past h)": lambda x: x.papers_above_h - x.h_index,
    "(projected gain)": lambda x: x.projected_h_index - x.h_index,
}
_ACHIEVEMENTS = {
    *(
        "papers",
        "papers_this_year",
        "recent_papers",
        "papers_in_5_years",
        "papers_still_cited",
        "papers_above_h",
    ),
    *("citations", "citations_this_year", "citations_last_year", "recent_paper_citations", "max_citations"),
    *(
        "citations_per_paper",
        "citations_per_year",
        "citations_per_year_rank",
        "h_index_change",
        "projected_h_index",
    ),
}
"""Left free, a model finds that some of these count against a person once the others are known."""
_PENALTY = 0.02
_POWER = 4
"""The trend is this power of a softplus: near to an exponential, but tamer on outliers."""


@dataclass(frozen=True)
class Blend:
    encoder: Encoder
    trees: Any
    trend: Floats
    """An intercept, then a slope for each input."""

    def forecast(self, people: People) -> Floats:
        inputs = self.encoder.transform(_inputs(people.features))
        with threads_for(inputs.size):
            gains = self.trees.predict(inputs), _softplus(self.trend, inputs) ** _POWER
        return people.records.value + np.mean(gains, axis=0)


def fit_blend(trees: Any, training: Training, future: Floats) -> Blend:
    """Trees find the steps and a line the smooth trend. Their errors differ, so their mean is steadier."""
    gain, features = future - training.records.value, _inputs(training.features)
    encoder = Encoder(features)
    inputs, rising = encoder.transform(features), _rising(encoder, *_RATIOS)
    # XGBoost before 3.0 would start from about the exponential of the mean, and never come back.
    trees.set_params(base_score=trees.base_score or float(np.average(gain, weights=training.weights)))
    fit_estimator(_held_to(trees, rising), inputs, gain, training.weights, encode=False)
    with threads_for(inputs.size):
        return Blend(encoder, trees, _fit_trend(inputs, gain, training.weights, rising))


def never_falling(classifier: Any, features: pd.DataFrame) -> Any:
    """The blend's trees for the chance, which today's h-index never lowers either."""
    return _held_to(classifier, _rising(Encoder(features), "h_index"))


def _rising(encoder: Encoder, *also: str) -> Bools:
    names = {*_ACHIEVEMENTS, *map(_standard, also)}
    return np.array([term.kind == "number" and _standard(term.feature) in names for term in encoder.terms])


def _held_to(trees: Any, rising: Bools) -> Any:
    return trees.set_params(monotone_constraints=trees.monotone_constraints or tuple(map(int, rising)))


def _fit_trend(inputs: Floats, gain: Floats, weights: Floats | None, rising: Bools) -> Floats:
    """Ridge Poisson regression, with no slope below zero among the `rising`."""
    share = np.full(len(gain), 1 / len(gain)) if weights is None else weights / weights.sum()
    penalty = _PENALTY * (share @ gain)

    def loss_and_slope(trend: Floats) -> tuple[float, Floats]:
        slopes, root = trend[1:], _softplus(trend, inputs) + 1e-12
        mean = root**_POWER
        pull = share * (mean - gain) * _POWER / root * -np.expm1(-root)
        loss = share @ (mean - gain * np.log(mean)) + penalty * slopes @ slopes / 2
        return loss, np.append(pull.sum(), pull @ inputs + penalty * slopes)

    bounds = [(0 if held else None, None) for held in (False, *rising)]
    return minimize(loss_and_slope, np.zeros(len(bounds)), jac=True, method="L-BFGS-B", bounds=bounds).x


def _softplus(trend: Floats, inputs: Floats) -> Floats:
    return np.logaddexp(0, trend[0] + inputs @ trend[1:])


def _standard(name: str) -> str:
    return key(name).replace(" ", "_")


@np.errstate(divide="ignore", invalid="ignore")
def _inputs(features: pd.DataFrame) -> pd.DataFrame:
    """The features with ratios that trees cannot form, and counts on a log scale."""
    counts = features.select_dtypes("number")
    numbers = dict(zip(counts, counts.to_numpy(float, na_value=np.nan).T, strict=True))
    named = SimpleNamespace(**{_standard(name): values for name, values in numbers.items()})
    for name, ratio in _RATIOS.items():
        with suppress(AttributeError):  # the table lacks a column that it needs
            numbers[name] = np.nan_to_num(ratio(named), nan=np.nan, posinf=np.nan, neginf=np.nan)
    logged = {name: signed_log(values) for name, values in numbers.items()}
    return pd.concat([pd.DataFrame(logged, features.index), features.select_dtypes(exclude="number")], axis=1)
