"""JUnit XML: a case for each check and group of the gated system."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from fairpromote.errors import printable
from fairpromote.report.batch import Batch
from fairpromote.report.first_page.about import context
from fairpromote.report.first_page.opening import headline, unmet
from fairpromote.report.view import View
from fairpromote.report.words.findings import explained, named_cases, status

_COUNTED = {"failures": "failure", "errors": "error", "skipped": "skipped"}


def render(batch: Batch) -> Iterator[bytes]:
    root = Element("testsuites", name="fairpromote")
    for view in batch.views:
        _add_suite(root, view)
    for policy in batch.unjudged:
        suite = _child(root, "testsuite", name=policy.file)
        _child(
            _child(suite, "testcase", classname=policy.file, name="policy"), "error", message=policy.message
        )
    for element in (root, *root):
        element.set("tests", str(len(element.findall(".//testcase"))))
        for attribute, tag in _COUNTED.items():
            element.set(attribute, str(len(element.findall(f".//{tag}"))))
    indent(root)
    yield tostring(root, encoding="utf-8", xml_declaration=True) + b"\n"


def _child(parent: Element, tag: str, **attributes: str) -> Element:
    """XML cannot hold control characters, even escaped."""
    return SubElement(parent, tag, {name: printable(value) for name, value in attributes.items()})


def _add_suite(root: Element, view: View) -> None:
    gated, name = view.gated, view.policy.name
    suite = _child(root, "testsuite", name=name, timestamp=view.provenance.made.strftime("%Y-%m-%dT%H:%M:%S"))
    for title, finding in named_cases(gated.judged_findings):
        # The file is part of the class, since services merge cases that share a class and a name.
        case = _child(suite, "testcase", classname=f"{name} ({view.file})", name=title)
        message = explained(finding, view.voice)
        if finding.verdict == "pass":
            SubElement(case, "system-out").text = printable(message)
        elif finding.gating:
            tag = "failure" if finding.verdict == "fail" else "error"
            _child(case, tag, type=finding.verdict, message=message).text = printable(message)
        else:
            _child(case, "skipped", message=f"{status(finding)}: {message}")
    if reasons := list(unmet(view)):
        case = _child(suite, "testcase", classname=name, name="mitigation")
        _child(case, "failure", type="fail", message=" ".join([*reasons, *gated.notes]))
    SubElement(suite, "system-out").text = "\n".join(map(printable, [headline(view), *context(view)]))
