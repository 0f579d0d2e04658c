"""`significance`: no gap may be more than chance, whatever its size."""

from statistics import NormalDist

import numpy as np

from fairpromote.arrays import Floats
from fairpromote.audit.checks.kind import CheckKind, Inequality
from fairpromote.audit.metrics import Metric
from fairpromote.audit.stats.estimates import Estimates
from fairpromote.audit.stats.significance import likelihood_z, z_score
from fairpromote.policy.checks import Bounds, Significance


class SignificanceCheck(CheckKind):
    name = "significance"
    Options = Significance
    label = "adjusted p"
    field = "p_holm"
    interval_field = None
    simultaneous_field = None

    def bounds(self, options: Significance) -> Bounds:
        return Bounds(min=options.alpha)

    def standing(self, own: Estimates, other: Estimates, metric: Metric) -> Floats:
        return np.where(
            own.value == other.value,
            0,
            likelihood_z(own, other) if metric.is_rate else z_score(own, other, False),
        )

    def inequalities(self, bounds: Bounds, comparisons: int) -> list[Inequality]:
        # Holm's first step decides whether any gap is significant.
        allowed = NormalDist().inv_cdf(max(bounds.low, 1e-300) / 2 / max(comparisons, 1))
        return [Inequality(sign, -sign, standard_errors=allowed) for sign in (1, -1)]

    def loosened(self, bounds: Bounds, by: float) -> Bounds:
        return Bounds(min=float(f"{bounds.low * (1 - by) ** 20:.2g}"))

    def drop(self, was: float, now: float, bounds: Bounds, metric: Metric) -> None:
        return None

    def demand(self, bounds: Bounds) -> str:
        return f"no gap significant at {bounds.low:g}"

    def brief(self, bounds: Bounds) -> str:
        return f"no significant gap at {bounds.low:g}"

    def gap(self, value: float) -> str:
        return "against {their_value} for {others} (adjusted p {judged})"
