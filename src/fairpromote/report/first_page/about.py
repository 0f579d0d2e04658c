"""What a reader must know beside the verdict: what was read, what was judged, and what "selected" means."""

from collections.abc import Iterator

from fairpromote.policy.systems import Selection
from fairpromote.report.parts.baseline import baseline_notes
from fairpromote.report.parts.rows import rows_account
from fairpromote.report.parts.waivers import waiver_notes
from fairpromote.report.view import View
from fairpromote.report.words.numbers import counted, people, some


def context(view: View) -> list[str]:
    return [_data(view), *_selection(view), *_traits(view), *view.gated.notes, *run_notes(view)]


def run_notes(view: View) -> list[str]:
    return [*view.notes, *baseline_notes(view), *waiver_notes(view)]


def source(view: View) -> str:
    sheet = view.provenance.sheet
    name = sheet.path.name if sheet.path else "a data frame"
    return f'{name}, sheet "{sheet.worksheet}"' if sheet.worksheet else name


def outcome_meaning(view: View) -> str | None:
    """What counts as a success, with its threshold."""
    rule = view.policy.outcome
    if view.outcome_name or rule is None or view.outcome_findings is None:
        return view.outcome_name
    if rule.kind == "numeric":
        quantile = f" (its {rule.above_quantile * 100:g}th percentile)" if rule.above_quantile else ""
        return f"{rule.column} is above {view.outcome_threshold:g}{quantile}"
    return (
        f"{rule.column} is {' or '.join(rule.positive or ['yes'])}{' or higher' * (rule.kind == 'ordinal')}"
    )


def _data(view: View) -> str:
    account = view.account
    distinct = f" They are of {people(account.people)}." if account.people not in (None, account.used) else ""
    return f"From {source(view)}: {rows_account(account)}.{distinct}"


def _selection(view: View) -> Iterator[str]:
    gated, voice, said = view.gated, view.voice, []
    if gated.totals:
        judged = counted(gated.totals[1], "record") if voice.repeats else people(gated.totals[1])
        among = "who reached the decision" if gated.own_stage and not voice.repeats else "judged"
        verb = "would be" if voice.simulated else "was" if gated.totals[0] == 1 else "were"
        said.append(f"{gated.totals[0]:,} of the {judged} {among} {verb} selected.")
    if selection := view.policy.selection:
        said.append(
            f"These are not recorded decisions: they follow from the scores, by {_rule(selection, view)}."
        )
    if said:
        yield " ".join(said)
    if meaning := outcome_meaning(view):
        totals = view.outcome_totals
        yield f"A success means: {meaning}" + (f" ({totals[0]:,} of {totals[1]:,})." if totals else ".")


def _rule(selection: Selection, view: View) -> str:
    each = " in each pool" if view.policy.pools else ""
    if selection.cutoff is not None:
        rule = f"a cutoff of {selection.cutoff:g}"
    elif selection.share is not None:
        rule = f"taking the top {selection.share * 100:g}%{each}"
    elif selection.seats is not None:
        seats = "the stated seats" if isinstance(selection.seats, dict) else counted(selection.seats, "seat")
        rule = f"filling {seats}{each}"
    elif selection.rule == "above_median":
        rule = f"taking those above the median{each}"
    else:
        rule = "the cutoff that best tells successes from the rest"
    return rule + (f", as changed by {view.gated.mitigation}" if view.gated.mitigation else "")


def _traits(view: View) -> Iterator[str]:
    gated = view.gated
    if gated.group_aware:
        yield f"Group-aware: it reads a person's group. Stated basis: {view.policy.group_aware_basis}"
    if gated.randomised:
        yield "Randomised: two equal candidates can get different answers."
    parts = view.policy.attributes
    compared = {part for each in view.requirements if each.attribute for part in parts[each.attribute]}
    if unchecked := [name for name in view.policy.protected if name not in compared]:
        yield f"No check compares groups by {some(unchecked)}, so the verdict says nothing of them."
    unknown = []
    for attribute in view.policy.protected:
        selected, size = gated.unknown(attribute) or (0, 0)
        count = counted(size, "record") if view.voice.repeats else people(size)
        unknown += [f"{attribute}: {count} ({selected:,} selected)"] if size else []
    if unknown:
        yield f"Unknown {some(unknown)}, who compete but are not compared."
