"""The groups of every attribute and intersection, as sums of *atoms*: combinations of groups over all attributes."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy import sparse

from fairpromote.arrays import Floats, Ints, joint_codes
from fairpromote.audit.auditor import Audit
from fairpromote.cohort.groups import Attribute


def incidence(rows: Ints, columns: Ints, shape: tuple[int, int] | None = None) -> Any:
    return sparse.csr_array((np.ones(len(rows), dtype=np.int64), (rows, columns)), shape)


def combinations(columns: Sequence[Any]) -> tuple[Ints, Ints]:
    """Each person's combination of codes, and a person who has each."""
    joint = joint_codes(columns)
    examples = np.empty(joint.max() + 1, dtype=np.int64)
    examples[joint] = np.arange(len(joint))
    return joint, examples


class Groups:
    """Everybody together, then each attribute's groups, numbered in one sequence."""

    def __init__(self, audit: Audit, attributes: Mapping[str, Attribute]) -> None:
        protected = list(audit.policy.protected)
        self.atom, examples = combinations([attributes[name].groups.codes for name in protected])
        self.codes = np.column_stack([attributes[name].groups.codes[examples] for name in protected])
        """Each atom's group under each protected attribute."""
        self.names: dict[int, tuple[str | None, str | None]] = {0: (None, None)}
        """The attribute and group of those that reports show. The group None is the unknown."""
        self.lines: list[Ints] = []
        """Sets of groups that add up to another."""
        self._radix, self._sets = self.codes.max(axis=0) + 2, list[tuple[list[int], Ints, int, int | None]]()
        group_of: dict[frozenset[str], Ints] = {frozenset(): np.zeros(len(examples), dtype=np.int64)}
        worth, count = {0: 1000.0}, 1
        references = {(finding.attribute, finding.reference) for finding in audit.findings}
        for name, parts in audit.policy.attributes.items():
            groups, positions = attributes[name].groups, [protected.index(part) for part in parts]
            # Women of unknown race are in no table, yet subtraction gives their number: they are a group too.
            keys, own = np.unique(self._keys(self.codes, positions), return_inverse=True)
            group_of[frozenset(parts)] = listed = own + count
            codes = groups.codes[examples]
            unknown = count + len(keys) if len(parts) > 1 and (codes < 0).any() else None
            self._sets.append((positions, keys, count, unknown))
            count += len(keys) + (unknown is not None)
            if unknown is not None:
                listed = np.where(codes < 0, unknown, listed)
                self.lines.append(np.unique(listed))
            for at, code in dict(zip(listed.tolist(), codes.tolist(), strict=True)).items():
                self.names[at] = name, groups.names[code] if code >= 0 else None
                own_worth = 0.2 if code < 0 else 1 + int(groups.sizes[code]) / len(groups.codes)
                worth[at] = (own_worth + (code >= 0 and self.names[at] in references)) * 6.0 ** (
                    2 - len(parts)
                )
        for coarse, parent in group_of.items():
            for child in (child for fine, child in group_of.items() if coarse < fine):
                self.lines += [np.unique(child[parent == at]) for at in np.unique(parent)]
        self.worth: Floats = np.array([worth.get(at, 0) for at in range(count)])
        """How much a reader loses if one is hidden."""
        located = self.locate(self.codes)
        atoms, _ = real = np.nonzero(located < count)
        self.members = incidence(located[real], atoms)
        """A sparse matrix of groups by atoms."""

    def locate(self, codes: Ints) -> Ints:
        """The groups of people with these codes: -1 for one that nobody is in, and one past the last as a filler."""
        columns = [np.zeros(len(codes), dtype=np.int64)]
        for positions, keys, first, unknown in self._sets:
            at = np.searchsorted(keys, wanted := self._keys(codes, positions)).clip(max=len(keys) - 1)
            columns.append(np.where(keys[at] == wanted, first + at, -1))
            if unknown is not None:
                columns.append(np.where((codes[:, positions] < 0).any(axis=1), unknown, len(self.worth)))
        return np.column_stack(columns)

    def _keys(self, codes: Ints, positions: list[int]) -> Ints:
        return np.ravel_multi_index(tuple(codes[:, positions].T + 1), self._radix[positions])
