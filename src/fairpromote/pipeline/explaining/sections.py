"""The sections that `--explain` adds for each protected attribute."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from fairpromote.arrays import Ints, take_rows
from fairpromote.audit.auditor import Audit
from fairpromote.audit.findings import Finding
from fairpromote.host.seats import pool_codes
from fairpromote.host.sections import Section, SectionTable
from fairpromote.pipeline.explaining.bands import plain
from fairpromote.pipeline.explaining.calibration import calibration
from fairpromote.pipeline.explaining.decisions import rates_table, shortfall_table
from fairpromote.pipeline.explaining.proxies import ABOUT_PROXIES, proxies
from fairpromote.pipeline.explaining.scores import additive_parts, gap_tables
from fairpromote.pipeline.options import Progress
from fairpromote.pipeline.split import Study

_MAX_ROWS = 200_000
_NOTHING = Section(
    "Where the gap comes from",
    "This needs `controls`, or scores with features or an outcome.",
    by_group=False,
)


def explain(study: Study, audit: Audit, progress: Progress) -> list[Section]:
    # In the study's own order, so that samples and folds do not depend on the file's.
    order = study.places(study.order if study.held_out is None else study.order[study.held_out[study.order]])
    features = study.of_judged(study.features)
    features = plain(features[[name for name in features if not name.startswith(" ")]])
    sections: list[Section] = []
    for done, name in enumerate(audit.policy.protected):
        progress(f"Explaining the gap by {name}", done, len(audit.policy.protected))
        groups = audit.attributes[name].groups
        if np.count_nonzero(groups.sizes) > 1:
            sections += _Explanation(audit, name).sections(features, order[groups.known[order]])
    return sections or [_NOTHING]


@dataclass(frozen=True)
class _Explanation:
    audit: Audit
    attribute: str

    def sections(self, features: pd.DataFrame, rows: Ints) -> Iterator[Section]:
        observed, controls = self.audit.observed, self.audit.controls
        if controls is not None and controls.shape[1]:
            yield self._of_decisions(controls, rows)
        if observed.score is None or not len(rows := rows[np.isfinite(observed.score[rows])]):
            return
        is_the_score = any(np.array_equal(features, sign * observed.score[:, None]) for sign in (1, -1))
        if features.shape[1] and not is_the_score:
            yield self._of_scores(features, rows)
        if observed.outcome is not None:
            section = calibration(self.audit, self.attribute, rows)
            if all(map(self._may_show, section.tables)):
                yield section

    def _may_show(self, table: SectionTable) -> bool:
        """Bands part a group into cells of their own, which `suppress_below` covers too."""
        least = self.audit.policy.suppress_below
        if least is None or "people" not in table.columns[1:]:
            return bool(table.rows)
        people: list[Any] = [row[table.columns.index("people", 1)] for row in table.rows]
        return min(people, default=0) >= least

    def _findings(self) -> list[Finding]:
        """For each group, the finding on the system's own step that names its rival in the verdict."""
        stage = "decision" if self.audit.funnel else None
        found = [
            finding
            for finding in self.audit.findings
            if (finding.attribute, finding.stage, finding.period) == (self.attribute, stage, None)
            and finding.group not in (None, finding.reference)
            and finding.verdict != "excluded"
        ]
        found.sort(key=lambda f: (f.metric == "selection_rate", f.gating, f.verdict != "pass"))
        return list({finding.group: finding for finding in found}.values())

    def _sample(self, rows: Ints) -> tuple[Ints, str]:
        if len(rows) <= _MAX_ROWS:
            return rows, ""
        chosen = np.random.default_rng(self.audit.policy.seed).choice(rows, _MAX_ROWS, replace=False)
        return chosen, f" Measured on a random {_MAX_ROWS:,} people."

    def _proxies(self, columns: pd.DataFrame, rows: Ints) -> SectionTable:
        groups, person = self.audit.attributes[self.attribute].groups, self.audit.observed.person
        people = columns.iloc[rows], groups.take(rows), take_rows(person, rows)
        return proxies(self.attribute, *people, self.audit.policy.seed)

    def _of_decisions(self, controls: pd.DataFrame, rows: Ints) -> Section:
        groups = self.audit.attributes[self.attribute].groups.take(rows)
        selected, (sample, sampled) = self.audit.observed.selected[rows], self._sample(rows)
        tables = [
            shortfall_table(self._findings()),
            *(rates_table(str(name), cells.iloc[rows], groups, selected) for name, cells in controls.items()),
            self._proxies(controls, sample),
        ]
        text = (
            "A control accounts for part of a gap when it differs by group and bears on selection. That is "
            f"association, not cause, and a control may carry a bias of its own. {ABOUT_PROXIES}{sampled}"
        )
        return Section(
            f"What the controls say of the gap by {self.attribute}",
            text,
            list(filter(self._may_show, tables)),
        )

    def _of_scores(self, features: pd.DataFrame, rows: Ints) -> Section:
        rows, sampled = self._sample(rows)
        scores: Any = self.audit.observed.score
        groups = self.audit.attributes[self.attribute].groups.take(rows)
        code_of: dict[Any, int] = {name: code for code, name in enumerate(groups.names)}
        rivals = {code_of[finding.group]: code_of[finding.reference] for finding in self._findings()}
        parts, fit = additive_parts(features.iloc[rows], scores[rows])
        pool = pool_codes(self.audit.pools, len(scores))[0][rows]
        gaps = gap_tables(pd.DataFrame(parts, columns=features.columns), scores[rows], groups, pool, rivals)
        text = (
            f"{ABOUT_PROXIES} The gap is split by an additive fit to the scores (R² {fit:.2f}); it shows "
            f"association, not cause.{sampled}"
        )
        return Section(
            f"Where the gap by {self.attribute} comes from", text, [self._proxies(features, rows), *gaps]
        )
