"""`suppress_below`: the groups and pools of a run whose numbers a report must not give."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from fairpromote.arrays import Bools, Ints
from fairpromote.audit.auditor import Audit
from fairpromote.report.privacy.linked_tables import Tables, cells_to_hide
from fairpromote.report.privacy.mask import Mask

_Name = tuple[str | None, str | None]


def find_mask(audit: Audit, selections: Sequence[Bools], least: int) -> Mask:
    """What to hide of this cohort. `selections` holds each system's decisions, and the outcome."""
    person = audit.observed.person
    if (len(audit.observed) if person is None else len(np.unique(person))) < least:
        return Mask(everything=True, totals=True)
    atom = _combinations([audit.attributes[name].groups.codes for name in audit.policy.protected])
    layout = _Layout.of(audit, np.unique(atom, return_index=True)[1])
    members = layout.tables.members

    def people_by(side: Ints, sides: int) -> Any:
        """The distinct people of each cell, on each side of a further division."""
        if person is None:
            return members @ _incidence(atom, side, (members.shape[1], sides))
        unit = _combinations([side, person])
        units, side_of = int(unit.max()) + 1, side[np.unique(unit, return_index=True)[1]]
        present = (members @ _incidence(atom, unit, (members.shape[1], units))).sign()
        return present @ _incidence(np.arange(units), side_of, (units, sides))

    def to_hide(among: Bools, already: Collection[int] = ()) -> set[int]:
        chosen = [among, *(among & selected for selected in selections)]
        counts = np.stack([np.bincount(atom[some], minlength=members.shape[1]) for some in chosen], axis=1)
        people = people_by(among.astype(np.int64), 2).toarray()[:, 1]
        return cells_to_hide(layout.tables, counts, people, least, already)

    hidden = to_hide(np.ones(len(atom), dtype=bool))
    pools: list[str] = []
    if audit.pools:
        codes, sizes = audit.pools.codes, audit.pools.sizes
        by_pool = people_by(codes, len(sizes)).tocoo()
        closed = np.bincount(by_pool.col[by_pool.data < least], minlength=len(sizes)) > 0
        # The total less the pools shown is the hidden pools together, so that table must be safe too.
        more = 1
        while closed.any() and not closed.all():
            if to_hide(closed[codes], hidden) == hidden:
                break
            smallest = np.argsort(sizes, kind="stable")
            closed[smallest[~closed[smallest]][:more]] = True
            more *= 2
        pools = [audit.pools.names[pool] for pool in np.flatnonzero(closed)]
    return Mask(cells=frozenset(layout.names[cell] for cell in hidden), pools=frozenset(pools))


def _incidence(rows: Ints, columns: Ints, shape: tuple[int, int] | None = None) -> Any:
    return sparse.csr_array((np.ones(len(rows), dtype=np.int64), (rows, columns)), shape)


def _combinations(columns: Sequence[Ints]) -> Ints:
    """A number for each combination of codes that occurs, the unknown included."""
    joint = np.zeros(len(columns[0]), dtype=np.int64)
    for codes in columns:
        joint = np.unique(joint * (int(codes.max()) + 2) + codes + 1, return_inverse=True)[1]
    return joint


@dataclass(frozen=True)
class _Layout:
    tables: Tables
    names: dict[int, _Name]
    """The attribute and group of each cell that reports show. The group None is the unknown."""

    @classmethod
    def of(cls, audit: Audit, examples: Ints) -> "_Layout":
        """`examples` holds one person of each atom."""
        everyone = np.arange(len(examples))
        cell_of: dict[frozenset[str], Ints] = {frozenset(): np.zeros(len(examples), dtype=np.int64)}
        entries: list[tuple[Ints, Ints]] = [(cell_of[frozenset()], everyone)]
        lines, cells = [], 1
        names: dict[int, _Name] = {0: (None, None)}
        worth: dict[int, tuple[int, bool, bool, int]] = {0: (0, False, False, 0)}
        references = {(finding.attribute, finding.reference) for finding in audit.findings}
        for name, parts in audit.policy.attributes.items():
            groups = audit.attributes[name].groups
            # Women of unknown race are in no table, yet subtraction gives their number: they are a cell too.
            own = cells + _combinations([audit.attributes[part].groups.codes[examples] for part in parts])
            cell_of[frozenset(parts)], cells = own, int(own.max()) + 1
            entries.append((own, everyone))
            codes, listed = groups.codes[examples], own
            if len(parts) > 1 and (codes < 0).any():
                listed, cells = np.where(codes < 0, cells, own), cells + 1
                entries.append((listed[codes < 0], everyone[codes < 0]))
                lines.append(np.unique(listed))
            for cell, code in dict(zip(listed.tolist(), codes.tolist(), strict=True)).items():
                names[cell] = name, groups.names[code] if code >= 0 else None
                worth[cell] = (
                    len(parts),
                    code < 0,
                    names[cell] not in references,
                    -int(groups.sizes[code]) if code >= 0 else 0,
                )
        for coarse, parent in cell_of.items():
            for child in (child for fine, child in cell_of.items() if coarse < fine):
                lines += [np.unique(child[parent == cell]) for cell in np.unique(parent)]
        rows, columns = map(np.concatenate, zip(*entries, strict=True))
        members = _incidence(rows, columns)
        return cls(Tables(members, lines, sorted(worth, key=lambda cell: (worth[cell], cell))), names)
