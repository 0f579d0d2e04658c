"""Tables of people by period, where a promotion is a higher rank in the next one."""

import numpy as np

from fairpromote.arrays import Ints
from fairpromote.errors import DataError, listing
from fairpromote.starting import words
from fairpromote.starting.draft import Draft
from fairpromote.starting.hints import Answer
from fairpromote.tables.labels import Labels
from fairpromote.tables.periods import read_periods

_MOST_RANKS = 60


def find_promotions(draft: Draft) -> bool:
    hints, table = draft.hints, draft.table
    if hints.wants_score or not (draft.period and "id" in draft.data):
        if hints.rank or hints.order:
            raise DataError(
                f"{table.sheet.name}: --rank needs a row for each person and period. Give --id and --period."
            )
        return False
    person, period = table.ids(draft.data["id"]).factorize()[0], read_periods(table, draft.period).codes
    rows = np.lexsort([period, person])
    follows = (np.diff(person[rows]) == 0) & (np.diff(period[rows]) > 0)
    before, after = rows[:-1][follows], rows[1:][follows]

    def moves(name: str) -> int:
        codes = table.labels(name).codes
        return int((codes[before] != codes[after]).sum()) if draft.values(name, _MOST_RANKS) else 0

    likely = [hints.rank] if hints.rank else list(filter(moves, draft.headed(words.LADDER)))
    if not likely:
        return False
    name, ranks = likely[0], table.labels(likely[0])
    order = list(hints.order) or _order_of_moves(ranks, before, after)
    if not hints.order:
        draft.ask(
            f"This is a table of people by period. Is a promotion a move up in {name!r}, in this order: "
            f"{listing(order, _MOST_RANKS)}?",
            Answer("yes", {"rank": name, "order": order}),
            Answer("no, give the ranks from the lowest up", {"rank": name}, ("order", "RANK")),
            Answer("no, another column holds the rank", typed=("rank", "COLUMN")),
            Answer("no, a column says who was promoted", typed=("decision", "COLUMN")),
        )
    places = {ranks.find(rank): at for at, rank in enumerate(order)}
    level = np.array([*(places.get(code, -1) for code in range(len(ranks.names))), -1])[ranks.codes]
    draft.predictor = {"name": "promotions", "rank": name, "order": order}
    if outside := [rank for code, rank in enumerate(ranks.names) if code not in places]:
        draft.predictor["ignore"] = outside
    if not ranks.known.all():
        draft.predictor["missing"] = "drop"
    draft.people, draft.selected = np.zeros(len(table)), np.zeros(len(table))
    draft.people[before] = (level[before] >= 0) & (level[before] < len(order) - 1)
    draft.selected[before] = draft.people[before] * (level[after] > level[before])
    draft.use(
        name,
        f"the rank, from {order[0]!r} up to {order[-1]!r}"
        + (f"; {listing(outside)} is outside it" if outside else ""),
    )
    return True


def _order_of_moves(ranks: Labels, before: Ints, after: Ints) -> list[str]:
    """The order in which most moves are one step up: by least squares on each rank's height."""
    count = len(ranks.names)
    known = ranks.known[before] & ranks.known[after]
    moves = np.bincount(
        ranks.codes[before][known] * count + ranks.codes[after][known], minlength=count**2
    ).reshape(count, count)
    np.fill_diagonal(moves, 0)
    between = moves + moves.T
    heights = np.linalg.lstsq(np.diag(between.sum(axis=0)) - between, moves.sum(axis=0) - moves.sum(axis=1))[
        0
    ]
    return [ranks.names[code] for code in np.argsort(heights.round(9), kind="stable")]
