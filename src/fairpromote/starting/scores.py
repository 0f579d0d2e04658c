"""The column of scores, which end of it is best, and the rule that selects from it."""

import numpy as np

from fairpromote.arrays import Floats
from fairpromote.starting import words
from fairpromote.starting.draft import Draft
from fairpromote.starting.hints import Answer
from fairpromote.tables.kinds import header_words, names_people


def find_score(draft: Draft) -> bool:
    name = draft.hints.score or _guess_column(draft)
    if name is None:
        return False
    values = draft.table.numbers(name)
    lowest_is_best = (draft.hints.best or _guess_best(draft, name, values)) == "lowest"
    draft.predictor = {
        "name": "column",
        "score": name,
        **({"lower_is_better": True} if lowest_is_best else {}),
    }
    draft.selection = draft.hints.rules or {"rule": "above_median"}
    if not draft.hints.rules:
        draft.ask(
            f"Who is selected by {name!r}?",
            Answer("the better half", {"above_median": True}),
            Answer("everybody who reaches a cutoff", typed=("cutoff", "SCORE")),
            Answer("a share of the people", typed=("share", "SHARE")),
            Answer("a number of people", typed=("seats", "NUMBER")),
        )
    draft.selected = draft.people * _roughly_selected(draft, values, -1 if lowest_is_best else 1)
    draft.use(name, f"the score: the {'lowest' if lowest_is_best else 'highest'} is best")
    return True


def _guess_column(draft: Draft) -> str | None:
    def likeness(name: str) -> tuple[bool, bool]:
        own = header_words(name)
        return bool(own & (words.SCORE | words.RANKING)), bool(own & words.FINAL)

    amounts = [
        name for name in draft.free if not names_people(draft.table, name) and draft.holds_amounts(name)
    ]
    likely = sorted(amounts, key=likeness)[::-1]  # among equals, the last column first
    if likely:
        draft.is_wild = not likeness(likely[0])[0]
        draft.ask(
            "Which column holds the score by which people are selected?",
            *(Answer(repr(name), {"score": name}) for name in likely[:4]),
            Answer("another column", typed=("score", "COLUMN")),
            *(
                []
                if draft.hints.wants_score
                else [Answer("none: audit decisions", typed=("decision", "COLUMN"))]
            ),
        )
    return next(iter(likely), None)


def _guess_best(draft: Draft, name: str, values: Floats) -> str:
    known = values[~np.isnan(values)]
    distinct, sizes = np.unique(known, return_counts=True)
    # In a ranking, of everybody or within pools, no place is commoner than the one before it.
    counts_up = np.array_equal(distinct, np.arange(1, len(distinct) + 1)) and bool(
        (np.diff(sizes) <= 0).all()
    )
    is_ranking = counts_up or bool(header_words(name) & words.RANKING)
    # Some ratings run from 1, the best, to 5.
    says_highest = draft.hints.cutoff is not None or (header_words(name) & words.SCORE and len(distinct) > 10)
    if says_highest and not is_ranking:
        return "highest"
    ends = ["lowest", "highest"] if is_ranking else ["highest", "lowest"]
    draft.ask(
        f"{name!r} runs from {distinct.min(initial=np.inf):g} to {distinct.max(initial=-np.inf):g}. Which is best?",
        *(Answer(f"the {end}", {"best": end}) for end in ends),
    )
    return ends[0]


def _roughly_selected(draft: Draft, values: Floats, sign: int) -> Floats:
    """Pools and ties aside: enough to see across which columns selection differs."""
    hints, scores = draft.hints, np.nan_to_num(sign * values, nan=-np.inf)
    if hints.cutoff is not None:
        return (scores >= sign * hints.cutoff).astype(float)
    share = hints.share or (min(hints.seats / draft.people.sum(), 1) if hints.seats else 0.5)
    line = np.quantile(scores, 1 - share, method="inverted_cdf", weights=draft.people)
    above = scores > line
    return (above if above.any() else scores >= line).astype(float)
