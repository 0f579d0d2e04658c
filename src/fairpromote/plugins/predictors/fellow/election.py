"""Who is a candidate in a year, what happened next, and which earlier years may be learnt from."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from fairpromote import (
    Cohort,
    DataError,
    Floats,
    Ints,
    Labels,
    Outcome,
    Policy,
    Preparation,
    as_text,
    key,
)
from fairpromote.plugins.predictors.fellow.options import FellowOptions
from fairpromote.plugins.predictors.fellow.panel import EMPLOYER, GENDER, Panel, Snapshots, build_panel
from fairpromote.plugins.predictors.fellow.records import Records, read_records, read_years


@dataclass(frozen=True)
class Election:
    cohort: Cohort
    options: FellowOptions
    policy: Policy
    panel: Panel
    honours: pd.Series
    """Every year of election on record, by id. No factor reads the later ones."""
    known_through: int
    authors: pd.Series
    """The ids in the careers, whatever the year."""
    deciding: bool = False

    @classmethod
    def to_judge(cls, cohort: Cohort, options: FellowOptions, policy: Policy) -> "Election":
        records, known = _read(cohort, options, policy)
        if (end := options.as_of + options.horizon) > known:
            raise DataError(
                f"{cohort.table.sheet.name}, column {options.elected!r}: `as_of` and `horizon` reach {end}, but "
                f"elections are known only through {known}. Lower one; or, if nobody was elected in the later "
                "years, set `known_through`."
            )
        panel = _panel(records, options.as_of, "as_of", options, policy)
        return cls(cohort, options, policy, panel, records.elected, known, records.careers["author"])

    @classmethod
    def to_decide(cls, cohort: Cohort, options: FellowOptions, policy: Policy) -> "Election":
        records, known = _read(cohort, options, policy)
        year = options.decide_as_of or int(records.careers["year"].max())
        if year > known:
            raise DataError(
                f"The decision is as of {year}, but elections are known only through {known}. Set an earlier "
                "`decide_as_of`; or, if nobody was elected in the later years, set `known_through`."
            )
        panel = _panel(records, year, "decide_as_of", options, policy)
        return cls(
            cohort, options, policy, panel, records.elected, year, records.careers["author"], deciding=True
        )

    @property
    def as_of(self) -> int:
        return self.panel.timeline.last_year

    @cached_property
    def ids(self) -> pd.Series:
        table, column = self.cohort.table, self.policy.data.id or ""
        ids = table.ids(column)
        if (repeated := ids.duplicated().to_numpy()).any():
            table.refuse(column, repeated, "is there twice, and `fellow` needs one row for each person.")
        return ids

    @cached_property
    def last_row(self) -> Ints:
        """Each person's row of the panel for `as_of`, or -1."""
        rows = self.panel.last_rows(self.ids)
        if (rows < 0).all():
            raise DataError(
                f"{self.options.careers}: no `author_id` with a paper by {self.as_of} is among the ids of "
                f"{self.cohort.table.sheet.name}. Write the ids alike in both."
            )
        return rows

    @cached_property
    def elected(self) -> Floats:
        """Each person's year of election, or infinity."""
        years = self.honours.reindex(self.ids).to_numpy(float)
        if self.options.elected in self.cohort.table:
            years = np.fmin(years, read_years(self.cohort.table, self.options.elected, blank_allowed=True))
        return np.where(np.isnan(years), np.inf, years)

    @property
    def first_election(self) -> int:
        """Before this year there was no honour to get, so not getting it says nothing."""
        return int(self.honours.min())

    @cached_property
    def history(self) -> tuple[Ints, Ints]:
        """The panel's rows to learn from, and whose they are. Each one's outcome was known by `as_of`."""
        options = self.options
        rows, owner = self.panel.rows_up_to(self.last_row)
        year, elected = self.panel.year[rows], self.elected[owner]
        waiting, honoured = year < elected, elected <= self.as_of
        if options.task == "already_fellow":
            usable, teaches = year >= self.first_election, ~waiting
        elif options.task == "eventual_fellows":
            usable = teaches = waiting & honoured & (elected - year <= options.longest_wait)
        else:
            usable = waiting & (year >= self.first_election - 1) & (year + options.horizon <= self.as_of)
            teaches = elected - year <= options.horizon
        if not (usable & teaches).any():
            raise DataError(
                f"{self.cohort.table.sheet.name}, column {options.elected!r}: there is no election to learn "
                f"from. The first is in {self.first_election}, and candidates must be followed for "
                f"{options.horizon} years by {self.as_of}. Choose a later `as_of` or a shorter `horizon`."
            )
        return rows[usable], owner[usable]

    def _categories(self, column: str) -> Labels:
        """A protected column is read in the policy's groups, so that its spellings do not count."""
        for name, rule in self.policy.protected.items():
            if key(rule.column or name) == key(column):
                return self.cohort.attributes[name].groups
        return self.cohort.table.labels(column)

    def _inputs(self, rows: Ints, person: Ints) -> Preparation:
        features = self.panel.values.iloc[rows].reset_index(drop=True).astype(float)
        for factor, column in ((EMPLOYER, self.options.employer), (GENDER, self.options.gender)):
            if column:
                names = self._categories(column).texts("")[person]
                features[factor] = as_text(names).str.lower()
        # A forecast is judged on later elections. A decision leaves out whoever is known to have had one.
        honoured = np.isfinite(self.elected) if self.deciding else self.elected <= self.as_of
        no_paper, reason = (self.last_row < 0) & ~honoured, f"no paper by {self.as_of}"
        # Somebody who has no career in any year may be there under another id, which would be a loss.
        listed = self.ids.isin(self.authors).to_numpy()
        return Preparation(
            left_out={reason: no_paper & ~listed},
            ineligible={
                "already elected" if self.deciding else f"elected by {self.as_of}": honoured,
                reason: no_paper & listed,
            },
            features=features,
            records=Snapshots(self.panel, rows),
        )

    def preparation(self) -> Preparation:
        """The candidates of `as_of`, and after them the person-years to learn from."""
        past, owner = self.history
        people = len(self.cohort)
        rows, person = np.concatenate([self.last_row, past]), np.concatenate([np.arange(people), owner])
        is_past = np.arange(len(rows)) >= people
        year = np.where(is_past, self.panel.year[rows], self.as_of)
        watched_until, elected = np.where(is_past, self.as_of, self.known_through), self.elected[person]
        wait, seen = np.minimum(elected, watched_until) - year, elected <= watched_until
        positive = seen & (wait <= self.options.horizon)
        if self.options.task == "already_fellow":
            positive = np.where(is_past, elected <= year, positive)
        targets = pd.DataFrame({"wait": wait, "elected": seen})
        inputs, name = self._inputs(rows, person), f"elected by {self.as_of + self.options.horizon}"
        return replace(
            inputs, history=owner, outcome=Outcome(positive), outcome_name=name, targets=targets, context=self
        )

    def preparation_for(self, candidates: Cohort) -> Preparation:
        """Other people, beside the same sitting Fellows."""
        theirs = replace(self, cohort=candidates)
        return theirs._inputs(theirs.last_row, np.arange(len(candidates)))


def _read(cohort: Cohort, options: FellowOptions, policy: Policy) -> tuple[Records, int]:
    """The records, and the last year whose elections are known."""
    records = read_records(options, cohort.table, policy.data.id or "")
    if records.elected.empty:
        raise DataError(
            f"{cohort.table.sheet.name}, column {options.elected!r}: nobody has a year of election."
        )
    return records, options.known_through or int(records.elected.max())


def _panel(records: Records, year: int, option: str, options: FellowOptions, policy: Policy) -> Panel:
    if year > (last := records.careers["year"].max()):
        raise DataError(f"{options.careers}: the careers end in {last}, but `{option}` is {year}. Lower it.")
    return build_panel(records, year, options, policy.seed)
