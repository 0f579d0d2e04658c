"""The column of decisions, and the steps that come before it."""

import numpy as np

from fairpromote.arrays import Bools
from fairpromote.errors import DataError, listing
from fairpromote.names import NOT_AVAILABLE, key, meaning
from fairpromote.starting import words
from fairpromote.starting.draft import Draft, Rule
from fairpromote.starting.gaps import BEYOND_CHANCE, chance_of_gap
from fairpromote.starting.hints import Answer
from fairpromote.tables.kinds import header_words
from fairpromote.tables.yes_no import holding

_MOST_VALUES = 8
_SOMETHING_ELSE = (
    Answer("another column", typed=("decision", "COLUMN")),
    Answer("none: audit a column of scores", typed=("score", "COLUMN")),
)


def find_decision(draft: Draft) -> bool:
    hints = draft.hints
    if not hints.decision and (hints.wants_score or hints.rank):
        return False
    name = hints.decision or _guess_column(draft)
    if name is None:
        return False
    labels = draft.table.labels(name)
    values = [value for value in labels.names if key(value) not in NOT_AVAILABLE]
    positive = list(hints.positive) or _guess_positive(draft, name, values)
    negative = [value for value in values if meaning(value) not in map(meaning, positive)]
    draft.predictor = {"name": "column", "decision": name, "positive": positive}
    if set(map(meaning, negative)) - {"no"}:
        draft.predictor["negative"] = negative
    _note_fillers(draft, name)
    draft.selected = draft.people * holding(draft.table, name, positive)
    if draft.selected.sum() == draft.people.sum() and not draft.questions:
        raise DataError(
            f"{draft.table.sheet.name}, column {name!r}: everybody is selected. The table must also list those who "
            "were not."
        )
    draft.use(
        name,
        f"the decision: {listing(positive)} is selected"
        + (f", and {listing(negative)} is not" if negative else ""),
    )
    return True


def _note_fillers(draft: Draft, name: str) -> None:
    if fillers := [value for value in draft.table.labels(name).names if key(value) in NOT_AVAILABLE]:
        draft.data["blank"] = list(
            dict.fromkeys([*draft.data.get("blank", draft.table.reading.blank or ()), *fillers])
        )


def _guess_column(draft: Draft) -> str | None:
    def fit(name: str) -> int:
        """3 where the header leaves no doubt, and 0 where nothing speaks for the column."""
        own, values = header_words(name), draft.values(name, _MOST_VALUES)
        if not values or (len(values) > 2 and draft.holds_amounts(name)):  # a rating from 1 to 5
            return 0
        is_plain = bool(own - words.FILLER) and own - words.FILLER <= words.FINAL_STEP | words.VERDICT
        names_the_step = own & words.FINAL_STEP or any(
            header_words(value) & words.FINAL_STEP for value in values
        )
        if is_plain and names_the_step:
            return 3
        if is_plain or names_the_step:
            return 2
        return int(bool(own & (words.DECISION | words.NEGATION) - {"no", "over"}))

    def passes(name: str) -> float:
        return float(draft.table.labels(name).having(words.says_yes).sum()) or np.inf

    fits = {name: fit(name) for name in draft.free}
    # Of several steps, the last is the one that fewest pass.
    likely = sorted(filter(fits.get, fits), key=lambda name: (-fits[name], passes(name)))
    if list(fits.values()).count(3) == 1:
        # "Hired" or "selected" may be about another process than the one to audit.
        is_sure = header_words(likely[0]) & words.PROMOTION
        if is_sure or not (
            rivals := [name for name in fits if not fits[name] and _parts_groups(draft, name)]
        ):
            return likely[0]
        likely[1:1] = rivals
    if (
        not likely
        and not draft.headed(words.SCORE)
        and not (draft.period and "id" in draft.data and draft.headed(words.LADDER))
    ):
        likely = [name for name in draft.free[::-1] if _is_yes_no(draft, name)]
    if likely:
        draft.is_wild = not fits[likely[0]]
        answers = (answer for name in likely[:4] for answer in _as_the_decision(draft, name))
        draft.ask("Which column says who was selected in this round?", *answers, *_SOMETHING_ELSE)
    return next(iter(likely), None)


def _is_yes_no(draft: Draft, name: str) -> bool:
    return set(map(meaning, draft.values(name, 5))) == {"yes", "no"}


def _parts_groups(draft: Draft, name: str) -> bool:
    """Whether it says yes or no, and says so to some protected group more often than chance would."""
    if not _is_yes_no(draft, name):
        return False
    yes = draft.people * holding(draft.table, name, ["yes"])
    columns = [column for column, rule in draft.protected.items() if "bins" not in rule]
    return any(
        chance_of_gap(draft.table.labels(column), draft.people, yes)[0] * len(columns) < BEYOND_CHANCE
        for column in columns
    )


def _as_the_decision(draft: Draft, name: str) -> list[Answer]:
    """A word that we do not know may turn a header round, as in "Promotion blocked"."""
    unknown = header_words(name) - words.FILLER - words.DECISION
    if not (unknown and _is_yes_no(draft, name)) or words.is_negated(name) or draft.hints.positive:
        return [Answer(repr(name), {"decision": name})]
    spelt = {meaning(value): value for value in draft.values(name, 5)}
    return [
        Answer(f"{name!r}, where {spelt['yes']!r} means selected", {"decision": name}),
        Answer(f"{name!r}, where {spelt['no']!r} does", {"decision": name, "positive": [spelt["no"]]}),
    ]


def _guess_positive(draft: Draft, name: str, values: list[str]) -> list[str]:
    yes, no = list(filter(words.says_selected, values)), list(filter(words.says_no, values))
    if not no and draft.holds_amounts(name) and values[1:]:  # of 1 and 2, either may be the yes
        yes = []
    is_negated = words.is_negated(name.replace("Yes/No", "").replace("yes/no", ""))
    if yes and len(yes) + len(no) == len(values) and not is_negated:
        return yes
    if not values or len(values) > 60 or (is_negated and not no and len(values) == 1):
        raise DataError(
            f"{draft.table.sheet.name}, column {name!r}: it holds {listing(values)}. Say which means selected with "
            "--positive, or name another --decision."
        )
    likely = [value for value in values if value in yes or (words.may_say_yes(value) and key(value) != "1")]
    rarest = min(values, key=lambda value: holding(draft.table, name, [value]).sum())
    guess = (no if is_negated else likely) or [rarest]
    draft.ask(
        f"{name!r} holds {listing(values)}. Which means selected? Every other value then counts as not selected.",
        Answer(listing(guess), {"positive": guess}),
        *(Answer(repr(value), {"positive": [value]}) for value in values[:_MOST_VALUES] if [value] != guess),
    )
    return guess


def find_stages(draft: Draft) -> None:
    """An earlier step adds a check and leaves the bottom line as it was, so it is safe to go by the data."""
    hints, decision = draft.hints, draft.predictor.get("decision")
    chosen, reached = draft.selected > 0, np.ones(len(draft.table), dtype=bool)
    found = {name: _passing_values(draft, name) for name in hints.stage}
    for name in draft.headed(words.EARLIER_STEP) if "rank" not in draft.predictor else ():
        passing = list(filter(words.says_yes, draft.values(name, _MOST_VALUES)))
        passed = holding(draft.table, name, passing) if passing and not words.is_negated(name) else reached
        if decision and not passed.all() and passed[chosen].all():
            found[name] = passing
        elif not decision and not passed.all():
            draft.ask(
                f"Do only those with {listing(passing)} under {name!r} compete?",
                Answer("yes, it is an earlier stage", {"stage": [name]}),
                Answer("no, leave it out", {"ignore": [name]}),
            )
            found[name] = passing
    for name in sorted(found, key=lambda name: -holding(draft.table, name, found[name]).sum()):
        passed = holding(draft.table, name, found[name])
        if name in hints.stage or reached[passed].all():
            draft.stages.append(_stage(draft, name, found[name], reached))
            reached = reached & passed
    if decision:
        _settle_blanks(draft, decision, reached & ~draft.table.labels(decision).having(_is_stated))
    elif score := draft.predictor.get("score"):
        _settle_blanks(draft, score, reached & np.isnan(draft.table.numbers(score)))


def _is_stated(value: str) -> bool:
    return key(value) not in NOT_AVAILABLE


def _passing_values(draft: Draft, name: str) -> list[str]:
    """For a stage that the user names: those that say yes, or else those that the selected have."""
    values = draft.values(name, 60)
    of_selected = [value for value in values if draft.selected[holding(draft.table, name, [value])].any()]
    says = words.says_no if words.is_negated(name) else words.may_say_yes
    passing = [
        value
        for value in values
        if says(value)
        or ("decision" in draft.predictor and value in of_selected and not words.says_no(value))
    ]
    if not passing:
        raise DataError(
            f"{draft.table.sheet.name}, column {name!r}: nothing shows which of {listing(values)} means passed. "
            "Leave it out with --ignore, and add it to the policy's `stages` afterwards."
        )
    return passing


def _stage(draft: Draft, name: str, passing: list[str], reached: Bools) -> Rule:
    labels = draft.table.labels(name)
    others = [value for value in labels.names if _is_stated(value) and value not in passing]
    rule: Rule = {"name": f"{name} stage", "column": name} if key(name) == "decision" else {"name": name}
    rule["positive"] = passing
    negative = [value for value in others if not words.says_withdrawn(value)]
    if set(map(meaning, negative)) - {"no"}:
        rule["negative"] = negative
    if withdrawn := list(filter(words.says_withdrawn, others)):
        rule["withdrawn"] = withdrawn
    if (reached & ~labels.having(_is_stated)).any():
        rule["missing"] = "negative"
        _note_fillers(draft, name)
    draft.use(
        name,
        f"an earlier stage: {listing(passing)} passed"
        + (f", and {listing(withdrawn)} withdrew" if withdrawn else ""),
    )
    return rule


def _settle_blanks(draft: Draft, name: str, blank: Bools) -> None:
    if not blank.any():
        return
    values = draft.values(name, _MOST_VALUES) if "decision" in draft.predictor else []
    are_ticks = values and set(map(meaning, values)) <= set(map(meaning, draft.predictor["positive"]))
    draft.predictor["missing"] = draft.hints.missing or "negative"
    if not (draft.hints.missing or are_ticks):
        draft.ask(
            f"Rows with a blank {name!r}: {int(blank.sum()):,}. What became of these people?",
            Answer("they were not selected", {"missing": "negative"}),
            Answer("they were not in the round", {"missing": "drop"}),
        )
    if draft.predictor["missing"] == "drop":
        draft.people = draft.people * ~blank
    draft.use(
        name,
        draft.uses[key(name)]
        + ("; a blank is left out" if draft.predictor["missing"] == "drop" else "; a blank is not selected"),
    )
