"""Which columns a score may use, and which way each number must count."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

from fairpromote import Bools, Encoder, Floats, Training
from fairpromote.plugins.mitigations.blind_optimization.entrants import entries_per_person

BY_ITSELF, WITHIN_GROUPS, OF_A_GROUP = 0.05, 0.005, 0.01
"""The p-values below which a column is taken to tell something."""
PROXY_GAP = 0.3
"""The gap between a group and the rest, in deviations, from which a column is named as a proxy."""


@dataclass(frozen=True)
class Screening:
    usable: Bools
    directions: Floats
    """For each term: 1 or -1 for a number, and 0 for a category or a blank."""
    proxies: dict[str, str]
    """The attribute of which each feature is a marked proxy."""
    pure_proxies: dict[str, str]
    """Those left out, which tell the group and not the outcome."""
    idle: list[str]
    """Added columns left out, since nothing says which way they should count."""


class _Regressions:
    """Least squares among the columns of one matrix, by their positions."""

    def __init__(self, columns: Floats, evidence: float) -> None:
        self._evidence, self.means = evidence, columns.mean(axis=0)
        columns -= self.means
        covariance = columns.T @ columns
        spread = np.sqrt(np.maximum(np.diag(covariance), 1e-12))
        self._r = covariance / np.outer(spread, spread)

    def fit(self, target: int, on: Sequence[int]) -> tuple[Floats, float, int]:
        """The coefficients, the share of the target's variance left, and the number of independent columns."""
        if not on:
            return np.zeros(0), 1.0, 0
        weights, _, rank, _ = np.linalg.lstsq(self._r[np.ix_(on, on)], self._r[on, target], rcond=1e-9)
        return weights, max(1 - float(weights @ self._r[on, target]), 1e-9), int(rank)

    def p_value(self, target: int, on: Sequence[int], given: Sequence[int] = ()) -> float:
        (_, before, fewer), (_, after, more) = self.fit(target, given), self.fit(target, [*given, *on])
        if more == fewer:
            return 1.0
        return float(chdtrc(more - fewer, max(self._evidence - more, 0) * max(1 - after / before, 0)))

    def gap(self, group: int, on: Sequence[int]) -> float:
        """How far these columns set a group apart from the rest, in deviations."""
        _, left, rank = self.fit(group, on)
        share = self.means[group]
        return float(np.sqrt(max(1 - left - rank / self._evidence, 0) / left / (share * (1 - share))))


def screen(
    encoder: Encoder,
    matrix: Floats,
    training: Training,
    target: Floats,
    directions: Mapping[str, float],
    added: Sequence[str],
) -> Screening:
    """`target` is the outcome or, for want of one, the stated score. `directions` are those known already."""
    groups = [
        (name, attribute.groups.codes == code)
        for name, attribute in training.attributes.items()
        for code, size in enumerate(attribute.groups.sizes)
        if 0 < size < len(training)
    ]
    terms, width = encoder.terms, len(encoder.terms)
    everything = np.column_stack([matrix, *(members for _, members in groups), target])
    regressions = _Regressions(everything, len(training) / entries_per_person(training))
    own_groups, outcome = list(range(width, width + len(groups))), width + len(groups)

    def tells_outcome(unit: list[int]) -> bool:
        # Within groups, a column that is only the group plus noise tells nothing, whatever else is known.
        givens = [own_groups, own_groups + [at for at in range(width) if at not in unit]]
        return regressions.p_value(outcome, unit) < BY_ITSELF and any(
            regressions.p_value(outcome, unit, given) < WITHIN_GROUPS
            for given in (givens if training.outcome else givens[:1])
        )

    units: dict[tuple[str, str], list[int]] = {}
    for at, term in enumerate(terms):
        units.setdefault((term.feature, term.kind), []).append(at)
    jointly = regressions.fit(outcome, range(width))[0]
    found = Screening(np.ones(width, bool), np.zeros(width), {}, {}, [])
    for (feature, kind), unit in units.items():
        told = [at for at in own_groups if regressions.p_value(at, unit) < OF_A_GROUP / len(groups)]
        gaps = {groups[at - width][0]: 0.0 for at in told}
        for at in told:
            gaps[groups[at - width][0]] = max(gaps[groups[at - width][0]], regressions.gap(at, unit))
        # An intersection is named only where none of its parts will do.
        marked = [name for name, gap in gaps.items() if gap >= PROXY_GAP]
        if marked:
            found.proxies.setdefault(feature, marked[0])
        is_unvouched = feature in added and feature not in directions
        can_be_tested = training.outcome is not None or feature in added
        if can_be_tested and (told or is_unvouched) and not tells_outcome(unit):
            found.usable[unit] = False
            name = str(terms[unit[0]]) if kind == "gap" else feature
            if told:
                found.pure_proxies[name] = (marked or list(gaps))[0]
            elif kind != "gap":
                found.idle.append(name)
        if kind == "number":
            fitted = jointly[unit[0]] if training.outcome else regressions.fit(outcome, unit)[0][0]
            found.directions[unit] = np.sign(directions.get(feature) or fitted or 1)
    return found
