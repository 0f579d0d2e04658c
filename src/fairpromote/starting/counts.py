"""Tables whose rows stand for many people. Read as one person a row, such a table would pass whatever it holds."""

import math

import numpy as np

from fairpromote.errors import DataError, listing
from fairpromote.names import key
from fairpromote.starting import words
from fairpromote.starting.draft import Draft
from fairpromote.starting.hints import Answer
from fairpromote.tables.kinds import header_words
from fairpromote.tables.labels import Labels, cross

_MOST_COMBINATIONS = 100_000


def find_counts(draft: Draft) -> None:
    hints = draft.hints
    draft.people = np.ones(len(draft.table))
    size = hints.count or _find_size(draft)
    if size:
        draft.data["count"], draft.people = size, np.nan_to_num(draft.table.numbers(size))
        draft.use(size, "how many people a row stands for")
    chosen = hints.selected_count or (_find_selected(draft, size) if size and not hints.wants_score else None)
    if chosen:
        draft.predictor = {"name": "column", "selected_count": chosen}
        draft.selected = np.nan_to_num(draft.table.numbers(chosen))
        draft.use(chosen, "how many of a row's people were selected")


def _is_whole(draft: Draft, name: str) -> bool:
    values = draft.numbers(name)
    return len(values) > 0 and not ((values < 0) | (values % 1 > 0)).any()


def _is_headed_as_count(name: str) -> bool:
    own = header_words(name)
    return key(name) in ("#", "number") or (bool(own & words.COUNT) and own <= words.COUNT | words.FILLER)


def _find_size(draft: Draft) -> str | None:
    def exceeds_one(name: str) -> bool:
        return bool((draft.numbers(name) > 1).any())

    amounts = list(filter(draft.holds_amounts, draft.free))
    decided = [name for name in amounts if header_words(name) & (words.FINAL_STEP | words.NEGATION)]
    decided = list(filter(exceeds_one, decided))
    is_short = len(draft.table) <= _MOST_COMBINATIONS
    grids = [name for name in amounts if is_short and _is_grid(draft, [name, *decided])]
    possible = [name for name in amounts if name in grids or _is_headed_as_count(name)]
    whole = [name for name in possible if _is_whole(draft, name) and exceeds_one(name)]
    whole.sort(key=lambda name: -draft.numbers(name).sum())
    headed = list(filter(_is_headed_as_count, whole))
    for name in headed or [name for name in whole if name not in decided]:
        may_be_a_score = key(name) == "total" and not decided
        if name in grids and headed == [name] and not may_be_a_score and "id" not in draft.data:
            return name
        if name in grids or not may_be_a_score:
            reason = "There is a row for each combination of categories. " if name in grids else ""
            draft.ask(
                f"{reason}Is {name!r} the number of people that a row stands for?",
                Answer("yes", {"count": name}),
                Answer("no, it is the score", {"score": name}),
                Answer("no, leave it out", {"ignore": [name]}),
            )
            return name
    if grids and not draft.hints.wants_score:
        advice = "Add a column of their sum" if decided[1:] else "Add a column of whole numbers of people"
        raise DataError(
            f"{draft.table.sheet.name}: with one row for each combination of categories, and {listing(grids)}, this "
            f"looks like a summary. {advice}, and name it with --count. If each row is one person, give --score, "
            "or --ignore for these columns."
        )
    return None


def _is_grid(draft: Draft, measures: list[str]) -> bool:
    """Whether the other columns are categories, with one row for each of many of their combinations."""
    table, skipped = draft.table, set(map(key, measures))
    skipped.add(key(draft.data.get("id", "")))
    headers = list(map(key, table.columns))
    others = [name for name in table.columns if key(name) not in skipped and headers.count(key(name)) == 1]
    few = max(len(table) // 2, 2)
    categories = [name for name in others if not table.has_over(few, name) or name in draft.protected]
    if not categories or any(table.has_over(1000, name) for name in categories):
        return False
    parts = [table.labels(name) for name in categories]
    combinations = math.prod(len(part.names) + (not part.known.all()) for part in parts)
    if combinations > 4 * len(table):
        return False
    return cross(parts).sizes.max(initial=0) == 1 or any(_comes_in_pairs(part, parts) for part in parts)


def _comes_in_pairs(answer: Labels, parts: list[Labels]) -> bool:
    """Whether each yes has its no. A summary's rows do, even once a column that told them apart is gone."""
    others = [part for part in parts if part is not answer]
    lead = answer.having(words.says_yes) * 1 - answer.having(words.says_no)
    return bool(others and lead.all()) and not np.bincount(cross(others).codes + 1, lead).any()


def _find_selected(draft: Draft, size: str) -> str | None:
    def is_part(name: str) -> bool:
        if (
            "%" in name
            or not _is_whole(draft, name)
            or ((values := draft.table.numbers(name)) > draft.people).any()
        ):
            return False
        # Of 0 and 1 it is a decision for the whole row, unless no other row has the same categories.
        return bool(np.nanmax(values) > 1) or _is_grid(draft, [size, name])

    stated = draft.hints.decision
    if stated:
        return stated if is_part(stated) and np.nanmax(draft.table.numbers(stated)) > 1 else None
    parts = [name for name in draft.free if not words.is_negated(name) and is_part(name)]
    plain = [
        name for name in parts if header_words(name) - words.FILLER <= words.FINAL_STEP and header_words(name)
    ]
    if len(plain) == 1 and np.nanmax(draft.table.numbers(plain[0])) > 1:
        return plain[0]
    if not plain and any(draft.values(name, 6) for name in draft.headed(words.DECISION) if name not in parts):
        return None
    parts = plain or sorted(parts, key=lambda name: np.nansum(draft.table.numbers(name)))
    if parts:
        draft.ask(
            "Which column says how many of a row's people were selected?",
            *(Answer(repr(name), {"selected_count": name}) for name in parts[:4]),
            Answer("none: a column gives one decision for all of them", typed=("decision", "COLUMN")),
        )
    return next(iter(parts), None)
