"""Time until an event by group, where some have not had it yet and some were first seen late."""

from dataclasses import dataclass
from math import isnan
from typing import Any

import numpy as np

from fairpromote.arrays import Bools, Floats, Ints, PerPerson
from fairpromote.host.sections import Chart, Section, SectionTable, Series
from fairpromote.tables.labels import Labels

MAX_STEPS = 200
MAX_CURVES = 12
_Z = 1.959963984540054


@dataclass(frozen=True)
class Spells(PerPerson):
    """Each person is at risk at the times t with entry < t <= duration, and has the event at the last or never."""

    duration: Floats
    event: Bools
    entry: Floats

    @classmethod
    def of(cls, duration: Any, event: Any, entry: Any = None) -> "Spells":
        duration = np.asarray(duration, dtype=float)
        entry = np.full(len(duration), -np.inf) if entry is None else np.asarray(entry, dtype=float)
        if not np.isfinite(duration).all() or np.isnan(entry).any():
            raise ValueError("every spell needs a duration, and an entry if any has one")
        return cls(duration, np.asarray(event, dtype=bool), entry)

    @property
    def watched(self) -> Bools:
        """A spell that ends no later than it is first seen says nothing."""
        return self.duration > self.entry

    @property
    def event_times(self) -> Floats:
        return np.unique(self.duration[self.event & self.watched])

    def set_apart(self, pool: Ints) -> "Spells":
        """On a line of time on which each pool has a stretch of its own, so that no two are at risk together."""
        times, place = np.unique([self.duration, self.entry], return_inverse=True)
        duration, entry = place.reshape(2, -1) + pool * float(len(times))
        return Spells(duration, self.event, entry)

    def tally(self, times: Floats) -> tuple[Ints, Ints]:
        """How many are at risk at each time, and how many of them have the event."""
        seen = self.take(np.flatnonzero(self.watched))
        entered, left = (np.searchsorted(np.sort(ends), times) for ends in (seen.entry, seen.duration))
        ended = np.sort(seen.duration[seen.event])
        return entered - left, np.searchsorted(ended, times, side="right") - np.searchsorted(ended, times)


@dataclass(frozen=True)
class Curve:
    """The share still waiting just after each time, with its 95% log-log (Greenwood) limits."""

    times: Floats
    waiting: Floats
    low: Floats
    high: Floats

    def _halved(self, shares: Floats) -> float | None:
        reached = np.flatnonzero(shares <= 0.5 + 1e-12)
        return float(self.times[reached[0]]) if len(reached) else None

    @property
    def median(self) -> float | None:
        """The first time by which half have had the event; None if that was never seen."""
        return self._halved(self.waiting)

    @property
    def median_interval(self) -> tuple[float | None, float | None]:
        return self._halved(self.low), self._halved(self.high)


def kaplan_meier(spells: Spells) -> Curve:
    times = spells.event_times
    at_risk, events = (counts.astype(float) for counts in spells.tally(times))
    waiting = np.cumprod(1 - events / at_risk)
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        spread = np.exp(_Z * np.sqrt(np.cumsum(events / (at_risk * (at_risk - events)))) / -np.log(waiting))
        # Once nobody is waiting, Greenwood's formula has no upper limit to give.
        low = np.where(waiting > 0, waiting**spread, 0.0)
        high = np.where(waiting > 0, waiting ** (1 / spread), np.nan)
    return Curve(times, waiting, low, high)


@dataclass(frozen=True)
class LogRank:
    observed: Floats
    expected: Floats
    """Each group's events, were all groups to share one hazard."""
    statistic: float
    degrees: int
    p_value: float
    """NaN if no two groups were ever at risk together when somebody had the event."""


def log_rank(groups: list[Spells]) -> LogRank:
    from scipy.special import chdtrc

    times = np.unique(np.concatenate([np.zeros(0), *(spells.event_times for spells in groups)]))
    tallies = np.array([spells.tally(times) for spells in groups], dtype=float)
    at_risk, events = tallies.reshape(len(groups), 2, len(times)).transpose(1, 0, 2)
    everybody, ended = at_risk.sum(axis=0), events.sum(axis=0)
    share = at_risk / everybody
    observed, expected = events.sum(axis=1), share @ ended
    weight = ended * (everybody - ended) / np.maximum(everybody - 1, 1)
    variances, axes = np.linalg.eigh(np.diag(share @ weight) - (share * weight) @ share.T)
    informative = variances > 1e-10 * max(variances.max(initial=0), 1)
    if not informative.any():
        return LogRank(observed, expected, np.nan, 0, np.nan)
    statistic = float((((observed - expected) @ axes[:, informative]) ** 2 / variances[informative]).sum())
    degrees = int(informative.sum())
    return LogRank(observed, expected, statistic, degrees, float(chdtrc(degrees, statistic)))


def survival_section(
    title: str,
    groups: Labels,
    duration: Any,
    event: Any,
    entry: Any = None,
    *,
    pools: Labels | None = None,
    person: Ints | None = None,
    event_name: str = "events",
    unit: str = "years",
    text: str = "",
) -> Section:
    """Kaplan-Meier curves and medians by group, and the log-rank test between the groups.

    `entry` is how far into their spell each person was when first watched; an event counts only after it.
    The test compares only people of one pool. Where a wait comes in pieces, `person` says whose each is.
    `event_name` heads the count of events, such as "promoted", and `text` opens the section.
    """
    spells = Spells.of(duration, event, entry)
    watched = spells.watched
    members = {name: watched & (groups.codes == code) for code, name in enumerate(groups.names)}
    members = {name: who for name, who in members.items() if who.any()}
    parts = {name: spells.take(np.flatnonzero(who)) for name, who in members.items()}
    compared = spells.set_apart(pools.codes) if pools else spells
    test = log_rank([compared.take(np.flatnonzero(who)) for who in members.values()])
    curves = {name: kaplan_meier(part) for name, part in parts.items()}
    owner = np.arange(len(watched)) if person is None else person

    def people(who: Bools) -> int:
        return len(np.unique(owner[who]))

    rows = []
    for (name, who), expected in zip(members.items(), test.expected.tolist(), strict=True):
        size, done, curve = people(who), people(who & spells.event), curves[name]
        rows.append((name, size, done, size - done, expected, curve.median, *curve.median_interval))
    remarks = [_test_in_words(test, within_pools=bool(pools))]
    if any(None in row for row in rows):
        remarks.append("A median or limit that was not reached is blank.")
    for why, who in (("for an unknown group", watched & ~groups.known), ("as never seen waiting", ~watched)):
        if who.any():
            remarks.append(f"Left out {why}: {people(who):,}.")
    columns = ("group", "people", event_name, "not yet", "expected", "median", "95% from", "to")
    largest = sorted(parts, key=lambda name: -len(parts[name].event))[:MAX_CURVES]
    series = [_steps(name, curves[name], parts[name]) for name in parts if name in largest]
    return Section(
        title,
        " ".join(filter(None, [text, *remarks])),
        [SectionTable(f"Kaplan-Meier estimates, in {unit}", columns, rows)],
        [Chart(title, "step", unit, "share still waiting", series)] if series else [],
    )


def _test_in_words(test: LogRank, within_pools: bool) -> str:
    if isnan(test.p_value):
        return "The groups cannot be compared: no two were waiting together when somebody's wait ended."
    degrees = "1 degree" if test.degrees == 1 else f"{test.degrees} degrees"
    result = f"chi-square {test.statistic:.2f} on {degrees} of freedom, p = {test.p_value:.3g}."
    if not within_pools:
        return f"Log-rank test of equal waits: {result}"
    return (
        f"Log-rank test of equal waits within pools: {result} The expected counts are within pools too. The "
        "curves and medians are not, and differ where the groups are in different pools."
    )


def _steps(name: str, curve: Curve, spells: Spells) -> Series:
    """Each share holds from its time until the next, and the last until the longest spell ends."""
    kept = np.unique(
        np.linspace(0, len(curve.times) - 1, min(len(curve.times), MAX_STEPS)).round().astype(int)
    )
    waiting = [1.0, *curve.waiting[kept].tolist()]
    start, end = min(0.0, float(spells.duration.min())), float(spells.duration.max())
    return Series(name, [start, *curve.times[kept].tolist(), end], [*waiting, waiting[-1]])
