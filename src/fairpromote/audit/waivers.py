"""Waivers: a finding that one covers is still shown, but does not gate."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

from fairpromote.audit.findings import Finding
from fairpromote.audit.notes import Waived
from fairpromote.audit.requirements import Parties, Requirements
from fairpromote.policy.checks import Waiver


@dataclass(frozen=True)
class WaiverUse:
    waiver: Waiver
    state: Literal["applied", "unused", "expired"]


def with_waivers(findings: Iterable[Finding], parties: Parties) -> Iterable[Finding]:
    """The findings of one requirement, with those that miss it by leave marked."""
    pools = parties.pools.names if parties.pools and parties.requirement.each_pool else (None,)
    by_name: dict[tuple[str | None, str | None], Waiver] = {
        (pools[row], parties.attribute.groups.names[group]): waiver
        for (row, group), waiver in parties.waivers.items()
    }
    for finding in findings:
        waiver = by_name.get((finding.pool, finding.group))
        if waiver and finding.verdict in ("fail", "inconclusive"):
            yield replace(finding, waiver=waiver, gating=False, notes=(*finding.notes, Waived(waiver)))
        else:
            yield finding


def waiver_uses(requirements: Requirements, applied: list[Waiver]) -> list[WaiverUse]:
    return [
        WaiverUse(
            waiver,
            "expired"
            if waiver.expires < requirements.today
            else "applied"
            if waiver in applied
            else "unused",
        )
        for waiver in requirements.policy.waivers
    ]
