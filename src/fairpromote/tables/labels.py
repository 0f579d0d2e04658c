"""Categories as integer codes."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fairpromote.arrays import Bools, Ints, PerPerson
from fairpromote.names import CROSS, NameIndex


@dataclass(frozen=True)
class Labels(PerPerson):
    """A category for each person: an index into `names`, or -1 where it is not known."""

    codes: Ints
    names: tuple[str, ...]

    @cached_property
    def sizes(self) -> Ints:
        return np.bincount(self.codes + 1, minlength=len(self.names) + 1)[1:]

    @property
    def known(self) -> Bools:
        return self.codes >= 0

    def find(self, value: object) -> int | None:
        """The code of the category that `value` names."""
        return self._index.find(value)

    @cached_property
    def _index(self) -> NameIndex:
        return NameIndex(self.names)

    def having(self, test: Callable[[str], bool]) -> Bools:
        """Who is in a category whose name passes `test`."""
        passing = np.array([*map(test, self.names), False])
        return self.codes == passing.argmax() if passing.sum() == 1 else passing[self.codes]

    def texts(self, unknown: str | None = None) -> np.ndarray:
        """Each person's category by name."""
        return np.array([*self.names, unknown], dtype=object)[self.codes]

    def recode(self, codes: Iterable[int], names: Sequence[str]) -> "Labels":
        """Move each category to a new code."""
        moves = np.array([*codes, -1])
        unmoved = (moves[:-1] == np.arange(len(moves) - 1)).all()
        return Labels(self.codes if unmoved else moves[self.codes], tuple(names))

    def merge(self, same: Callable[[str], str]) -> "Labels":
        """Join the categories that `same` maps together, under their commonest spelling; "" is unknown."""
        keys = [same(name) for name in self.names]
        members: dict[str, list[int]] = {}
        for code in sorted(range(len(keys)), key=lambda code: (keys[code], self.names[code])):
            members.setdefault(keys[code], []).append(code)
        members.pop("", None)
        shown = [c[0] if len(c) == 1 else max(c, key=lambda code: self.sizes[code]) for c in members.values()]
        position = {name: at for at, name in enumerate(members)}
        return self.recode((position.get(k, -1) for k in keys), [self.names[code] for code in shown])

    def present(self) -> "Labels":
        """Without the categories that nobody is in."""
        used = self.sizes > 0
        if used.all():
            return self
        return self.recode(np.cumsum(used) - 1, [self.names[code] for code in np.flatnonzero(used)])


def cross(parts: Sequence[Labels]) -> Labels:
    """The combinations that occur; unknown where any part is."""
    joint = parts[0]
    for part in parts[1:]:
        width = max(len(part.names), 1)
        pairs = np.where(joint.known & part.known, joint.codes * width + part.codes + 1, 0)
        if len(joint.names) * width <= 4 * len(pairs):
            used = np.bincount(pairs, minlength=1) > 0
            used[0] = False
            found, codes = np.flatnonzero(used), (np.cumsum(used) - 1)[pairs]
        else:
            found = np.unique(pairs[pairs > 0])
            codes = np.searchsorted(found, pairs, side="right") - 1
        names = (joint.names[pair // width] + CROSS + part.names[pair % width] for pair in found - 1)
        joint = Labels(codes, tuple(names))
    return joint
