"""Every count that a report could give, as a sum over kinds of person.

A kind is an *atom*, which is a combination of groups over every attribute, in a *state*, which is all that
became of the person: their period, how far they got, and who selected them.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from fairpromote.arrays import Bools, Floats, Ints
from fairpromote.audit.auditor import Audit
from fairpromote.cohort.groups import Attribute
from fairpromote.policy.checks import DECISION


def incidence(rows: Ints, columns: Ints, shape: tuple[int, int] | None = None) -> Any:
    return sparse.csr_array((np.ones(len(rows), dtype=np.int64), (rows, columns)), shape)


def combinations(columns: Sequence[Any]) -> tuple[Ints, Ints]:
    """A number for each combination of codes that occurs, the unknown included; and a person who has each."""
    joint = np.zeros(len(columns[0]), dtype=np.int64)
    for codes in columns:
        joint = joint * (int(codes.max()) + 2) + codes + 1
        if joint.max() > 4 * len(joint):
            joint = np.unique(joint, return_inverse=True)[1]
    joint = (np.cumsum(np.bincount(joint) > 0) - 1)[joint]
    examples = np.empty(joint.max() + 1, dtype=np.int64)
    examples[joint] = np.arange(len(joint))
    return joint, examples


@dataclass(frozen=True)
class Step:
    """What is counted at one stage, or on the bottom line. Each array has an entry for everybody who entered."""

    stage: str | None
    secret: list[Bools]
    """Who is judged here, who is selected, and then other systems' selections, the outcome or withdrawals."""
    other: list[Bools]
    """What else a shown cell gives: its confusion counts, and who gains by a change of system."""


def steps_of(audits: Sequence[Audit]) -> Iterator[Step]:
    """The bottom line first. `audits` are of the same people, the gated system's first."""
    observed, funnel = audits[0].observed, audits[0].funnel
    flags = [audit.observed.selected for audit in audits]
    pairs = [one & other for at, one in enumerate(flags) for other in flags[:at][:2]]
    if observed.outcome:
        pairs += [flag & observed.outcome.positive for flag in flags]
        flags.append(observed.outcome.positive)
    if funnel is None or (stages := funnel.people.stages) is None:
        yield Step(None, [np.ones(len(observed), dtype=bool), *flags], pairs)
        return
    finalists = stages.finalists & funnel.decided

    def widened(flag: Bools) -> Bools:
        wide = np.zeros(len(finalists), dtype=bool)
        wide[finalists] = flag
        return wide

    flags, pairs = list(map(widened, flags)), list(map(widened, pairs))
    yield Step(None, [funnel.decided & ~stages.withdrew, *flags[: len(audits)]], [])
    for at, name in enumerate(stages.names):
        yield Step(
            name, [stages.decided(at), stages.passed > at, (stages.passed == at) & stages.withdrew], []
        )
    yield Step(DECISION, [finalists, *flags], pairs)


@dataclass(frozen=True)
class Groups:
    """Everybody together, then each attribute's groups."""

    members: Any
    """A sparse matrix of these by atoms."""
    names: dict[int, tuple[str | None, str | None]]
    """The attribute and group of those that reports show. The group None is the unknown."""
    worth: Floats
    """How much a reader loses if one is hidden."""
    lines: list[Ints]
    """Sets that add up to another."""

    @classmethod
    def of(cls, audit: Audit, attributes: Mapping[str, Attribute], examples: Ints) -> "Groups":
        """`examples` holds one person of each atom."""
        atoms = np.arange(len(examples))
        group_of: dict[frozenset[str], Ints] = {frozenset(): np.zeros(len(atoms), dtype=np.int64)}
        entries, lines, count = [(group_of[frozenset()], atoms)], [], 1
        names: dict[int, tuple[str | None, str | None]] = {0: (None, None)}
        worth = {0: 1000.0}
        references = {(finding.attribute, finding.reference) for finding in audit.findings}
        for name, parts in audit.policy.attributes.items():
            groups = attributes[name].groups
            # Women of unknown race are in no table, yet subtraction gives their number: they are a cell too.
            own = count + combinations([attributes[part].groups.codes[examples] for part in parts])[0]
            group_of[frozenset(parts)], count = own, int(own.max()) + 1
            entries.append((own, atoms))
            codes, listed = groups.codes[examples], own
            if len(parts) > 1 and (codes < 0).any():
                listed, count = np.where(codes < 0, count, own), count + 1
                entries.append((listed[codes < 0], atoms[codes < 0]))
                lines.append(np.unique(listed))
            for at, code in dict(zip(listed.tolist(), codes.tolist(), strict=True)).items():
                names[at] = name, groups.names[code] if code >= 0 else None
                own_worth = 0.2 if code < 0 else 1 + int(groups.sizes[code]) / len(groups.codes)
                worth[at] = (own_worth + (code >= 0 and names[at] in references)) * 6.0 ** (2 - len(parts))
        for coarse, parent in group_of.items():
            for child in (child for fine, child in group_of.items() if coarse < fine):
                lines += [np.unique(child[parent == at]) for at in np.unique(parent)]
        rows, columns = map(np.concatenate, zip(*entries, strict=True))
        members = incidence(rows, columns)
        return cls(members, names, np.array([worth.get(at, 0) for at in range(count)]), lines)
