"""The repair that was fitted on everybody, as policy text, words and a chart."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

from fairpromote import Chart, Proposal, Section, SectionTable, Series, listing
from fairpromote.plugins.mitigations.blind_optimization.entrants import can_aim_at
from fairpromote.plugins.mitigations.blind_optimization.limits import ROOM_USED
from fairpromote.plugins.mitigations.blind_optimization.models import Formula, Trees, with_added
from fairpromote.plugins.mitigations.blind_optimization.path import Stop
from fairpromote.plugins.mitigations.blind_optimization.policy_text import policy_text
from fairpromote.plugins.mitigations.blind_optimization.probing import effects
from fairpromote.plugins.mitigations.blind_optimization.repair import Repair

CHART_STEPS = 4
"""Points on the chart from each stop of the path to the next."""


def propose(repair: Repair) -> Proposal:
    model, judge = repair.model, repair.judge
    # Trees are judged by the scores of those that did not see the person, as the stated model is.
    is_trees = isinstance(model.score, Trees) or model.score is None
    scores = repair.scores_at(repair.chosen.stop) if is_trees else model.predict(repair.training)
    standing = judge.trials.judge(scores).audit.on_estimates
    meets_policy = standing.verdict != "fail" and repair.chosen.is_allowed
    shares = _shares_of_the_score(repair)
    curve = _trade_off(repair)
    here = _Point(standing.worst_ratio, repair.chosen.cost, meets_policy)
    notes = [*_outcome(repair, here, curve), *_columns(repair, shares)]
    sections = [_weights_section(repair, shares)] if shares else []
    sections += [_chart(repair, here, curve)] if curve else []
    return Proposal(
        policy=policy_text(repair, model.score) if isinstance(model.score, Formula) else {},
        meets_policy=meets_policy,
        notes=notes,
        sections=sections,
    )


class _Point(NamedTuple):
    worst_ratio: float | None
    cost: float
    meets_policy: bool


def _trade_off(repair: Repair) -> list[_Point]:
    """The whole path, whatever it costs: from the most valid score to the one with the most even rates."""
    path, judge = repair.path, repair.judge
    if path is None:
        return []
    points = []
    for start in path.starts:
        ends = [start, *path.stops(start, ROOM_USED * judge.limits.room)]
        stops = [
            one.towards(other, at / CHART_STEPS) for one, other in pairwise(ends) for at in range(CHART_STEPS)
        ]
        points += [_point(repair, stop) for stop in (*stops, ends[-1])]
    return points


def _point(repair: Repair, stop: Stop | None) -> _Point:
    scores: Any = repair.scores_at(stop)
    standing = repair.judge.trials.judge(scores).audit.on_estimates
    return _Point(standing.worst_ratio, repair.judge.cost(scores.score), standing.verdict != "fail")


def _measure(repair: Repair) -> str:
    return (
        "the successes found" if repair.training.outcome else "the lead of those selected on the stated score"
    )


def _outcome(repair: Repair, here: _Point, curve: list[_Point]) -> Iterator[str]:
    judge, is_changed = repair.judge, repair.model.score is not None
    change = f"gives up {here.cost:.1%} of" if here.cost > 0 else f"adds {abs(here.cost):.1%} to"
    change = f"{change} {_measure(repair)}"
    ratio = "" if here.worst_ratio is None else f" has a worst ratio of {here.worst_ratio:.2f}, and"
    if not here.meets_policy:
        nearest = (
            f"The nearest{ratio} {change}." if is_changed else "None comes nearer than the score as stated."
        )
        yield f"No group-blind score meets the policy within `max_cost` ({100 * judge.max_cost:g}%). {nearest}"
        if costs := [point.cost for point in curve if point.meets_policy and point.cost > judge.max_cost]:
            yield f"Meeting it on these people would give up about {min(costs):.1%}."
        elif repair.screening.usable.sum() < 2:
            yield "There is only one column to weigh. Write the score as its parts, or list others in `may_add`."
        elif curve and not any(point.meets_policy for point in curve):
            yield "No weighting of these columns was found to meet it at any cost. List others in `may_add`."
    elif not is_changed:
        yield "The score as stated is outside no bound on these people, and is left as it is."
    else:
        yield f"On the people that it was fitted to, the repaired score{ratio} {change}."
    if here.meets_policy and (repair.chosen.short or judge.limits.lacks_room):
        yield "It has less margin than `confidence` asks for, so a new round may fall outside the bounds."
    unaimed = [
        str(each)
        for each in repair.setting.requirements
        if each.gates and each.attribute and not can_aim_at(each)
    ]
    if unaimed:
        yield f"It cannot aim at {listing(unaimed)}, and only avoids breaking what held."


def _shares_of_the_score(repair: Repair) -> dict[str, tuple[float, float]]:
    """Each feature's share in the importance of all, before and after."""
    if repair.model.score is None:
        return {}
    names, training = list(with_added(repair.training)), repair.training
    sizes = []
    for model in (repair.model.stated, repair.model):
        found = effects(model, training, names, repair.setting.seed)
        total = sum(effect.size for effect in found.values()) or 1
        sizes.append([found[name].size / total for name in names])
    return dict(zip(names, zip(*sizes, strict=True), strict=True))


def _columns(repair: Repair, shares: dict[str, tuple[float, float]]) -> Iterator[str]:
    screening = repair.screening
    if repair.path is None:
        return
    for name, (before, after) in shares.items():
        if name in screening.proxies and after > before * 1.02:
            yield (
                f"{name!r} gains weight (from {before:.0%} of the score to {after:.0%}) and is a proxy for "
                f"{screening.proxies[name]}. Adopt it only if it bears on the job."
            )
        if before >= 0.05 and not after and name not in screening.pure_proxies:
            yield f"{name!r} no longer counts. It was {before:.0%} of the score."
    target = "the outcome" if repair.training.outcome else "the stated score"
    for name, attribute in screening.pure_proxies.items() if shares else ():
        yield f"{name!r} gets no weight: it tells {attribute}, and is not shown to tell anything of {target}."
    for name in screening.idle:
        yield f"{name!r} gets no weight: it is not shown to tell anything of {target}. To use it, give it `directions`."


def _weights_section(repair: Repair, shares: dict[str, tuple[float, float]]) -> Section:
    rows = [
        (name, round(100 * before), round(100 * after), repair.screening.proxies.get(name, ""))
        for name, (before, after) in sorted(shares.items(), key=lambda item: -item[1][1])
    ]
    return Section(
        "What the group-blind score counts",
        "A column's importance is how far scores move when its values are dealt out afresh, as a share of all.",
        [SectionTable("", ("column", "as stated, %", "repaired, %", "proxy for"), rows)],
        by_group=False,
    )


def _chart(repair: Repair, here: _Point, curve: list[_Point]) -> Section:
    def series(label: str, points: list[_Point]) -> Series:
        drawn = sorted((p.worst_ratio, 100 * (1 - p.cost)) for p in points if p.worst_ratio is not None)
        return Series(label, [ratio for ratio, _ in drawn], [kept for _, kept in drawn])

    # Only the scores that no other beats on both counts.
    front: list[_Point] = []
    for point in sorted((*curve, here), key=lambda point: (point.cost, -(point.worst_ratio or 0))):
        if not front or (point.worst_ratio or 0) > (front[-1].worst_ratio or 0):
            front.append(point)
    marked = [series("as stated", [_point(repair, None)]), series("proposed", [here])]
    chart = Chart(
        "The trade-off",
        "line",
        "worst ratio",
        f"% of {_measure(repair)}",
        [series("group-blind scores", front), *marked],
    )
    text = "Each point is one score for everybody, on the people that it was fitted to, at the same number of seats."
    return Section("What a group-blind repair costs", text, charts=[chart])
