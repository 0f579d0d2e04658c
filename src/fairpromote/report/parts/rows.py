"""The account of every row that was read."""

from collections.abc import Iterator

from fairpromote.cohort.model import Account
from fairpromote.names import CROSS
from fairpromote.report.blocks import Part, Remarks, Room
from fairpromote.report.view import View
from fairpromote.report.words.numbers import capital, counted, some


def rows_account(account: Account) -> str:
    parts = [f"{counted(account.read, 'row')} read", f"{account.used:,} used"]
    if account.filtered:
        parts.append(f"{account.filtered:,} filtered out")
    return ", ".join([*parts, *(f"{rows:,} left out ({reason})" for reason, rows in account.dropped.items())])


def left_out_part(view: View, room: Room) -> Iterator[Part]:
    lines = [
        f"{capital(reason)}, by {attribute}: {some([f'{name} {n:,}' for name, n in groups.items()], room.rows)}."
        for reason, attributes in view.account.dropped_by_group.items()
        for attribute, groups in attributes.items()
        if CROSS not in attribute
    ]
    if lines:
        yield Part("People left out", [Remarks(lines)])
