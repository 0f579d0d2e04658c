"""What the user has said about a table, and the questions whose answers add to that."""

import math
import shlex
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Any, Literal

from fairpromote.errors import InputError
from fairpromote.names import key


@dataclass(frozen=True)
class Hints:
    """Each field is the flag of the same name."""

    protected: Sequence[str] = ()
    decision: str | None = None
    positive: Sequence[str] = ()
    missing: Literal["drop", "negative"] | None = None
    score: str | None = None
    best: Literal["highest", "lowest"] | None = None
    cutoff: float | None = None
    share: float | None = None
    seats: int | None = None
    above_median: bool = False
    count: str | None = None
    selected_count: str | None = None
    id: str | None = None
    duplicates: Literal["drop", "keep"] | None = None
    period: str | None = None
    rank: str | None = None
    order: Sequence[str] = ()
    stage: Sequence[str] = ()
    pool: Sequence[str] = ()
    control: Sequence[str] = ()
    ignore: Sequence[str] = ()
    as_of: date | None = None

    @property
    def columns(self) -> list[str]:
        single = (self.decision, self.score, self.count, self.selected_count, self.id, self.period, self.rank)
        return [*self.protected, *filter(None, single), *self.stage, *self.pool, *self.control, *self.ignore]

    @property
    def rules(self) -> dict[str, Any]:
        """The policy's `selection`, as far as it is stated."""
        rule = "above_median" if self.above_median else None
        stated = {"cutoff": self.cutoff, "share": self.share, "seats": self.seats, "rule": rule}
        return {name: value for name, value in stated.items() if value is not None}

    @property
    def wants_score(self) -> bool:
        return bool(self.score or self.best or self.rules)

    def refuse_conflicts(self) -> None:
        systems = [
            self.wants_score,
            self.decision or self.positive,
            self.selected_count,
            self.rank or self.order,
        ]
        if sum(map(bool, systems)) > 1 or len(self.rules) > 1:
            raise InputError(
                "Describe one of a --decision, a --selected-count, a --rank, or a --score with one of --cutoff, "
                "--share, --seats and --above-median."
            )
        if (self.share is not None and not 0 < self.share <= 1) or not math.isfinite(self.cutoff or 0):
            raise InputError(
                "--share runs from 0 to 1, so a quarter is 0.25; and --cutoff is a finite number."
            )
        if twice := [name for name, times in Counter(map(key, self.columns)).items() if times > 1]:
            raise InputError(f"A column has one use, and {twice[0]!r} is named twice.")

    def adding(self, flags: Mapping[str, Any]) -> "Hints":
        joined = {
            name: [*getattr(self, name), *value] for name, value in flags.items() if isinstance(value, list)
        }
        return replace(self, **{**flags, **joined})


@dataclass(frozen=True)
class Answer:
    meaning: str
    flags: Mapping[str, Any] = field(default_factory=dict)
    """By the name of the hint. A repeatable one has a list."""
    typed: tuple[str, str] | None = None
    """A hint whose value the user must give as well, and a word to stand for that value."""

    def __str__(self) -> str:
        open_flag = [f"--{self.typed[0].replace('_', '-')}", self.typed[1]] if self.typed else []
        return " ".join(filter(None, [shlex.join(arguments(self.flags)), *open_flag]))


@dataclass(frozen=True)
class Question:
    text: str
    answers: Sequence[Answer]
    """The first is the guess, and needs nothing typed."""


def arguments(flags: Mapping[str, Any]) -> list[str]:
    """The flags as words of a command line."""
    words = []
    for name, value in flags.items():
        flag = f"--{name.replace('_', '-')}"
        for one in value if isinstance(value, list | tuple) else [value]:
            if one is not None and one is not False:
                words += (
                    [flag]
                    if one is True
                    else [f"{flag}={one}"]
                    if str(one).startswith("-")
                    else [flag, str(one)]
                )
    return words
