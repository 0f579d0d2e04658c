"""The default forecast: today's count, plus the mean of Poisson models of the gain."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import PoissonRegressor
from sklearn.pipeline import make_pipeline

from fairpromote import Encoder, Floats, People, Training, fit_estimator, key, threads_for

_LANDMARKS = 200
_RATIOS: dict[str, Callable[[pd.DataFrame], pd.Series]] = {
    "papers beyond h": lambda x: x.papers - x.h_index,
    "recent papers for h": lambda x: x.recent_papers / (x.h_index + 1),
    "recent citations for h": lambda x: (
        (x.citations_this_year + x.citations_last_year) / (x.h_index + 1) ** 2
    ),
    "other citations for h": lambda x: (x.citations - x.max_citations) / (x.h_index + 1) ** 2,
    "papers a year": lambda x: x.papers / (x.career_age + 1),
    "papers past h": lambda x: x.papers_above_h - x.h_index,
    "projected gain": lambda x: x.projected_h_index - x.h_index,
}


@dataclass(frozen=True)
class Blend:
    encoder: Encoder
    parts: list[Any]

    def forecast(self, people: People) -> Floats:
        inputs = self.encoder.transform(_inputs(people.features))
        with threads_for(inputs.size):
            return people.records.value + np.mean([part.predict(inputs) for part in self.parts], axis=0)


def fit_blend(trees: Any, training: Training, future: Floats, seed: int) -> Blend:
    """Trees find the steps and the kernel the smooth trend. Their errors differ, so their mean is steadier."""
    gain = future - training.records.value
    features = _inputs(training.features)
    encoder = Encoder(features)
    inputs = encoder.transform(features)
    kernel = make_pipeline(
        Nystroem(gamma=0.25 / inputs.shape[1], n_components=min(_LANDMARKS, len(inputs)), random_state=seed),
        PoissonRegressor(alpha=3e-4 * gain.mean(), solver="newton-cholesky"),
    )
    parts = [fit_estimator(part, inputs, gain, training.weights, encode=False) for part in (trees, kernel)]
    return Blend(encoder, [part.estimator for part in parts])


def _inputs(features: pd.DataFrame) -> pd.DataFrame:
    """The features with ratios that trees cannot form, and counts on a log scale."""
    numbers = features.select_dtypes("number")
    named = numbers.rename(columns=lambda name: key(name).replace(" ", "_"))
    ratios = {}
    for name, ratio in _RATIOS.items():
        try:
            ratios[f"({name})"] = ratio(named).replace([np.inf, -np.inf], np.nan)
        except AttributeError:  # the table lacks a column that it needs
            continue
    numbers = numbers.assign(**ratios).astype(float)
    return pd.concat(
        [np.sign(numbers) * np.log1p(numbers.abs()), features.select_dtypes(exclude="number")], axis=1
    )
