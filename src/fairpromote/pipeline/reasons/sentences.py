"""Reasons in words. Each distinct phrase is written once, so that a million people take about a second."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fairpromote.arrays import Floats, Ints
from fairpromote.host.predictor import Predictor
from fairpromote.tables.labels import Labels
from fairpromote.tables.table import Table
from fairpromote.tables.text import TEXT, as_text

MOST_REASONS = 4
VALUE_DIGITS = 4
_POWERS = 10.0 ** np.arange(20)
_ROWS_AT_ONCE = 20_000


@dataclass(frozen=True)
class Phrases:
    """A phrase for each person: an index into `texts`."""

    codes: Ints
    texts: pa.Array

    @classmethod
    def of(cls, codes: Ints, texts: Sequence[str]) -> "Phrases":
        return cls(codes.astype(np.intp, copy=False), pa.array(texts, pa.large_string()))

    @classmethod
    def same(cls, text: str, people: int) -> "Phrases":
        return cls.of(np.zeros(people, dtype=np.int32), [text])

    @classmethod
    def of_labels(cls, labels: Labels) -> "Phrases":
        return cls.of(labels.codes + 1, ["blank", *labels.names])

    @classmethod
    def of_numbers(cls, values: Floats) -> "Phrases":
        codes, distinct = pd.factorize(values + 0.0)
        texts = pa.array(distinct).cast(pa.large_string())
        return cls(codes + 1, pa.concat_arrays([pa.array(["blank"], pa.large_string()), texts]))

    def between(self, before: str, after: str = "") -> "Phrases":
        start, end, nothing = (pa.scalar(text, pa.large_string()) for text in (before, after, ""))
        return Phrases(self.codes, pc.binary_join_element_wise(start, self.texts, end, nothing))

    def signed(self) -> "Phrases":
        return Phrases(self.codes, pc.replace_substring_regex(self.texts, r"^(\d)", r"+\1"))

    def take(self, rows: Ints) -> "Phrases":
        return Phrases(self.codes[rows], self.texts)


@dataclass(frozen=True)
class Factor:
    """One thing that may be given as a reason."""

    weight: Floats
    """The heaviest are given first, and none of zero or less."""
    phrases: Sequence[Phrases]


def to_digits(values: Floats, digits: int) -> Floats:
    """Each number to so many significant digits, or to the nearest whole one."""
    size = np.floor(np.log10(np.abs(values), out=np.zeros(len(values)), where=values != 0))
    scale = _POWERS[np.clip(digits - 1 - size, 0, len(_POWERS) - 1).astype(np.intp)]
    return np.rint(values * scale) / scale


def _told_apart(values: Floats) -> Floats:
    """With the decimals that it takes to tell these numbers apart."""
    finite = values[np.isfinite(values)]
    spread = finite.std() if len(finite) else 0
    decimals = VALUE_DIGITS - 1 - int(np.floor(np.log10(spread))) if spread > 1e-12 else VALUE_DIGITS
    return np.round(values, max(decimals, 0))


def named_values(
    name: str, values: pd.Series, table: Table, predictor: Predictor | None = None
) -> tuple[str, Phrases] | None:
    """What to call a feature, and each person's value in its own units. None for an internal feature."""
    is_number = values.dtype.kind in "iuf"
    if words := predictor and predictor.words_for(name):
        if not is_number:
            codes, distinct = pd.factorize(as_text(values))
            return words, Phrases.of_labels(Labels(codes, tuple(distinct)))
        numbers = values.to_numpy(float, na_value=np.nan)
    elif name.startswith(" ") or name not in table:
        return None
    elif is_number and table_holds_numbers(table, name):
        words, numbers = name, table.numbers(name)
    else:  # categories, yes and no, and dates, as they were typed
        return name, Phrases.of_labels(table.labels(name))
    return words, Phrases.of_numbers(_told_apart(numbers))


def table_holds_numbers(table: Table, name: str) -> bool:
    column = table.column(name)
    if column.cells.dtype.kind in "bmM" or not isinstance(column.numbers, np.ndarray):
        return False
    return bool(np.isfinite(column.numbers[table.rows]).any())


def heaviest(factors: Sequence[Factor], rows: slice = slice(None)) -> Ints:
    """For each person, the positions of the factors to give, in order, and then -1."""
    weights = np.stack([factor.weight[rows] for factor in factors], axis=1)
    order = np.argsort(-weights, axis=1, kind="stable")[:, :MOST_REASONS]
    return np.where(np.take_along_axis(weights, order, axis=1) > 0, order, -1)


def sentences(opening: Phrases, factors: Sequence[Factor], closing: Phrases) -> pd.Series:
    """For each person: the opening, the heaviest factors parted by semicolons, and the closing."""
    vocabulary = [pa.array(["", "; "], pa.large_string())]

    def start_of(phrases: Phrases) -> int:
        vocabulary.append(phrases.texts)
        return sum(map(len, vocabulary[:-1]))

    opening_at, closing_at = start_of(opening), start_of(closing)
    starts = [[start_of(phrases) for phrases in factor.phrases] for factor in factors]
    words, chunks = pa.concat_arrays(vocabulary), []
    width = 1 + max(map(len, starts), default=0)
    for first in range(0, len(opening.codes), _ROWS_AT_ONCE):
        rows = slice(first, first + _ROWS_AT_ONCE)
        pieces = [opening.codes[rows, None] + opening_at, closing.codes[rows, None] + closing_at]
        if factors:
            people = len(pieces[0])
            # The last factor, which -1 picks, is all empty phrases.
            spelt = np.zeros((len(factors) + 1, people, width), dtype=np.int32)
            spelt[:-1, :, 0] = 1
            for at, factor in enumerate(factors):
                for place, phrases in enumerate(factor.phrases):
                    spelt[at, :, place + 1] = phrases.codes[rows] + starts[at][place]
            given = spelt[heaviest(factors, rows), np.arange(people)[:, None]]
            pieces.insert(1, given.reshape(people, -1)[:, 1:])
        chunks.append(_joined(words, np.hstack(pieces, dtype=np.int32)))
    return pd.Series(pd.array(pa.chunked_array(chunks, pa.large_string()), dtype=TEXT))


def _joined(words: pa.Array, pieces: Ints) -> pa.Array:
    """Each row's words as one text. Arrow lays them end to end, so only the marks between rows are kept."""
    _, marks, text = words.take(pieces.ravel()).buffers()
    ends = np.frombuffer(marks, np.int64, pieces.size + 1)[:: pieces.shape[1]].copy()
    return pa.LargeStringArray.from_buffers(len(pieces), pa.py_buffer(ends), text)
