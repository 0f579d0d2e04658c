"""A run's results, as Python callers hold them."""

from typing import Any

import pandas as pd

from fairpromote.audit.findings import Verdict
from fairpromote.errors import PolicyNotMet
from fairpromote.evaluation.results import Results
from fairpromote.report import wording
from fairpromote.report.document import to_document


class Report:
    def __init__(self, results: Results) -> None:
        self.results = results
        self.verdict: Verdict = results.verdict
        """"pass", "fail" or "inconclusive": the gated system's verdict."""

    def to_dict(self) -> dict[str, Any]:
        """The JSON report."""
        return to_document(self.results)

    def to_frame(self) -> pd.DataFrame:
        """One row for each finding of each system."""
        systems = self.to_dict()["systems"]
        return pd.DataFrame(
            {"system": s["label"], "role": s["role"], **f} for s in systems for f in s["findings"]
        )

    def raise_for_verdict(self) -> None:
        """Raise PolicyNotMet unless the gated system meets the policy."""
        if self.verdict != "pass":
            raise PolicyNotMet(wording.headline(self.results), self.verdict)

    def __bool__(self) -> bool:
        """So that `assert evaluate(...)` cannot pass a system that fails."""
        return self.verdict == "pass"

    def __repr__(self) -> str:
        return f"<Report {wording.headline(self.results)}>"
