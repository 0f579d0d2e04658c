"""Which columns are protected, and how each divides people into groups."""

from datetime import date

import numpy as np

from fairpromote.cohort.groups import lists_several, may_be_one_group
from fairpromote.errors import listing
from fairpromote.names import key, may_mean_unknown
from fairpromote.starting import words
from fairpromote.starting.draft import Draft, Rule
from fairpromote.starting.hints import Answer
from fairpromote.tables.kinds import header_words

AGE_LINE = 40
"""Where protection by age starts in US law."""
SEVERAL = "Two or more"


def protected_columns(draft: Draft) -> list[str]:
    """Those that the user names, and those that say so themselves. One more attribute hides no gap in another."""
    found = [*draft.hints.protected, *(name for name in draft.free if _says_protected(draft, name))]
    if any(map(_is_age, found)):
        return found
    births = [name for name in draft.headed(words.BIRTH) if _birth_kind(draft, name)]
    return found + [name for name in births if not header_words(name) & words.SOMEBODY_ELSE][:1]


def _is_age(name: str) -> bool:
    return "age" in header_words(name) and not header_words(name) & words.NOT_A_PERSONS_AGE


def _says_protected(draft: Draft, name: str) -> bool:
    if header_words(name) & words.SOMEBODY_ELSE:
        return False
    if header_words(name) & words.PROTECTED or _is_age(name):
        return not draft.table.column(name).is_blank(draft.table.rows).all()
    values = set(map(key, draft.values(name, 6)))
    return any(pair <= values for pair in words.SEXES)


def _birth_kind(draft: Draft, name: str) -> str | None:
    if not header_words(name) & words.BIRTH:
        return None
    dates = draft.table.column(name).dates
    if not isinstance(dates, np.ndarray) or np.isfinite(dates).sum() > np.isinf(dates).sum():
        return "date"
    years = draft.numbers(name)
    return "year" if len(years) and 1900 < np.median(years) < 2100 else None


def protect(draft: Draft, name: str) -> None:
    labels, birth = draft.table.labels(name), _birth_kind(draft, name)
    values = list(labels.names)
    # Under religion or disability, "None" is an answer.
    is_answer = {"none"} if not (birth or _is_age(name)) else set()
    unknown = [value for value in values if may_mean_unknown(value) and key(value) not in is_answer]
    values = [value for value in values if value not in unknown]
    rule: Rule
    if birth:
        as_of = _day_of_the_round(draft, name)
        rule = {"born": name, "as_of": as_of, "bins": [AGE_LINE]}
        rule = rule if birth == "date" else {"bins": [as_of.year - AGE_LINE + 1]}
        how = f"as age {'on ' + str(as_of) if birth == 'date' else 'in ' + str(as_of.year)}, divided at {AGE_LINE}"
    elif _is_age(name) and len(values) > 6 and draft.holds_amounts(name):
        rule, how = {"bins": [AGE_LINE]}, f"divided at {AGE_LINE}"
    else:
        rule, how = _categories(values)
    if unknown:
        rule["unknown"] = unknown
    draft.protected["age" if birth == "date" and "age" not in map(key, draft.protected) else name] = rule
    draft.use(name, "; ".join(filter(None, ["protected", how, unknown and f"{listing(unknown)} is unknown"])))  # type: ignore[list-item]


def _day_of_the_round(draft: Draft, name: str) -> date:
    if draft.hints.as_of:
        return draft.hints.as_of
    today = date.today()
    draft.ask(
        f"{name!r} gives each person's age. On which day were the decisions made?",
        Answer("today", {"as_of": today}),
        Answer("another day", typed=("as_of", "YYYY-MM-DD")),
    )
    return today


def _categories(values: list[str]) -> tuple[Rule, str]:
    if len(values) > 300:
        return {}, ""
    single = set(map(key, values))
    rule: Rule = {"several": SEVERAL} if any(lists_several(value, single) for value in values) else {}
    said = [f"several values in a cell are {SEVERAL!r}"] if rule else []
    groups: dict[str, list[str]] = {}
    doubtful = "none" in single
    for value in sorted(values, key=lambda value: (-len(value), value)):
        like = [group for group in groups if may_be_one_group(key(value), key(group))]
        doubtful |= bool(like)
        home = like[0] if len(like) == 1 else SEVERAL if lists_several(value, single) else value
        groups.setdefault(home, []).append(value)
        if like:
            said.append(
                f"{value!r} is {like[0]!r}" if len(like) == 1 else f"{value!r} is none of {listing(like)}"
            )
    return {"groups": groups} if doubtful else rule, "; ".join(said)
