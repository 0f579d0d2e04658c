"""Which of the source's authors each person is: by id, by ORCID, or by a name that can be nobody else's."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from itertools import combinations

import pandas as pd

from fairpromote.bibliometrics.database import Database, reading
from fairpromote.bibliometrics.sources.cells import ORCID, RESEARCHER_ID
from fairpromote.bibliometrics.sources.records import Source
from fairpromote.bibliometrics.sources.roster.names import (
    Name,
    NameShelf,
    fits,
    nearly_fits,
    parse_name,
    spellings,
)
from fairpromote.bibliometrics.sources.roster.reading import ID, NOBODY, Roster
from fairpromote.errors import DataError, listing
from fairpromote.names import key
from fairpromote.tables.text import as_text

_ALIAS = re.compile(f"{ORCID}|{RESEARCHER_ID}")


@dataclass
class Matches:
    owners: pd.DataFrame
    """`person`, and `profile`: an author_id of the source."""
    by_name: set[int] = field(default_factory=set)
    """The people who were given a profile on their name alone."""
    doubts: dict[int, list[str]] = field(default_factory=dict)
    """For each person whose name is ambiguous, the profiles that may be theirs."""


@dataclass
class _Profile:
    id: str
    written: set[str] = field(default_factory=set)
    aliases: set[str] = field(default_factory=set)
    name: Name = ()

    @property
    def orcids(self) -> set[str]:
        return {alias for alias in self.aliases if re.fullmatch(ORCID, alias)}


def needs_profiles(roster: Roster, kind: str) -> bool:
    """Whether anybody may have to be found by more than an author's id."""
    given = roster.identifiers
    if kind == "export":
        return not given["identifier"].str.fullmatch(r"A?\d+").all() or len(roster.names) > 0
    return given["person"].nunique() < len(roster.people) or given["identifier"].str.fullmatch(ORCID).any()


def match_roster(database: Database, source: Source, roster: Roster, with_profiles: bool) -> Matches:
    given = roster.identifiers.rename(columns={"identifier": "profile"})
    # Another database's id, or a note such as "pending", is no author here.
    is_own_kind = given["profile"].str.fullmatch(source.id_pattern or NOBODY)
    direct = given[is_own_kind & (given["profile"] != NOBODY)]
    matches = Matches(direct)
    if with_profiles:
        matches = _Matcher(database, source, roster).match(direct)
    owners = matches.owners
    # In a source without ids, one entry can be two people's: namesakes on one paper.
    if source.id_pattern and not owners["profile"].is_unique:
        profile = owners["profile"][owners["profile"].duplicated()].iloc[0]
        raise _claimed_twice(roster, profile, owners["person"][owners["profile"] == profile])
    return matches


def _claimed_twice(roster: Roster, profile: str, people: Iterable[int]) -> DataError:
    who = listing(roster.people[ID].iloc[sorted(people)])
    return DataError(f"{roster.path}: the author {profile!r} would be each of {who}. Give it to one of them.")


class _Matcher:
    def __init__(self, database: Database, source: Source, roster: Roster) -> None:
        self._database, self._source, self._roster = database, source, roster
        self._given: dict[int, set[str]] = defaultdict(set)
        for person, identifier in roster.identifiers.itertuples(index=False):
            self._given[person].add(identifier)
        self._names: dict[int, Name] = defaultdict(tuple)
        for person, name in roster.names.itertuples(index=False):
            self._names[person] += spellings(name)
        self._owners: dict[str, set[int]] = defaultdict(set)
        self._settled: set[int] = set()

    def match(self, direct: pd.DataFrame) -> Matches:
        for person, profile in direct.itertuples(index=False):
            self._owners[profile].add(person)
        matches, pattern = Matches(direct), self._source.id_pattern
        # Whoever gives an id of the source's own kind has said which authors they are.
        has_id = re.compile(pattern or NOBODY).fullmatch
        self._settled = {
            person
            for person, given in self._given.items()
            if any(own == NOBODY or (has_id(own) and not _ALIAS.fullmatch(own)) for own in given)
        }
        has_aliases = any(_ALIAS.fullmatch(own) for given in self._given.values() for own in given)
        if pattern and not has_aliases and self._settled.issuperset(self._names):
            return matches
        profiles = self._read_profiles()
        told = self._by_identifier(profiles)
        self._by_name(profiles, matches, told)
        pairs = sorted((person, profile) for profile, people in self._owners.items() for person in people)
        matches.owners = pd.DataFrame(
            {
                "person": pd.Series([person for person, _ in pairs], dtype="int64"),
                "profile": as_text([profile for _, profile in pairs]),
            }
        )
        return matches

    def _read_profiles(self) -> list[_Profile]:
        with reading(self._source.files["authorships"]):
            rows = self._database.sql(
                "SELECT DISTINCT * FROM raw_profiles WHERE author_id <> '' ORDER BY ALL"
            ).fetchall()
        profiles: dict[str, _Profile] = {}
        for id, name, alias in rows:
            profile = profiles.get(id) or profiles.setdefault(id, _Profile(id))
            if name:
                profile.written.add(name)
            if alias:
                profile.aliases.add(alias)
        return list(profiles.values())

    def _orcids(self, person: int) -> set[str]:
        return {own for own in self._given[person] if re.fullmatch(ORCID, own)}

    def _is_another(self, profile: _Profile, person: int) -> bool:
        own = self._orcids(person)
        has_other_orcid = bool(own and profile.orcids and own.isdisjoint(profile.orcids))
        return has_other_orcid or bool(self._owners.get(profile.id, set()) - {person})

    def _by_identifier(self, profiles: list[_Profile]) -> set[int]:
        """Returns the people who have listed names or papers as their own, in a source without ids."""
        people_with: dict[str, set[int]] = defaultdict(set)
        for person, given in self._given.items():
            for identifier in given:
                people_with[identifier].add(person)
        on_paper: dict[str, list[_Profile]] = defaultdict(list)
        for profile in profiles:
            for alias in profile.aliases & people_with.keys():
                if not _ALIAS.fullmatch(alias):
                    on_paper[alias].append(profile)
                    continue
                if len(people_with[alias]) > 1:
                    raise _claimed_twice(self._roster, alias, people_with[alias])
                self._owners[profile.id] |= people_with[alias]
                if self._source.id_pattern:
                    self._settled |= people_with[alias]
                else:
                    self._learn_names(profile, *people_with[alias])
        if self._source.id_pattern:
            return set()
        told = set()
        for paper, authors in on_paper.items():
            for person in people_with[paper]:
                self._owners[self._author_on(paper, authors, person).id].add(person)
                told.add(person)
        spelt = {key(identifier): people for identifier, people in people_with.items() if "," in identifier}
        for profile in profiles if spelt else ():
            for name in profile.written:
                people = spelt.get(key(name), set())
                if len(people) > 1:
                    raise _claimed_twice(self._roster, name, people)
                self._owners[profile.id] |= {
                    person for person in people if not self._is_another(profile, person)
                }
                told |= people
        return told

    def _learn_names(self, profile: _Profile, person: int) -> None:
        """Many of a person's papers lack their ORCID, so the full name on those that have it must find the rest."""
        for written in profile.written:
            name, is_spelt_out = parse_name(written), any(map(str.islower, written.partition(",")[2]))
            if is_spelt_out and not fits(name, self._names[person]):
                self._names[person] += name

    def _author_on(self, paper: str, authors: list[_Profile], person: int) -> _Profile:
        for test in (fits, nearly_fits):
            for author in authors:
                if any(test(parse_name(name), self._names[person]) for name in author.written):
                    return author
        raise DataError(
            f"{self._roster.path}: no author of {paper!r} has the name of {self._roster.people[ID].iloc[person]!r}. "
            "Check the id, or add the name that they used there under `other_names`."
        )

    def _by_name(self, profiles: list[_Profile], matches: Matches, told: set[int]) -> None:
        seeking = [person for person in self._names if person not in self._settled]
        if not seeking:
            return
        parse = cache(parse_name)
        for profile in profiles:
            profile.name = tuple(reading for name in profile.written for reading in parse(name))
        shelf = NameShelf(profile.name for profile in profiles)
        fitting, nearly, claimants = {}, {}, defaultdict(set)
        for person in seeking:
            name = self._names[person]
            near = [profiles[at] for at in shelf.near(name) if not self._is_another(profiles[at], person)]
            fitting[person] = [profile for profile in near if fits(name, profile.name)]
            nearly[person] = [p for p in near if not fits(name, p.name) and nearly_fits(name, p.name)]
            for profile in fitting[person]:
                claimants[profile.id].add(person)
        for person in seeking:
            doubts = [profile.id for profile in nearly[person] if not self._owners.get(profile.id)]
            for profile in fitting[person]:
                if person in self._owners.get(profile.id, ()):
                    continue
                if self._source.id_pattern:
                    is_sure = len(fitting[person]) == 1
                else:
                    alike = [
                        profiles[at]
                        for at in shelf.near(profile.name)
                        if fits(profile.name, profiles[at].name)
                    ]
                    is_sure = self._can_be_only(person, profile, alike, fitting[person])
                if is_sure and claimants[profile.id] == {person}:
                    self._owners[profile.id].add(person)
                    matches.by_name.add(person)
                else:
                    doubts.append(profile.id)
            if doubts and person not in told:
                matches.doubts[person] = doubts

    def _can_be_only(
        self, person: int, profile: _Profile, alike: list[_Profile], fitting: list[_Profile]
    ) -> bool:
        """`Smith, J` is Jane's unless there is also a John, a Jane with another ORCID, or both a Jane A and a Jane B."""
        if len(self._orcids(person).union(*(other.orcids for other in alike))) > 1:
            return False
        families = {reading.family for reading in profile.name}
        # Under a former name, the same person is rightly unlike.
        same_family = [other for other in fitting if families & {reading.family for reading in other.name}]
        names = {other.name for other in (*alike, *same_family)}
        return (
            all(fits(self._names[person], other.name) for other in alike)
            and all(fits(profile.name, name) for name in names)
            and all(fits(*pair) for pair in combinations({other.name for other in alike}, 2))
        )
