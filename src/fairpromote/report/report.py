"""A run's results, as Python callers hold them."""

import html
import os
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from fairpromote.audit.findings import Verdict
from fairpromote.errors import PolicyNotMet
from fairpromote.files import check_outputs
from fairpromote.pipeline.results import Results
from fairpromote.report import formats
from fairpromote.report.batch import Batch
from fairpromote.report.first_page.opening import headline, summary
from fairpromote.report.formats.json import finding_records, to_document, to_plain
from fairpromote.report.view import View


class Report:
    def __init__(self, results: Results) -> None:
        self.results = results
        """Everything that the run found, with nothing suppressed."""
        self.verdict: Verdict = results.verdict
        """"pass", "fail" or "inconclusive": the gated system's verdict."""

    @cached_property
    def _view(self) -> View:
        return View(self.results)

    def to_dict(self) -> dict[str, Any]:
        """The JSON report."""
        return to_document(self._view)

    def to_frame(self) -> pd.DataFrame:
        """One row for each finding of each system."""
        return pd.DataFrame(
            {"system": system.label, "role": system.role, **finding}
            for system in self._view.systems
            for finding in to_plain(finding_records(system.all_findings()))
        )

    def to_html(self) -> str:
        return formats.as_text(Batch([self._view]), "html")

    def to_markdown(self) -> str:
        return formats.as_text(Batch([self._view]), "markdown")

    def save(self, *paths: str | os.PathLike[str]) -> None:
        """Write reports, each of the kind that its extension names: .html .json .md .xml .sarif .csv."""
        outputs, provenance = [Path(path) for path in paths], self.results.provenance
        for path in outputs:
            formats.check_report_name(path)
        check_outputs(outputs, [*provenance.files, *filter(None, [provenance.sheet.path])])
        for path in outputs:
            Batch([self._view]).save(path)

    def cases(self) -> pd.DataFrame:
        """The people who were not selected though their record says that they would be, strongest first.

        It is a list for review, and names people by id.
        """
        from fairpromote.pipeline.cases import cases

        return cases(self.results)

    def raise_for_verdict(self) -> None:
        """Raise PolicyNotMet unless the gated system meets the policy."""
        if self.verdict != "pass":
            raise PolicyNotMet(str(self), self.verdict)

    def __bool__(self) -> bool:
        """So that `assert evaluate(...)` cannot pass a system that fails."""
        return self.verdict == "pass"

    def __str__(self) -> str:
        return f"{headline(self._view)}. {summary(self._view)}"

    def __repr__(self) -> str:
        return f"<Report {self}>"

    def _repr_html_(self) -> str:
        """In a frame of its own, so that the notebook's styles and the page's stay apart."""
        style = "width: 100%; height: 42rem; border: 0; resize: vertical"
        return f'<iframe title="fairpromote report" style="{style}" srcdoc="{html.escape(self.to_html())}"></iframe>'
