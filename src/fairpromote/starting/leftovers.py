"""The columns that nothing has claimed: likely controls, and any other across which selection differs."""

import numpy as np

from fairpromote.arrays import Bools, Ints
from fairpromote.cohort.controls import is_copy
from fairpromote.errors import DataError, listing
from fairpromote.names import key
from fairpromote.starting import words
from fairpromote.starting.draft import Draft
from fairpromote.starting.gaps import BEYOND_CHANCE, chance_of_gap
from fairpromote.starting.hints import Answer
from fairpromote.tables.kinds import header_words, names_people

_MOST_CATEGORIES = 50
_MOST_CODES = 20
"""More different numbers than this are amounts."""
_MOST_CONTROLS = 10


def find_controls(draft: Draft) -> None:
    """A control adds a figure beside the plain ratio, which still gates. So a wrong one brings no pass."""
    likely = [name for name in draft.headed(words.RECORD | words.LADDER) if _can_be_control(draft, name)]
    draft.controls = [*draft.hints.control, *likely[:_MOST_CONTROLS]]
    for name in draft.controls:
        draft.use(name, "a control: people are also compared with those who are alike in it")
    # A group that is mostly where promotions are frequent can pass as a whole, and trail at every level.
    places = [
        name
        for name in draft.controls
        if header_words(name) & (words.LADDER | words.POOL) and _is_few(draft, name)
    ]
    draft.gates_adjusted = any(_chance_of_gap(draft, name)[0] < BEYOND_CHANCE for name in places)


def _can_be_control(draft: Draft, name: str) -> bool:
    own = header_words(name)
    if "decision" not in draft.predictor and "rank" not in draft.predictor:
        return False
    if own & words.AFTERWARDS or names_people(draft.table, name):
        return False
    # Categories under a header that says more, such as "Military service", could be a protected attribute.
    is_amount = draft.holds_amounts(name) and not draft.values(name, 2)
    if not is_amount and not (
        own <= words.RECORD | words.LADDER | words.OF_A_RECORD and _is_few(draft, name)
    ):
        return False
    try:
        values = draft.table.feature(name)
    except DataError:
        return False
    columns = [rule.get("born") or attribute for attribute, rule in draft.protected.items()]
    originals: list[Ints | Bools] = [
        draft.selected > 0,
        *(draft.table.labels(column).codes for column in columns),
    ]
    originals += [draft.table.labels(stage.get("column") or stage["name"]).codes for stage in draft.stages]
    return values.nunique() > 1 and not any(is_copy(values, original) for original in originals)


def _is_few(draft: Draft, name: str) -> bool:
    values = draft.values(name, min(_MOST_CATEGORIES, max(int(draft.people.sum()) // 3, 2)))
    return bool(values) and (len(values) <= _MOST_CODES or not draft.holds_amounts(name))


def _chance_of_gap(draft: Draft, name: str) -> tuple[float, str]:
    return chance_of_gap(draft.table.labels(name), draft.people, draft.selected)


def ask_about_the_rest(draft: Draft) -> None:
    """Such a column may be a protected attribute under a header that says nothing, or the pools."""
    few = [name for name in draft.free if _is_few(draft, name)]
    for name in draft.free:
        draft.use(
            name,
            "left out: selection differs across it no more than by chance" if name in few else "left out",
        )
    protects = bool(draft.protected) or any("protected" in each.answers[0].flags for each in draft.questions)
    for name in few:
        chance, gap = _chance_of_gap(draft, name)
        if chance * len(few) < BEYOND_CHANCE:
            answers = _roles(draft, name)
            draft.ask(f"Selection differs by {name!r} beyond chance: {gap}. What is it?", *answers)
            draft.use(name, "in question")
            protects |= "protected" in answers[0].flags
    if not protects:
        _ask_for_protected(draft, [name for name in few if draft.uses[key(name)] != "in question"])


def _roles(draft: Draft, name: str) -> list[Answer]:
    """The guess is never `pool`, which alone could take a gap out of the verdict."""
    roles = {
        "protected": "a protected attribute",
        "pool": "people compete only within it",
        "control": "something that may rightly count",
        "stage": "an earlier stage",
        "ignore": "none of these, or a result of the decision",
    }
    labels, chosen, passed_over = draft.table.labels(name), draft.selected > 0, draft.selected < draft.people
    yes, own = labels.having(words.says_yes), header_words(name)
    if "decision" not in draft.predictor or yes.all() or not yes[chosen].all():
        del roles["stage"]
    if not labels.known.all():
        del roles["pool"]
    is_later_step = yes.any() and not yes[passed_over].any() and own & words.DECISION
    if is_later_step or not np.isin(labels.codes[chosen], labels.codes[passed_over]).any():
        guess = "ignore" if is_later_step or own & (words.AFTERWARDS | words.DECISION) else "protected"
    elif "stage" in roles:
        guess = "stage"
    else:
        is_amount = len(labels.names) > 2 and draft.holds_amounts(name)
        guess = (
            "control"
            if is_amount or own & (words.POOL | words.LADDER | words.RECORD | words.DECISION)
            else "protected"
        )
    return [Answer(roles[role], {role: [name]}) for role in sorted(roles, key=guess.__ne__)]


def _ask_for_protected(draft: Draft, few: list[str]) -> None:
    likely = [name for name in few if draft.values(name, 12)[1:]]
    if not likely:
        raise DataError(
            f"{draft.table.sheet.name}: no column looks like a protected attribute. Name one with --protected: "
            f"the columns are {listing(draft.table.columns, 40)}."
        )
    draft.ask(
        "Nothing marks a column as a protected attribute. Whose groups are to be compared?",
        *(Answer(repr(name), {"protected": [name]}) for name in likely[:4]),
        Answer("another column", typed=("protected", "COLUMN")),
    )
