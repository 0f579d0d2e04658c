"""A concern in words: who, how sure, where, and what the controls leave."""

from collections.abc import Iterator

from fairpromote.audit import notes
from fairpromote.audit.findings import Finding
from fairpromote.policy.checks import DECISION
from fairpromote.report.blocks import Point
from fairpromote.report.first_page.concerns import (
    BESIDE_A_PASS,
    Concern,
    has_note,
    is_out_of_bounds,
    people_short,
    weight,
)
from fairpromote.report.privacy.mask import suppression_of
from fairpromote.report.view import View
from fairpromote.report.words import findings as words
from fairpromote.report.words.controls import accounted_for, adjusted_gap, carrying_controls
from fairpromote.report.words.notes import finding_note
from fairpromote.report.words.numbers import all_of, capital, counted, number, p_equals, percent, span
from fairpromote.report.words.periods import trend

_OF_CHANCE = (notes.WithinChance, notes.NoTestOfChance, notes.BeyondChanceAgainst, notes.GapTheOtherWay)
_OF_POOLS = (
    notes.PoolsOutOfBounds,
    notes.PoolsDisagree,
    notes.PoolsReverseAnswer,
    notes.PoolsReverseDirection,
)


def concern_point(concern: Concern, view: View) -> Point:
    lead = concern.lead
    whole = _whole(lead, view)
    others = [
        n for n in lead.notes if not isinstance(n, (*_OF_CHANCE, *_OF_POOLS, notes.IntervalCrossesBound))
    ]
    text = words.sentence(lead, view.voice)
    details = {
        "Why" if lead.verdict == "inconclusive" else "Note": list(map(finding_note, others)),
        "How sure": list(_how_sure(lead, view)),
        "Where": [*_stages(lead, whole, view), *_pools(lead, whole, view)],
        "Over time": [trend(whole)] if whole and whole.trend else [],
        "With the controls": list(_controls(lead, whole, view)),
        "Also": list(_also(concern, whole)),
    }
    return Point(_status(concern), _title(lead, view), text, _said(details))


def _status(concern: Concern) -> str:
    """A pool that does not count by itself takes the status of the combined finding, if that did not pass."""
    counted = (
        f for f in concern.findings if f.verdict != "pass" and (f.pool is None or f.gating or f.waiver)
    )
    return next(map(words.status, counted), "note")


def nearest_point(finding: Finding, view: View) -> Point:
    whole = _whole(finding, view)
    details = {
        "How sure": list(_how_sure(finding, view)),
        "Over time": [trend(whole)] if whole and whole.trend else [],
        "With the controls": list(_controls(finding, whole, view)),
    }
    return Point("pass", "Nearest to its bound", words.sentence(finding, view.voice), _said(details))


def unmitigated_point(view: View) -> Point | None:
    """A pass with a mitigation says nothing for the system as it is used today."""
    plain = next((system for system in view.systems if system.role == "baseline"), None)
    if plain is None or plain.verdict == "pass":
        return None
    missed = [f for f in plain.judged_findings if f.gating and f.verdict == plain.verdict]
    title = f"Without {view.gated.mitigation}, the system {words.OUTCOMES[plain.verdict]}"
    return (
        Point(plain.verdict, title, words.sentence(min(missed, key=weight), view.voice)) if missed else None
    )


def _said(details: dict[str, list[str]]) -> list[tuple[str, str]]:
    return [(label, " ".join(sentences)) for label, sentences in details.items() if sentences]


def _title(finding: Finding, view: View) -> str:
    metric, people = words.metric_name(finding.metric), words.candidates(finding.attribute, finding.group)
    where = f" in {finding.pool}" if finding.pool else ""
    where += f" at {words.stage_name(finding.stage)}" if finding.stage and finding.attribute else ""
    if has_note(finding, notes.GapTheOtherWay) and finding.verdict == "pass":
        return capital(f"the gap runs the other way{where}, in favour of {people}")
    if finding.verdict == "pass":
        withdraws = has_note(finding, notes.WithdrawsMoreOften)
        return capital(
            f"{people} {'withdraw more often' if withdraws else 'were out of bounds in earlier periods'}"
        )
    if has_note(finding, notes.LatestPeriodOutOfBounds, notes.PoolsOutOfBounds) and not is_out_of_bounds(
        finding
    ):
        part = "in some pools" if has_note(finding, notes.PoolsOutOfBounds) else "in the latest period"
        return capital(f"the {metric} of {people} is out of bounds {part}")
    if has_note(finding, notes.WorseThanBaseline) and not is_out_of_bounds(finding):
        return capital(f"the {words.subject(finding)} is worse than in the baseline")
    if finding.attribute is None:
        return f"The {metric} over everybody {'is out of bounds' if is_out_of_bounds(finding) else 'cannot be judged'}"
    if not is_out_of_bounds(finding):
        return capital(f"the {words.subject(finding)} cannot be judged")
    shortfall = words.shortfall_of(finding)
    doubt = ", which could be chance" * (has_note(finding, notes.WithinChance) and not finding.beyond_chance)
    if shortfall and abs(shortfall) >= 0.5:
        verb = "would be" if view.voice.simulated else "are"
        size = counted(
            round(abs(shortfall)), "place" if finding.stage not in (None, DECISION) else "selection"
        )
        side = "short" if shortfall > 0 else "ahead"
        side += " of what people with their record get" * finding.requirement.adjusted
        return capital(f"{people} {verb} about {size} {side}{where}{doubt}")
    return capital(f"the {metric} of {people} is out of bounds{where}{doubt}")


def _whole(lead: Finding, view: View) -> Finding | None:
    """The same group's finding for all pools together, on the bottom line if the metric has one."""
    alike = [f for f in view.gated.findings if _same_group(f, lead) and f.kind == lead.kind]
    return min(alike, key=lambda f: (f.stage is not None, f.check != lead.check), default=None)


def _same_group(one: Finding, other: Finding) -> bool:
    return (one.metric, one.attribute, one.group) == (other.metric, other.attribute, other.group)


def _how_sure(finding: Finding, view: View) -> Iterator[str]:
    of_chance = [finding_note(note) for note in finding.notes if isinstance(note, _OF_CHANCE)]
    p = words.p_of(finding)
    test = "" if p is None else f" ({p_equals(p)})"
    if finding.beyond_chance and not of_chance:
        yield f"This is more than chance{test}, even allowing for everything that the policy compares."
    elif finding.beyond_chance is False and finding.verdict == "fail" and not of_chance:
        yield f"Chance alone could do this{test}, but the policy decides on the {finding.requirement.decide_on}."
    yield from of_chance
    if p is not None and not finding.beyond_chance and has_note(finding, notes.WithinChance):
        yield f"Here {p_equals(p)}."
    kind, interval = finding.requirement.kind, words.shown_interval(finding)
    if finding.met_by_construction:
        yield "The mitigation set these very rates, so they are no evidence about a new round."
    elif (
        interval
        and kind.interval_field
        and (is_out_of_bounds(finding) or finding.verdict == "pass" or words.on_interval(finding))
    ):
        name = kind.label if kind.compares_groups else "value"
        crosses = finding.verdict == "pass" and any(
            interval[0] < b < interval[1] for b in words.bounds_of(finding)
        )
        limits = span(interval, 1 if suppression_of(finding) == "rounded" else 2)
        said = f"The true {name} is likely to be {limits} ({view.policy.confidence * 100:g}% interval)"
        yield f"{said}, so it could be out of bounds." if crosses else f"{said}."


def _stages(lead: Finding, whole: Finding | None, view: View) -> Iterator[str]:
    if whole is None or whole.stage is not None or view.gated.own_stage is None or lead.attribute is None:
        return
    if lead.stage is not None and whole.judged_value is not None and not whole.is_the_best:
        yield f"On the bottom line the {whole.requirement.kind.label} is {words.judged(whole)} ({words.status(whole)})."
    steps = [
        f
        for f in view.gated.findings
        if _same_group(f, whole) and f.stage and f.requirement.check == whole.check
    ]
    shares = {f.stage: f.shortfall_share for f in steps if f.shortfall_share is not None}
    if shares and (whole.shortfall or 0) > 0:
        widening = sorted(
            (stage for stage in shares if shares[stage] >= 0.05), key=lambda stage: -shares[stage]
        )
        parts = [
            f"{percent(shares[stage], 0)}{'' if at else ' arises'} {words.at_stage(stage)}"
            for at, stage in enumerate(widening)
        ]
        if len(widening) == 1 and shares[widening[0]] > 0.95:
            yield f"All of the shortfall arises {words.at_stage(widening[0])}."
        elif any(shares[stage] > 1 for stage in widening):
            yield f"The shortfall arises at {all_of([words.stage_name(stage) for stage in widening])}."
        elif parts:
            yield f"Of the shortfall on the bottom line, {all_of(parts)}."
        if narrowing := [words.stage_name(stage) for stage in shares if shares[stage] <= -0.05]:
            yield f"The gap narrows at {all_of(narrowing)}."


def _pools(lead: Finding, whole: Finding | None, view: View) -> Iterator[str]:
    if lead.pool is not None and whole and whole.judged_value is not None:
        gap = (
            "they trail no group"
            if whole.is_the_best
            else f"the {whole.requirement.kind.label} is {words.judged(whole)}"
        )
        yield f"Over all pools together {gap}{', which is within bounds' * (not is_out_of_bounds(whole))}."
        if not lead.gating and not is_out_of_bounds(whole) and has_note(whole, notes.PoolsOutOfBounds):
            yield "The policy judges the pools together, so this one stops a pass without being a fail."
    stage = lead.stage if lead.pool or whole is None else whole.stage
    pools = {f.pool: f for f in view.gated.leading_pool_findings if _same_group(f, lead) and f.stage == stage}
    ranked = sorted(
        (f for f in pools.values() if f.pool != lead.pool and people_short(f) >= 0.5), key=people_short
    )
    if ranked and is_out_of_bounds(lead):
        listed = [
            f"{f.pool} ({number(people_short(f), 0)}{', beyond chance' * bool(f.beyond_chance)})"
            for f in ranked
        ]
        yield f"The {'next ' * bool(lead.pool)}largest shortfalls are in {all_of(listed[::-1][:3])}."
    yield from (finding_note(note) for note in lead.notes if isinstance(note, _OF_POOLS))


def _controls(lead: Finding, whole: Finding | None, view: View) -> Iterator[str]:
    finding = lead if lead.adjusted or lead.pool or lead.stage else whole
    if finding is None or finding.adjusted is None or finding.is_the_best:
        return
    if finding.requirement.adjusted:
        yield f"Without them the ratio is {number(finding.ratio, 2)}."
    else:
        yield adjusted_gap(finding.adjusted, view.policy.controls)
    yield from accounted_for(finding.adjusted)
    yield from carrying_controls(finding.adjusted)


def _also(concern: Concern, whole: Finding | None) -> Iterator[str]:
    """The group's other findings, less the one that "Where" has given."""
    lead, missed = concern.lead, []
    for f in concern.findings[1:]:
        place = [words.at_stage(f.stage)] if f.stage != lead.stage else []
        place += [f"in {f.pool}"] if f.pool else []
        place += (
            ["with the controls"]
            if f.requirement.adjusted
            else ["without the controls"] * lead.requirement.adjusted
        )
        value = "" if f.judged_value is None else f" ({words.judged(f)})"
        if has_note(f, notes.GapTheOtherWay):
            yield capital(
                f"{' '.join(place)} the gap runs the other way{value}, by more than chance.".lstrip()
            )
        elif f.verdict == "pass":
            yield from (finding_note(note) for note in f.notes if isinstance(note, BESIDE_A_PASS))
        elif (
            f.group == lead.group
            and (f.pool is None or f.gating)
            and not (f is whole and (lead.pool or lead.stage))
        ):
            place += [f"for {words.requirement(f)}"] if (f.kind, f.bounds) != (lead.kind, lead.bounds) else []
            said = words.status(f) if f.judged_value is None else f"{words.judged(f)} ({words.status(f)})"
            missed.append(capital(f"{', '.join(place) or 'in another check'}: {said}."))
    yield from list(dict.fromkeys(missed))[:3]
