"""SARIF 2.1.0: a result for each finding that did not pass, at the line of its check, as GitHub reads them."""

import hashlib
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import quote

from fairpromote._version import __version__
from fairpromote.audit.findings import Finding
from fairpromote.errors import printable
from fairpromote.policy.document import Place, read_document
from fairpromote.policy.extends import PRESETS
from fairpromote.report.batch import Batch
from fairpromote.report.first_page.about import context
from fairpromote.report.first_page.opening import unmet
from fairpromote.report.view import View
from fairpromote.report.words.findings import explained, metric_name, named_cases, status
from fairpromote.report.words.numbers import capital

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_PROPERTIES = ("attribute", "group", "pool", "stage", "verdict")
_HELP = (
    "A fail is a result outside the policy's bound. Inconclusive means that the data cannot show whether the bound "
    "is met, and is no pass. Run `fairpromote evaluate POLICY --report report.html` to see where the gap arises and "
    "what to do next. To accept a finding until a date, add it to the policy's `waivers`."
)
_INFEASIBLE = (
    "The mitigation must be feasible",
    "The policy's mitigation must find a way to meet the policy's checks.",
    "Run `fairpromote evaluate POLICY --all-mitigations` to see which bounds conflict and what else can be tried.",
)


def render(batch: Batch) -> Iterator[bytes]:
    results = [result for view in batch.views for result in _results(view)]
    rules = {_rule_id(f): _rule(f) for view in batch.views for f in view.gated.judged_findings}
    if any(result["ruleId"] == "mitigation" for result in results):
        rules["mitigation"] = _described("mitigation", *_INFEASIBLE)
    notices = [{"level": "error", "message": _message(f"{p.file}: {p.message}")} for p in batch.unjudged]
    notices += [{"level": "note", "message": _message(line)} for v in batch.views for line in _remarks(v)]
    driver = {"name": "fairpromote", "version": __version__, "rules": list(rules.values())}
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
    text = printable(text)
    if "](" in text:
        text = re.sub(r"[\\\[\]]", r"\\\g<0>", text)
    return {"text": text.replace("{", "{{").replace("}", "}}")}


def _remarks(view: View) -> list[str]:
    """GitHub ignores `suppressions` and would open an alert, so a waived finding is a remark and no result."""
    return [*context(view), *(explained(f, view.voice) for f in view.gated.judged_findings if f.waiver)]


def _rule_id(finding: Finding) -> str:
    return printable(f"{finding.metric}/{finding.kind}")


def _rule(finding: Finding) -> dict[str, Any]:
    metric, kind = metric_name(finding.metric), finding.requirement.kind
    whose = (
        f"the {kind.label} between groups in their {metric}"
        if kind.compares_groups
        else f"the overall {metric}"
    )
    short = capital(f"{metric}: {finding.kind} check")
    return _described(_rule_id(finding), short, f"The policy sets a bound on {whose}.", _HELP)


def _described(rule: str, short: str, full: str, advice: str) -> dict[str, Any]:
    texts = {"shortDescription": short, "fullDescription": full, "help": advice}
    return {"id": rule, **{name: _message(text) for name, text in texts.items()}}


def _results(view: View) -> Iterator[dict[str, Any]]:
    locations = [_locations(view, place) for place in view.check_places]
    for name, finding in named_cases(view.gated.judged_findings):
        absent = finding.pool is not None and finding.size == 0 and not finding.gating
        if finding.verdict in ("fail", "inconclusive") and not absent and not finding.waiver:
            yield {
                "ruleId": _rule_id(finding),
                "level": "error" if finding.gating else "warning",
                "message": _message(f"{status(finding).upper()}: {explained(finding, view.voice)}"),
                "locations": locations[finding.check],
                "partialFingerprints": _fingerprints(view, name),
                "properties": {
                    key: (value := getattr(finding, key)) and printable(value) for key in _PROPERTIES
                },
            }
    if reasons := list(unmet(view)):
        yield {
            "ruleId": "mitigation",
            "level": "error",
            "message": _message(" ".join([*reasons, *view.gated.notes])),
            "locations": _locations(view, Place(None)),
            "partialFingerprints": _fingerprints(view, "mitigation"),
        }


def _fingerprints(view: View, name: str) -> dict[str, str]:
    """GitHub tells alerts apart by this one key. Left to itself it hashes the line, which findings share."""
    policy = view.provenance.policy_path
    digest = hashlib.sha256(f"{policy and _uri(policy)} {name}".encode()).hexdigest()
    return {"primaryLocationLineHash": f"{digest[:16]}:1"}


def _locations(view: View, place: Place) -> list[dict[str, Any]]:
    own = view.provenance.policy_path
    if place.file is None or place.file.parent == PRESETS:
        # A preset is in no repository, so its checks are shown at the line that brings them in.
        place = Place(own, _extends_line(own) if own else None)
    if place.file is None:
        return []
    where = {"artifactLocation": {"uri": _uri(place.file)}, "region": {"startLine": place.line or 1}}
    return [{"physicalLocation": where}]


def _uri(path: Path) -> str:
    file, here = path.resolve(), Path.cwd().resolve()
    return quote(file.relative_to(here).as_posix()) if file.is_relative_to(here) else file.as_uri()


def _extends_line(policy: Path) -> int | None:
    if not policy.is_file():
        return None
    place = read_document(policy, []).places.get("extends")
    return place.line if place else None
