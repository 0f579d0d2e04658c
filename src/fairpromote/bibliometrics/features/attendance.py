"""Who on the roster was found among the authors, who was not, and whose name the user must settle."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa

from fairpromote.arrays import Bools
from fairpromote.bibliometrics.database import fetch_arrays, one
from fairpromote.bibliometrics.features.corpus.model import Corpus
from fairpromote.bibliometrics.sources.records import MARK
from fairpromote.bibliometrics.sources.roster.matching import Matches
from fairpromote.bibliometrics.sources.roster.reading import ID, NOBODY, Roster
from fairpromote.errors import DataError, listing
from fairpromote.tables.text import as_text

_MOST_GROUPS = 10
_MOST_PEOPLE_SHOWN = 20
_MOST_CHOICES_SHOWN, _MOST_PAPERS_SHOWN = 6, 3


@dataclass
class Attendance:
    corpus: Corpus
    roster: Roster
    matches: Matches

    @cached_property
    def has_row(self) -> Bools:
        query = "SELECT person FROM authors WHERE is_subject AND person IS NOT NULL"
        has_row = np.zeros(len(self.roster.people), dtype=bool)
        has_row[fetch_arrays(self.corpus.database, query)["person"]] = True
        return has_row

    def table(self) -> pd.DataFrame:
        """Each person, with what became of them."""
        people, owners = self.roster.people, self.matches.owners
        status = np.where(self.has_row, "found", "not found").astype(object)
        status[[person for person in self.matches.by_name if self.has_row[person]]] = "found by name"
        status[list(self.matches.doubts)] = "to settle"
        owners = owners[self.has_row[owners["person"]]]
        profiles = owners["profile"].str.split(MARK).str[0].groupby(owners["person"].to_numpy())
        choices = {person: "; ".join(self._choices(person, None)) for person in self.matches.doubts}
        columns = {
            "name": self._names,
            "status": pd.Series(status),
            "profiles": profiles.agg(lambda own: "; ".join(filter(None, own.unique()))),
            "may_be": pd.Series(choices, dtype=object),
        }
        table = pd.DataFrame(
            {ID: people[ID]} | {name: cells.reindex(people.index) for name, cells in columns.items()}
        )
        return table.join(people[[name for name in self._groups if name not in table]])

    def refuse_doubts(self) -> None:
        doubts = sorted(self.matches.doubts)
        if not doubts:
            return
        lines = [
            f"{self.roster.path}: a name that fits more than one person is not guessed. To settle: {len(doubts):,}."
        ]
        for person in doubts[:_MOST_PEOPLE_SHOWN]:
            choices = self._choices(person, _MOST_PAPERS_SHOWN)
            more = (
                f"; or {len(choices) - _MOST_CHOICES_SHOWN} more"
                if len(choices) > _MOST_CHOICES_SHOWN
                else ""
            )
            lines.append(f"  {self._label(person)} may be {'; '.join(choices[:_MOST_CHOICES_SHOWN])}{more}")
        what = "ids" if self.corpus.source.id_pattern else "names as written here, or their papers' ids,"
        lines.append(
            f"Put each one's {what} in a column `author_id`, parted by semicolons, or `{NOBODY}` if no author is "
            "theirs. --matches FILE lists them all, and --skip-unsettled goes on without these people."
        )
        raise DataError("\n".join(lines))

    def notes(self) -> list[str]:
        """Count who is missing, and return the notes that name them and their groups."""
        corpus, name, missing = self.corpus, self.roster.path.name, ~self.has_row
        if missing.all():
            raise DataError(
                f"{self.roster.path}: none of these people is among the authors by {corpus.as_of}. "
                "Are the ids and names written the same way?"
            )
        (strangers,) = one(
            corpus.database, "SELECT count(*) FROM authors WHERE is_subject AND person IS NULL"
        )
        unsettled = len(self.matches.doubts)
        corpus.count(f"authors who are not in {name}, given blank details", strangers)
        corpus.count(f"people in {name} found by name alone", self.has_row[list(self.matches.by_name)].sum())
        corpus.count(f"people in {name} whose name is not settled, given no row", unsettled)
        corpus.count(
            f"people in {name} with no paper by {corpus.as_of}, given no row", missing.sum() - unsettled
        )
        if not missing.any():
            return []
        first = np.flatnonzero(missing)[:_MOST_CHOICES_SHOWN]
        more = (
            f" and {missing.sum() - len(first):,} more (--matches FILE lists them)"
            if missing.sum() > len(first)
            else ""
        )
        notes = [f"No row for {listing(map(self._label, first))}{more}."]
        for column in self._groups:
            cells = as_text(self.roster.people[column])
            shares = pd.Series(missing).groupby(cells.fillna("(blank)")).agg(["sum", "size"])
            # Spellings that differ only in case are one group.
            groups = shares.reset_index(names="name").groupby(
                lambda at, names=shares.index: names[at].casefold()
            )
            rows = groups.agg({"name": "first", "sum": "sum", "size": "sum"}).itertuples(
                index=False, name=None
            )
            counts = ", ".join(
                f"{group} {lost:,} of {size:,} ({lost / size:.0%})" for group, lost, size in rows
            )
            notes.append(f"  by {column}: {counts}")
        return notes

    @cached_property
    def _groups(self) -> list[str]:
        people = self.roster.people
        return [name for name in self.roster.details if 1 <= as_text(people[name]).nunique() <= _MOST_GROUPS]

    @cached_property
    def _names(self) -> pd.Series:
        return self.roster.names.drop_duplicates("person").set_index("person")["name"]

    def _label(self, person: int) -> str:
        id, name = self.roster.people[ID].iloc[person], self._names.get(person)
        return id if name in (None, id) else f"{name} ({id})"

    @cached_property
    def _evidence(self) -> dict[str, list[tuple[str, str, str]]]:
        """The name, paper and year of each authorship in doubt."""
        doubted = {profile for profiles in self.matches.doubts.values() for profile in profiles}
        self.corpus.database.register("doubted", pa.table({"author_id": pa.array(doubted, pa.string())}))
        query = """
            SELECT DISTINCT author_id, name, paper_id, year FROM raw_authorships
            JOIN (SELECT author_id, max(name) AS name FROM raw_profiles SEMI JOIN doubted USING (author_id) GROUP BY ALL)
            USING (author_id) JOIN raw_papers USING (paper_id) ORDER BY year DESC, paper_id
        """
        evidence = defaultdict(list)
        for profile, *record in self.corpus.database.sql(query).fetchall():
            evidence[profile].append(tuple(record))
        return evidence

    def _choices(self, person: int, most_papers: int | None) -> list[str]:
        choices = []
        for profile in self.matches.doubts[person]:
            records = self._evidence[profile]
            years = sorted(year for _, _, year in records if year) or ["?"]
            summary = (
                f"{len(records)} papers, {years[0]} to {years[-1]}"
                if len(records) > 1
                else f"1 paper, {years[0]}"
            )
            if self.corpus.source.id_pattern:
                choices.append(f"{profile} ({records[0][0]}: {summary})" if records else profile)
            else:
                papers = " ".join(paper for _, paper, _ in records[:most_papers])
                choices.append(f"{profile.replace(MARK, ' / ')} ({summary}: {papers})")
        return choices
