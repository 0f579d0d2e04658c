"""Which columns are protected, and how each divides people into groups."""

from datetime import date

from fairpromote.cohort.groups import lists_several, may_be_one_group
from fairpromote.errors import listing
from fairpromote.names import key, may_mean_unknown
from fairpromote.starting import words
from fairpromote.starting.ages import AGE_LINE, headed_birth, is_headed_age, kind_by_values
from fairpromote.starting.draft import Draft, Rule
from fairpromote.starting.hints import Answer
from fairpromote.tables.kinds import header_words

SEVERAL = "Two or more"


def protected_columns(draft: Draft) -> list[str]:
    """Those that the user names, and those that say so themselves. One more attribute hides no gap in another."""
    found = [*draft.hints.protected, *(name for name in draft.free if _says_protected(draft, name))]
    if any(map(is_headed_age, found)):
        return found
    births = [name for name in draft.headed(words.BIRTH) if headed_birth(draft, name)]
    return found + [name for name in births if not header_words(name) & words.SOMEBODY_ELSE][:1]


def _says_protected(draft: Draft, name: str) -> bool:
    if header_words(name) & words.SOMEBODY_ELSE:
        return False
    if header_words(name) & words.PROTECTED or is_headed_age(name):
        return not draft.table.column(name).is_blank(draft.table.rows).all()
    values = set(map(key, draft.values(name, 6)))
    return any(pair <= values for pair in words.SEXES)


def protect(draft: Draft, name: str) -> None:
    values = list(draft.table.labels(name).names)
    # Numbered races or religions are no ages, whatever their range.
    by_values = None if header_words(name) & {*words.PROTECTED, "code"} else kind_by_values(draft, name)
    kind = headed_birth(draft, name) or ("age" if is_headed_age(name) else by_values)
    birth = kind if kind in ("year", "date") else None
    # Under religion or disability, "None" is an answer.
    is_answer = set() if kind else {"none"}
    unknown = [value for value in values if may_mean_unknown(value) and key(value) not in is_answer]
    values = [value for value in values if value not in unknown]
    rule: Rule
    if birth:
        as_of = _day_of_the_round(draft, name)
        rule = {"born": name, "as_of": as_of, "bins": [AGE_LINE]}
        rule = rule if birth == "date" else {"bins": [as_of.year - AGE_LINE + 1]}
        how = f"as age {'on ' + str(as_of) if birth == 'date' else 'in ' + str(as_of.year)}, divided at {AGE_LINE}"
    elif kind == "age" and len(values) > 6 and draft.holds_amounts(name):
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
