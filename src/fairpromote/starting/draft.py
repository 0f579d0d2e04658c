"""A policy in the making, with what is known of each column of its table."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from fairpromote.arrays import Floats
from fairpromote.names import NOT_AVAILABLE, key
from fairpromote.starting.hints import Answer, Hints, Question
from fairpromote.tables.kinds import header_words, holds_amounts
from fairpromote.tables.table import Table

Rule = dict[str, Any]


@dataclass
class Draft:
    table: Table
    hints: Hints
    data: Rule = field(default_factory=dict)
    protected: dict[str, Rule] = field(default_factory=dict)
    stages: list[Rule] = field(default_factory=list)
    predictor: Rule = field(default_factory=dict)
    selection: Rule | None = None
    period: str | None = None
    controls: list[str] = field(default_factory=list)
    gates_adjusted: bool = False
    uses: dict[str, str] = field(default_factory=dict)
    """By the `key` of each column, what it is used as or why it is left out."""
    questions: list[Question] = field(default_factory=list)
    """While there are any, the draft follows their guesses, and is not fit to be written."""
    is_wild: bool = False
    """Whether nothing in its header speaks for the guessed decision or score."""
    people: Floats = field(default_factory=lambda: np.empty(0))
    """How many people each row stands for, among those who could be selected."""
    selected: Floats = field(default_factory=lambda: np.empty(0))

    def use(self, column: str, how: str) -> None:
        self.uses[key(column)] = how

    def ask(self, text: str, *answers: Answer) -> None:
        self.questions.append(Question(text, answers))

    @property
    def free(self) -> list[str]:
        """The columns that have no use yet, and that no flag names."""
        named = {*self.uses, *map(key, self.hints.columns)}
        return [name for name in self.table.columns if key(name) not in named]

    def headed(self, words: Collection[str]) -> list[str]:
        return [name for name in self.free if header_words(name) & set(words)]

    def values(self, column: str, most: int) -> list[str]:
        """Its different values, gaps aside; none if there are more than `most`."""
        if self.table.has_over(20 * most, column):
            return []
        values = [value for value in self.table.labels(column).names if key(value) not in NOT_AVAILABLE]
        return values if len(values) <= most else []

    def holds_amounts(self, column: str) -> bool:
        return holds_amounts(self.table, column)

    def numbers(self, column: str) -> Floats:
        """Those of its cells that are numbers."""
        if not self.holds_amounts(column):
            return np.empty(0)
        own = self.every_number(column)
        return own[~np.isnan(own)]

    def every_number(self, column: str) -> Floats:
        """NaN for any other cell. A stray word is no fault until the column is used."""
        values = self.table.column(column).numbers
        own = values[self.table.rows] if isinstance(values, np.ndarray) else self.table.numbers(column)
        return np.where(np.isfinite(own), own, np.nan)

    def account(self) -> list[tuple[str, str]]:
        """Every column, with what became of it."""
        return [(name, self.uses[key(name)]) for name in dict.fromkeys(self.table.columns)]
