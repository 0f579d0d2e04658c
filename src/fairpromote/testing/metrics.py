"""The contract of a metric, checked by experiment."""

from dataclasses import replace

import numpy as np

from fairpromote.audit.metrics import Metric
from fairpromote.audit.observed import Cells, Observed
from fairpromote.audit.stats.estimates import Estimates, estimate
from fairpromote.cohort.outcome import Outcome
from fairpromote.errors import PluginError, blame
from fairpromote.testing.contract import enforce

_PEOPLE = 300
_RANGES = {"share": (0, 1), "positive": (0, np.inf), "r2": (-np.inf, 1), "linear": (-np.inf, np.inf)}


def check_metric(metric: Metric) -> None:
    """Check a Rate, a Mean or a Statistic on synthetic people."""
    trial = _Trial(metric)
    checks = ("shape", "scale", "determinism", "order", "needs", "small_groups")
    enforce(f"metric {metric.name!r}", {name: getattr(trial, name) for name in checks})


class _Trial:
    def __init__(self, metric: Metric) -> None:
        self.metric, random = metric, np.random.default_rng(0)
        skill, error, luck = random.normal(size=(3, _PEOPLE))
        value, score = 10 + skill + luck, 1 / (1 + np.exp(-skill - error))
        outcome = Outcome(
            value > 10, value, 10, value - 1 - luck**2, np.digitize(value, [9, 10]), ("a", "b", "c"), 2
        )
        self.observed = Observed(score > 0.6, score, outcome, 10 + skill, np.digitize(10 + skill, [9, 10]))
        self.groups, self.shuffle = random.integers(3, size=_PEOPLE), random.permutation(_PEOPLE)

    def _measure(self, observed: Observed, groups: np.ndarray | None = None) -> Estimates:
        groups = self.groups if groups is None else groups
        with blame(f"metric {self.metric.name!r}"):
            return estimate(self.metric, Cells(observed, groups, (1, int(groups.max()) + 1)))

    def _differs(self, other: Estimates) -> bool:
        return not np.allclose(self._measure(self.observed).value, other.value, equal_nan=True)

    def shape(self) -> str | None:
        defined = np.isfinite(self._measure(self.observed).value).all()
        return None if defined else "it is undefined for an ordinary group of a hundred people."

    def scale(self) -> str | None:
        value, (low, high) = self._measure(self.observed).value, _RANGES[self.metric.scale]
        if (value < low).any() or (value > high).any():
            return f"its scale is {self.metric.scale!r}, but it gave {value.min():g} to {value.max():g}."
        return None

    def determinism(self) -> str | None:
        return "two calls on the same people differ." if self._differs(self._measure(self.observed)) else None

    def order(self) -> str | None:
        moved = self._measure(self.observed.take(self.shuffle), self.groups[self.shuffle])
        return "it changes with the order of the people." if self._differs(moved) else None

    def needs(self) -> str | None:
        needs, full = set(self.metric.needs), self.observed
        assert full.outcome is not None
        outcome = replace(
            full.outcome,
            value=full.outcome.value if needs & {"prediction", "baseline"} else None,
            baseline=full.outcome.baseline if "baseline" in needs else None,
            level=full.outcome.level if "rank" in needs else None,
        )
        bare = Observed(
            full.selected,
            full.score if needs & {"score", "probability"} else None,
            outcome if needs - {"score", "probability"} else None,
            full.prediction if "prediction" in needs else None,
            full.rank if "rank" in needs else None,
        )
        try:
            undeclared = self._differs(self._measure(bare))
        except PluginError:
            undeclared = True
        return f"it reads something that `needs` ({sorted(needs)}) does not list." if undeclared else None

    def small_groups(self) -> None:
        """One person, nobody, and people who are all alike may be undefined, but may not crash it."""
        assert self.observed.outcome is not None
        groups = 2 + self.observed.selected + 2 * self.observed.outcome.positive
        groups[0] = 0
        self._measure(self.observed, groups)
