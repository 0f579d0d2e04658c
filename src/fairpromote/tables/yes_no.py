"""Columns of decisions and of binary outcomes."""

from collections.abc import Sequence

import numpy as np

from fairpromote.arrays import Bools
from fairpromote.errors import DataError, listing, suggest
from fairpromote.names import NOT_AVAILABLE, meaning
from fairpromote.policy.data import Missing
from fairpromote.tables.table import Table


def read_yes_no(
    table: Table,
    name: str,
    positive: Sequence[str] | None,
    negative: Sequence[str] | None,
    section: str,
    needed: Bools | None = None,
) -> tuple[Bools, Bools]:
    """Who is positive, and whose cell is blank. `section` is where the policy states the values.

    Where an answer is not `needed`, any cell but a positive one is a no.
    """
    if needed is not None:
        is_positive, blank = holding(table, name, positive or ["yes"]), np.zeros(len(table), dtype=bool)
        blank[needed] = read_yes_no(table.take(np.flatnonzero(needed)), name, positive, negative, section)[1]
        return is_positive, blank
    labels = table.labels(name)
    found = set(map(meaning, labels.names))
    yes = set(map(meaning, positive or ["yes"]))
    # Beside 2 and with no 0, a 1 is a code, and may as well mean no.
    are_codes = "no" not in found and len(found) > 1 and all(map(str.isdecimal, labels.names))
    if positive is None and (are_codes or (found - {"yes", "no"} and "yes" not in found)):
        raise DataError(
            f"{table.sheet.name}, column {name!r}: it holds {listing(labels.names)}. "
            f"Say which is the positive value in `{section}.positive`."
        )
    # A column of nothing but "no" is a round in which nobody was chosen, not a mistyped value.
    only_the_opposite = found | yes == {"yes", "no"} and len(yes) == 1
    for value in positive or ():
        if meaning(value) not in found and not only_the_opposite:
            raise DataError(
                f"{table.sheet.name}, column {name!r}: `{section}.positive` is {value!r}, which no row has. "
                + suggest(value, labels.names)
            )
    if negative:
        no = set(map(meaning, negative))
        if no & yes:
            raise DataError(f"`{section}` lists {listing(no & yes)} as both positive and negative.")
    elif len(yes) == 1 and yes < {"yes", "no"} and not are_codes:
        no = {"yes", "no"} - yes
    else:
        others = [
            code for code, label in enumerate(labels.names) if meaning(label) not in yes | NOT_AVAILABLE
        ]
        no = {meaning(labels.names[max(others, key=lambda code: labels.sizes[code])])} if others else set()
    if found - yes - no:
        table.refuse(
            name,
            labels.having(lambda label: meaning(label) not in yes | no),
            f"is a third value beside {listing(sorted(yes | no))}. List every negative value in "
            f"`{section}.negative`; or, if it means a blank, list it in `data.blank`.",
        )
    return labels.having(lambda label: meaning(label) in yes), ~labels.known


def holding(table: Table, name: str, values: Sequence[str]) -> Bools:
    """Whose cell is one of the values."""
    meanings = set(map(meaning, values))
    return table.labels(name).having(lambda label: meaning(label) in meanings)


def blanks_to_drop(table: Table, name: str, blank: Bools, missing: Missing, section: str) -> Bools:
    """Apply a section's `missing` to its blank cells."""
    if missing == "error" and blank.any():
        table.refuse(
            name,
            blank,
            f"has no value. Fill it in, or set `{section}.missing` to `drop` (leave these people out) or "
            "`negative` (count them as a no).",
        )
    return blank & (missing == "drop")
