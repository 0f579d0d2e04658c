"""SARIF 2.1.0: a result for each finding that did not pass, at the line of its check."""

import hashlib
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import quote

from fairpromote._version import __version__
from fairpromote.audit.findings import Finding
from fairpromote.policy.document import Place, read_document
from fairpromote.policy.extends import PRESETS
from fairpromote.report.batch import Batch
from fairpromote.report.parts.summary import opening
from fairpromote.report.view import View
from fairpromote.report.words.findings import case_name, explained, metric_name, status
from fairpromote.report.words.numbers import capital

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"


def render(batch: Batch) -> Iterator[bytes]:
    rules: dict[str, str] = {}
    results = [result for view in batch.views for result in _results(view, rules)]
    notices = [{"level": "error", "message": _message(f"{p.file}: {p.message}")} for p in batch.unjudged]
    notices += [
        {"level": "note", "message": _message(line)} for v in batch.views for line in opening(v).remarks
    ]
    driver = {
        "name": "fairpromote",
        "version": __version__,
        "rules": [{"id": rule, "shortDescription": {"text": text}} for rule, text in rules.items()],
    }
    invocation = {
        "executionSuccessful": not batch.unjudged,
        "exitCode": int(batch.exit_code),
        "toolExecutionNotifications": notices,
    }
    run = {"tool": {"driver": driver}, "invocations": [invocation], "results": results}
    log = {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}
    yield json.dumps(log, indent=2, ensure_ascii=False).encode() + b"\n"


def _message(text: str) -> dict[str, str]:
    """In a SARIF message, [text](address) is a link and {0} is a placeholder."""
    if "](" in text:
        text = re.sub(r"[\\\[\]]", r"\\\g<0>", text)
    return {"text": text.replace("{", "{{").replace("}", "}}")}


def _results(view: View, rules: dict[str, str]) -> Iterator[dict[str, Any]]:
    locations = [_locations(view, place) for place in view.check_places]
    for finding in view.gated.judged_findings:
        rule = f"{finding.metric}/{finding.kind}"
        rules[rule] = capital(f"{metric_name(finding.metric)}: {finding.kind} check")
        absent = finding.pool is not None and finding.size == 0 and not finding.gating
        if finding.verdict in ("fail", "inconclusive") and not absent:
            yield _result(view, finding, rule) | {"locations": locations[finding.check]}
    if not view.gated.feasible:
        rules["mitigation"] = "The mitigation must be feasible"
        message = _message(" ".join([opening(view).summary[0], *view.gated.notes]))
        whole = _locations(view, Place(None))
        yield {"ruleId": "mitigation", "level": "error", "message": message, "locations": whole}


def _result(view: View, finding: Finding, rule: str) -> dict[str, Any]:
    identity = f"{view.file} {finding.check} {case_name(finding)}"
    result: dict[str, Any] = {
        "ruleId": rule,
        "level": "error" if finding.gating else "note" if finding.waiver else "warning",
        "message": _message(f"{status(finding).upper()}: {explained(finding)}"),
        "partialFingerprints": {"finding/v1": hashlib.sha256(identity.encode()).hexdigest()},
        "properties": {name: getattr(finding, name) for name in ("attribute", "group", "pool", "verdict")},
    }
    if waiver := finding.waiver:
        justification = f"{waiver.reason} ({waiver.owner}, until {waiver.expires})"
        result["suppressions"] = [{"kind": "external", "status": "accepted", "justification": justification}]
    return result


def _locations(view: View, place: Place) -> list[dict[str, Any]]:
    own = view.provenance.policy_path
    if place.file is None or place.file.parent == PRESETS:
        # A preset is in no repository, so its checks are shown at the line that brings them in.
        place = Place(own, _extends_line(own) if own else None)
    if place.file is None:
        return []
    file, here = place.file.resolve(), Path.cwd().resolve()
    uri = quote(file.relative_to(here).as_posix()) if file.is_relative_to(here) else file.as_uri()
    return [
        {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": {"startLine": place.line or 1}}}
    ]


def _extends_line(policy: Path) -> int | None:
    if not policy.is_file():
        return None
    place = read_document(policy, []).places.get("extends")
    return place.line if place else None
