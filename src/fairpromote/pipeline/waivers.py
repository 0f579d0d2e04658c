"""What lets a team adopt the gate before it passes: waivers, and comparison with an earlier report."""

from datetime import date
from pathlib import Path

from fairpromote.audit.findings import Finding
from fairpromote.host import Section, SectionTable
from fairpromote.pipeline.baseline import compare_with_baseline
from fairpromote.pipeline.results import Results
from fairpromote.policy.checks import Waiver
from fairpromote.policy.model import CROSS, Policy
from fairpromote.tables.labels import key


def adopt(results: Results, baseline: Path | None) -> None:
    if baseline:
        compare_with_baseline(results, baseline)
    elif any(check.max_drop is not None for check in results.policy.checks):
        results.notes.append("`max_drop` was not applied: it needs an earlier report, given with --baseline.")
    if results.policy.waivers:
        _apply_waivers(results, results.provenance.made.date())


def _apply_waivers(results: Results, today: date) -> None:
    policy, states = results.policy, []
    for waiver in policy.waivers:
        used = False
        for system in results.systems if waiver.expires >= today else ():
            for finding in (*system.audit.findings, *system.audit.gating_pool_findings):
                if finding.verdict in ("fail", "inconclusive") and _covers(policy, waiver, finding):
                    finding.waiver, finding.gating = waiver, False
                    finding.notes += (f"Waived until {waiver.expires} by {waiver.owner}: {waiver.reason}",)
                    used |= system is results.gated
        state = "expired" if waiver.expires < today else "applied" if used else "unused"
        states.append({**vars(waiver), "state": state})
        if state != "applied":
            fate = f"expired on {waiver.expires} and no longer counts" if state == "expired" else "is unused"
            results.notes.append(f"The waiver for {waiver.group} on {waiver.metric} {fate}.")
    results.extras["waivers"] = states
    columns = ("metric", "attribute", "group", "owner", "expires", "state", "reason")
    rows = [[str(state[column]) for column in columns] for state in states]
    results.sections.insert(0, Section("Waivers", tables=[SectionTable("", columns, rows)], by_group=False))


def _covers(policy: Policy, waiver: Waiver, finding: Finding) -> bool:
    return (
        (finding.check, finding.kind) in policy.checks_waived_by(waiver)
        and finding.attribute == policy.find_attribute(waiver.attribute)
        and _same(finding.group, waiver.group)
        and _same(finding.pool, waiver.pool)
    )


def _same(name: str | None, typed: str | None) -> bool:
    if name is None or typed is None:
        return name is typed
    return key(name) in (key(typed), key(typed).replace(" x ", CROSS))
