"""For commands that read a table without a policy: flags for the policy's `data` keys of the same names."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from fairpromote.errors import DataError, InputError

if TYPE_CHECKING:
    from fairpromote.policy.data import Reading

Sheet = Annotated[str | None, typer.Option("--sheet", help="The worksheet of a workbook.")]
Encoding = Annotated[str | None, typer.Option("--encoding", help="The file's code page, such as cp1250.")]
Decimal = Annotated[Literal[".", ","] | None, typer.Option("--decimal", help="The decimal mark.")]
DayFirst = Annotated[bool | None, typer.Option("--day-first/--month-first", help="How to read 01/02/2026.")]
Blank = Annotated[list[str] | None, typer.Option("--blank", help="A value that means a blank. Repeatable.")]
Text = Annotated[list[str] | None, typer.Option("--text", help="A column of categories. Repeatable.")]
Totals = Annotated[
    Literal["drop", "keep"] | None, typer.Option("--totals", help="What to do with a totals row.")
]


def from_flags(**flags: Any) -> "Reading":
    from pydantic import ValidationError

    from fairpromote.policy.data import Reading

    try:
        return Reading(**{name: value for name, value in flags.items() if value not in (None, [])})
    except ValidationError as error:
        fault = error.errors()[0]
        raise InputError(f"--{fault['loc'][0]}: {fault['msg'].removeprefix('Value error, ')}.") from None


def with_flags(message: str) -> str:
    """The reader's advice names a policy's keys, and here there is no policy."""
    message = message.replace("Set `data.day_first` to true or false", "Give --day-first or --month-first")
    return re.sub(r"`(?:data|predictor)\.(\w+):?", r"`--\1", message)


@contextmanager
def naming_flags() -> Iterator[None]:
    try:
        yield
    except DataError as error:
        raise DataError(with_flags(str(error))) from None
