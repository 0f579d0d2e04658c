"""What the columns of a table are. Where a wrong guess could end in a pass, the draft holds a question instead."""

from collections import Counter
from dataclasses import replace

import numpy as np

from fairpromote.cohort.rows import drop_non_records, repeated_rows
from fairpromote.errors import DataError, listing
from fairpromote.names import key
from fairpromote.starting import words
from fairpromote.starting.ages import ask_about_ages
from fairpromote.starting.careers import find_promotions
from fairpromote.starting.counts import find_counts
from fairpromote.starting.decisions import find_decision, find_stages
from fairpromote.starting.draft import Draft
from fairpromote.starting.groups import protect, protected_columns
from fairpromote.starting.hints import Answer, Hints
from fairpromote.starting.leftovers import ask_about_the_rest, find_controls
from fairpromote.starting.scores import find_score
from fairpromote.tables.kinds import header_words
from fairpromote.tables.periods import read_periods
from fairpromote.tables.table import Table

_MOST_PERIODS = 200


def draft_policy(table: Table, hints: Hints) -> Draft:
    draft = Draft(table, hints)
    for name in hints.columns:
        if name not in hints.ignore or name not in table:
            table.column(name)
    for name, times in Counter(map(key, table.columns)).items():
        if times > 1 and name not in map(key, hints.ignore):
            draft.ask(
                f"{times} columns are headed {name!r}. Rename them, or leave them out?",
                Answer("leave them out", {"ignore": [name]}),
            )
            draft.use(name, "left out")
    for name in hints.ignore:
        draft.use(name, "left out, as you said")
    for name in hints.pool:
        draft.use(name, "a pool: people compete within it")

    _drop_totals(draft, protected_columns(draft))
    for name in protected_columns(draft):
        protect(draft, name)
    _find_id(draft)
    _find_period(draft)
    find_counts(draft)
    if not (draft.predictor or find_decision(draft) or find_promotions(draft) or find_score(draft)):
        raise DataError(
            f"{table.sheet.name}: no column looks like a decision or a score. Name one with --decision or --score: "
            f"the columns are {listing(table.columns, 40)}."
        )
    if draft.is_wild:  # the other questions would be about a column that is most likely the wrong one
        return draft
    _settle_repeats(draft)
    find_stages(draft)
    ask_about_ages(draft)
    find_controls(draft)
    ask_about_the_rest(draft)
    return draft


def _drop_totals(draft: Draft, categories: list[str]) -> None:
    stated = draft.table.reading
    dropping = replace(draft.table, reading=stated.model_copy(update={"totals": stated.totals or "drop"}))
    draft.table, dropped = drop_non_records(dropping, [*categories, *draft.hints.pool])
    if "totals row" in dropped:
        draft.data["totals"] = "drop"


def _find_id(draft: Draft) -> None:
    def is_id(name: str) -> bool:
        own = header_words(name)
        is_headed_so = own == {"id"} or (
            len(own) == 2 and own & words.PERSON and own & {"id", "number", "no", "code"}
        )
        return bool(is_headed_so) and not draft.table.column(name).is_blank(draft.table.rows).any()

    if name := draft.hints.id or next(filter(is_id, draft.free), None):
        draft.data["id"] = name
        draft.use(name, "identifies a person")


def _find_period(draft: Draft) -> None:
    def is_period(name: str) -> bool:
        if (
            not header_words(name) <= words.PERIOD | words.OF_A_PERIOD
            or not draft.values(name, _MOST_PERIODS)[1:]
        ):
            return False
        try:
            return bool(read_periods(draft.table, name).known.all())
        except DataError:
            return False

    found = (
        [draft.hints.period] if draft.hints.period else list(filter(is_period, draft.headed(words.PERIOD)))
    )
    if found[1:]:
        draft.ask("Which column holds the rounds?", *(Answer(repr(name), {"period": name}) for name in found))
    if found:
        draft.period = found[0]
        draft.use(found[0], "the period: each is judged, and all together")


def _settle_repeats(draft: Draft) -> None:
    if "id" not in draft.data or "rank" in draft.predictor:
        return
    person = np.asarray(draft.table.ids(draft.data["id"]).factorize()[0])
    if repeats := int(repeated_rows(draft.table, person).sum()):
        draft.data["duplicates"] = draft.hints.duplicates or "drop"
        if not draft.hints.duplicates:
            draft.ask(
                f"Rows that repeat another in every column, the id included: {repeats:,}. What are they?",
                Answer("slips: count each once", {"duplicates": "drop"}),
                Answer("separate decisions", {"duplicates": "keep"}),
            )
