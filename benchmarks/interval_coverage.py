"""How often the 95% intervals hold the truth, in seeded simulation."""

import itertools
from dataclasses import dataclass

import numpy as np
from harness import print_table
from scipy.special import ndtr

from fairpromote.audit.checks import KINDS
from fairpromote.audit.comparisons.plain import Comparison
from fairpromote.audit.metrics import METRICS
from fairpromote.audit.observed import Cells, Observed
from fairpromote.audit.requirements import Requirement
from fairpromote.audit.stats.estimates import Estimates, estimate
from fairpromote.audit.stats.intervals import overall_limits, ratio_limits, recovered_limits
from fairpromote.cohort.outcome import Outcome
from fairpromote.policy.checks import Bounds

TAIL = 0.025
random = np.random.default_rng(0)


RULE = Requirement(check=0, kind=KINDS["ratio"], metric=METRICS["selection_rate"], bounds=Bounds(min=0.8))


@dataclass(frozen=True, kw_only=True)
class Drawn(Comparison):
    """The product's comparison, on counts that were drawn and not tallied from people."""

    drawn: Estimates
    estimates = property(lambda self: self.drawn)
    sizes = property(lambda self: self.drawn.denominator)


def holds(limits, truth):
    """An undefined interval is never a pass, so it makes no claim that could be wrong."""
    return ~((limits[0] > truth) | (limits[1] < truth))


def drawn(true, sizes, draws):
    people = np.tile(sizes, (draws, 1))
    hits = random.binomial(people, true)
    return Estimates("share", hits / people, people * 1.0, None, hits, people)


def rate_coverage(true, sizes):
    pairs = drawn(true[:2], sizes[:2], 50_000)
    own, other = pairs.map(lambda a: a[:, 0]), pairs.map(lambda a: a[:, 1])
    ratio = ratio_limits(own, other, TAIL)
    groups = drawn(true, sizes, 200_000 // len(sizes) ** 2)
    against_best = Drawn(
        RULE, None, TAIL, excluded=groups.denominator == 0, named=None, drawn=groups
    ).intervals
    hits, total = random.binomial(sizes, true, (50_000, len(sizes))).sum(axis=1), np.array(sizes.sum())
    overall = overall_limits(Estimates("share", hits / total, total * 1.0, None, hits, total), TAIL)
    return (
        holds(ratio, true[0] / true[1])[~np.isnan(ratio[0])].mean(),
        holds(against_best["simultaneous_interval"], true / true.max()).all(axis=1).mean(),
        holds(recovered_limits(np.subtract, own, other, TAIL), true[0] - true[1]).mean(),
        holds(overall, true @ sizes / total).mean(),
    )


def rates():
    """The lowest coverage over every setting, for each kind of interval and each group size."""
    for size in (15, 30, 100, 1000):
        settings = itertools.product((2, 5, 14), (0.1, 0.3, 0.5, 0.7), (1, 0.8), (1, 4))
        found = [
            rate_coverage(
                np.array([rate] + [rate / ratio] * (groups - 1)),
                np.array([size] + [size * others] * (groups - 1)),
            )
            for groups, rate, ratio, others in settings
        ]
        yield size, *(f"{share:.1%}" for share in np.min(found, axis=0))


def ratio_coverage(metric, observed, draws, people, truth):
    """Each draw is a pool of two equal groups, so that the product's own code measures them all at once."""
    estimates = estimate(
        METRICS[metric], Cells(observed, np.repeat(np.arange(draws * 2), people), (draws, 2))
    )
    limits = ratio_limits(estimates.map(lambda a: a[:, 0]), estimates.map(lambda a: a[:, 1]), TAIL)
    return holds(limits, truth)[~np.isnan(limits[0])].mean()


def auc_coverage(people, draws=4000):
    for base_rate, separations in itertools.product(
        (0.15, 0.3, 0.5), ((1, 1), (0.7, 1.2), (1.8, 1.8), (1.2, 2.3))
    ):
        positive = random.random(draws * 2 * people) < base_rate
        score = random.normal(size=len(positive)) + positive * np.tile(np.repeat(separations, people), draws)
        first, second = ndtr(np.array(separations) / np.sqrt(2))
        yield ratio_coverage(
            "auc", Observed(positive, score, Outcome(positive)), draws, people, first / second
        )


def r2_coverage(people, draws=4000):
    for skewed, explained in itertools.product(
        (False, True), ((0.5, 0.5), (0.3, 0.6), (0.85, 0.85), (0.7, 0.9))
    ):
        share = np.tile(np.repeat(explained, people), draws)
        signal, noise = (
            (random.gamma(4, 0.5, (2, len(share))) - 2) if skewed else random.normal(size=(2, len(share)))
        )
        forecast = np.sqrt(share) * signal
        value = forecast + np.sqrt(1 - share) * noise
        observed = Observed(value > 0, forecast, Outcome(value > 0, value), forecast)
        yield ratio_coverage("r2", observed, draws, people, explained[0] / explained[1])


if __name__ == "__main__":
    print_table(
        ("Smallest group", "Ratio", "Simultaneous, all groups at once", "Difference", "Overall"), rates()
    )
    rows = (
        (people, f"{min(auc_coverage(people)):.1%}", f"{min(r2_coverage(people)):.1%}")
        for people in (50, 100, 400)
    )
    print_table(("People in each group", "AUC ratio", "R² ratio"), rows)
