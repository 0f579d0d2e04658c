"""People as padded batches of careers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch

from fairpromote import Floats, Ints, People, signed_log
from fairpromote.plugins.predictors.fellow.answers import compressed
from fairpromote.plugins.predictors.fellow.deep.networks import Batch
from fairpromote.plugins.predictors.fellow.options import FellowOptions
from fairpromote.plugins.predictors.fellow.panel import GENDER, Snapshots

EMPLOYER_WIDTH = 4


@dataclass(frozen=True)
class Layout:
    """Which columns a network reads, and their scales and categories among the people it was fitted on."""

    mean: pd.Series
    spread: pd.Series
    categories: dict[str, pd.Index]
    circle: bool
    causal: bool
    """Whether a year's output is blind to later years, so that one sequence serves all of a person's entries."""

    @classmethod
    def of(cls, people: People, options: FellowOptions) -> "Layout":
        features = people.features.iloc[:, :0] if options.model == "gcn" else compressed(people.features)
        numbers = features.select_dtypes("number")
        texts = {name: column for name, column in features.items() if name not in numbers}
        categories = {name: pd.Index(sorted(set(column.dropna()) - {""})) for name, column in texts.items()}
        spread = numbers.std(ddof=0)
        circle = "circle" in people.records.panel.factors and "circle" in options.wanted_factors
        causal = options.model != "attention_rnn"
        return cls(numbers.mean(), spread.where(spread > 1e-6, 1.0), categories, circle, causal)

    @property
    def embeddings(self) -> list[tuple[int, int]]:
        return [
            (len(names) + 1, 1 if column == GENDER else EMPLOYER_WIDTH)
            for column, names in self.categories.items()
        ]


class Sequences:
    """The careers that some entries need. Each entry is a year of one of them."""

    def __init__(self, people: People, layout: Layout, device: torch.device) -> None:
        snapshots: Snapshots = people.records
        self._panel, self._layout, self._device = snapshots.panel, layout, device
        panel, row, columns = snapshots.panel, snapshots.row, list(layout.mean.index)
        self._values = panel.values.reindex(columns=columns, fill_value=0).to_numpy(np.float32)
        keys = panel.author[row] if layout.causal else np.arange(len(row))
        _, first, self.sequence, entries = np.unique(
            keys, return_index=True, return_inverse=True, return_counts=True
        )
        self.place = panel.age[row]
        self._start = panel.start[panel.author[row[first]]]
        self.length = np.zeros(len(first), dtype=np.int64)
        np.maximum.at(self.length, self.sequence, self.place + 1)
        # Where a mitigation or an explanation has moved somebody's features, their whole career moves alike.
        self._shift = np.zeros((len(first), len(columns)), dtype=np.float32)
        moved = people.features[columns].to_numpy(np.float32) - self._values[row]
        np.add.at(self._shift, self.sequence, moved / entries[self.sequence, None].astype(np.float32))
        self._categories = np.zeros((len(first), len(layout.categories)), dtype=np.int64)
        for at, (column, names) in enumerate(layout.categories.items()):
            self._categories[:, at] = names.get_indexer(people.features[column].iloc[first]) + 1
        self._by_sequence, self._entries = np.argsort(self.sequence, kind="stable"), entries
        self._ends = np.cumsum(entries)

    def __len__(self) -> int:
        return len(self.length)

    def in_batches(self, chosen: Ints, size: int) -> Iterator[Ints]:
        """Like lengths together, so that little work goes on padding."""
        ordered = chosen[np.argsort(self.length[chosen], kind="stable")]
        return (ordered[start : start + size] for start in range(0, len(ordered), size))

    def entries_of(self, chosen: Ints) -> tuple[Ints, Ints]:
        """The entries in these sequences, and which of the chosen each is in."""
        counts = self._entries[chosen]
        within = np.repeat(np.arange(len(chosen)), counts)
        shift = self._ends[chosen] - np.cumsum(counts)
        return self._by_sequence[shift[within] + np.arange(len(within))], within

    def batch(self, chosen: Ints, hidden: Sequence[str] = ()) -> Batch:
        """`hidden` numbers are at their mean and categories unknown; "circle" empties the GCN's input."""
        length, layout = self.length[chosen], self._layout
        rows = self._start[chosen, None] + np.minimum(np.arange(length.max()), length[:, None] - 1)
        numbers = self._values[rows] + self._shift[chosen, None]
        numbers = (signed_log(numbers) - layout.mean.to_numpy()) / layout.spread.to_numpy()
        numbers[..., layout.mean.index.isin(hidden)] = 0
        categories = np.where([name in hidden for name in layout.categories], 0, self._categories[chosen])
        circles = self._panel.circles[rows] * ("circle" not in hidden) if layout.circle else None
        return Batch(
            self.tensor(numbers),
            torch.as_tensor(categories, device=self._device),
            None if circles is None else self.tensor(circles),
            torch.as_tensor(length, device=self._device),
        )

    def tensor(self, values: Floats | np.ndarray) -> torch.Tensor:
        return torch.tensor(values, dtype=torch.float32, device=self._device)
