"""What the columns of a table seem to be. Every guess is written down, for the user to check."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from fairpromote.cohort.groups import MAY_MEAN_UNKNOWN, may_be_one_group
from fairpromote.cohort.rows import drop_non_records
from fairpromote.errors import DataError, listing
from fairpromote.names import NOT_AVAILABLE, key, meaning
from fairpromote.tables.kinds import header_words
from fairpromote.tables.table import Table

_PROTECTED = {
    "gender", "sex", "race", "ethnicity", "ethnic", "disability", "disabled", "veteran", "religion",
    "nationality", "orientation", "marital", "caste", "minority", "female", "woman",
}  # fmt: skip
_NOT_A_PERSONS_AGE = {"career", "academic", "paper", "account", "at"}
_NOT_THE_CANDIDATE = {"manager", "supervisor", "reviewer", "interviewer", "rater"}
# The first word of each list that heads a column wins.
_DECISIONS = (
    "promoted", "selected", "hired", "shortlisted", "decision", "promotion", "promote", "outcome", "passed",
    "approved", "accepted", "chosen", "advanced", "result", "pass", "offer",
)  # fmt: skip
_SCORES = (
    "score", "combine", "combined", "overall", "rating", "exam", "points", "probability", "performance",
)  # fmt: skip
_FINAL = {"final", "total", "overall", "combined", "composite"}
_COUNTS = ("applicants", "candidates", "headcount", "eligible", "people", "employees", "count", "n", "total")
_POOLS = ("department", "dept", "position", "division", "team", "unit", "level", "site")
_PERSONS = {"employee", "emp", "person", "staff", "candidate", "applicant", "author"}
_POSITIVE = {*_DECISIONS, "x", "success", "successful"} - {"decision", "outcome", "result"}
MAX_GUESSED_GROUPS = 12


@dataclass(frozen=True)
class Hints:
    """What the user said on the command line."""

    protected: list[str] = field(default_factory=list)
    decision: str | None = None
    positive: list[str] = field(default_factory=list)
    score: str | None = None
    cutoff: float | None = None
    share: float | None = None


@dataclass
class Draft:
    data: dict[str, Any] = field(default_factory=dict)
    protected: dict[str, dict[str, Any]] = field(default_factory=dict)
    predictor: dict[str, Any] = field(default_factory=dict)
    selection: dict[str, Any] | None = None
    pool: str | None = None
    columns: list[str] = field(default_factory=list)
    guesses: list[tuple[str, str]] = field(default_factory=list)
    """The policy's key that each is about, and the guess."""


def draft_policy(table: Table, hints: Hints) -> Draft:
    return _Guesser(table, hints).draft()


class _Guesser:
    def __init__(self, table: Table, hints: Hints) -> None:
        self.table, self.hints = table, hints
        self.result = Draft(columns=table.columns)
        for name in filter(None, (*hints.protected, hints.decision, hints.score)):
            table.column(name)
        self.taken = set(map(key, filter(None, (*hints.protected, hints.decision, hints.score))))

    def draft(self) -> Draft:
        named = self.hints.protected or self._take_all([n for n in self._free() if self._is_protected(n)])
        self._drop_totals(named)
        self._identify()
        self._count()
        self._choose_predictor()
        if not self.hints.protected:
            why = (
                "going by the header or the values"
                if named
                else "but nothing marks it as such. Use --protected"
            )
            named = named or self._any_category()
            self._guess(
                "protected", f"{listing(named, 30)} {'are' if len(named) > 1 else 'is'} protected, {why}"
            )
        self.result.protected = {name: self._groups(name) for name in named}
        self.result.pool = self._headed(_POOLS, self._free())
        return self.result

    def _guess(self, section: str, text: str) -> None:
        self.result.guesses.append((section, f"{text}."))

    @cached_property
    def _distinct_headers(self) -> list[str]:
        keys = [key(name) for name in self.table.columns]
        return [name for name in self.table.columns if keys.count(key(name)) == 1]

    def _free(self) -> list[str]:
        return [name for name in self._distinct_headers if key(name) not in self.taken]

    def _take_all(self, names: list[str]) -> list[str]:
        self.taken.update(map(key, names))
        return names

    @staticmethod
    def _headed(words: tuple[str, ...], names: list[str]) -> str | None:
        """The column that the earliest word heads: one marked final, or else the plainest."""
        for word in words:
            if found := [name for name in names if word in header_words(name)]:
                return min(found, key=lambda name: (not header_words(name) & _FINAL, len(header_words(name))))
        return None

    def _values(self, name: str, most: int) -> list[str] | None:
        """Its distinct values, if they are few."""
        if self.table.count_distinct(name) > 20 * most:
            return None
        values = [value for value in self.table.labels(name).names if key(value) not in NOT_AVAILABLE]
        return values if len(values) <= most else None

    def _is_numeric(self, name: str) -> bool:
        """Mostly, so that a stray word in a score is reported and not passed over."""
        numbers = self.table.column(name).numbers
        return not isinstance(numbers, np.ndarray) or np.isfinite(numbers).sum() > np.isinf(numbers).sum()

    def _is_protected(self, name: str) -> bool:
        words = header_words(name)
        if words & _NOT_THE_CANDIDATE:
            return False
        if words & _PROTECTED or ("age" in words and not words & _NOT_A_PERSONS_AGE):
            return True
        values = set(map(key, self._values(name, 6) or ()))
        return any(
            pair <= values for pair in ({"male", "female"}, {"man", "woman"}, {"men", "women"}, {"m", "f"})
        )

    def _any_category(self) -> list[str]:
        for name in self._free():
            if len(self._values(name, MAX_GUESSED_GROUPS) or ()) > 1 and not self._is_numeric(name):
                return [name]
        raise DataError(
            f"{self.table.sheet.name}: no column looks like a protected attribute. Name one with --protected: "
            f"the columns are {listing(self.table.columns, 40)}."
        )

    def _drop_totals(self, categories: list[str]) -> None:
        stated = self.table.reading
        dropping = replace(self.table, reading=stated.model_copy(update={"totals": stated.totals or "drop"}))
        self.table, dropped = drop_non_records(dropping, categories)
        if "totals row" in dropped and stated.totals is None:
            self.result.data["totals"] = "drop"
            self._guess("data", f"rows labelled as totals ({dropped['totals row']:,}) are not people")

    def _identify(self) -> None:
        for name in self._free():
            words = header_words(name)
            if words == {"id"} or (words & {"id", "number", "no"} and words & _PERSONS and len(words) == 2):
                self._take_all([name])
                if not self.table.column(name).is_blank(self.table.rows).any():
                    self.result.data["id"] = name
                    self._guess("data", f"{name!r} identifies a person")
                    return

    def _is_count(self, name: str) -> bool:
        numbers = self.table.column(name).numbers
        if not isinstance(numbers, np.ndarray):
            return False
        own = numbers[self.table.rows]
        return bool(np.isfinite(own).all() and (own >= 0).all() and (own % 1 == 0).all() and own.max() > 1)

    def _count(self) -> None:
        """A table of counts read as one person a row would give a wrong answer in silence."""
        counts = [name for name in self._free() if self._is_count(name)]
        fillers = {"number", "of", "num", "no", *_COUNTS}
        size = self._headed(_COUNTS, [name for name in counts if header_words(name) <= fillers])
        chosen = self.hints.decision or self._headed(_DECISIONS, counts)
        if size is None or "id" in self.result.data:
            return
        if (
            chosen
            and self._is_count(chosen)
            and (self.table.numbers(chosen) <= self.table.numbers(size)).all()
        ):
            self.result.predictor = {"name": "column", "selected_count": chosen}
            self._guess("predictor", f"{chosen!r} is how many of a row's people were selected")
        elif key(size) == "total":
            return  # more likely a score
        self.result.data["count"] = self._take_all([size])[0]
        self._guess("data", f"a row stands for {size!r} people")

    def _choose_predictor(self) -> None:
        hints = self.hints
        if self.result.predictor:
            return
        wants_score = hints.score or hints.cutoff is not None or hints.share is not None
        few = [name for name in self._free() if self._values(name, 5)]
        decision = hints.decision or (None if wants_score else self._headed(_DECISIONS, few))
        numeric = [name for name in self._free() if self._is_numeric(name) and "id" not in header_words(name)]
        if decision and not hints.decision and self._is_numeric(decision) and not self._values(decision, 2):
            decision = None  # a rating from 1 to 5
        score = hints.score or self._headed(_SCORES, numeric)
        if not decision and not score and not wants_score:
            yes_no = [name for name in few if set(map(meaning, self._values(name, 5) or ())) == {"yes", "no"}]
            if decision := yes_no[-1] if yes_no else None:
                self._guess(
                    "predictor",
                    f"{decision!r} is the decision, but only as the last yes/no column. Use --decision",
                )
        if decision:
            self._use_decision(decision)
        elif score or numeric:
            self._use_score(
                score or numeric[-1], "going by the header" if score else "being the last column of numbers"
            )
        else:
            raise DataError(
                f"{self.table.sheet.name}: no column looks like a decision or a score. Name one with "
                f"--decision or --score: the columns are {listing(self.table.columns, 40)}."
            )

    def _use_decision(self, name: str) -> None:
        self._take_all([name])
        labels, stated = self.table.labels(name), self.hints.positive
        values = [value for value in labels.names if key(value) not in NOT_AVAILABLE]
        positive = stated or [value for value in values if meaning(value) == "yes" or key(value) in _POSITIVE]
        if not positive:
            raise DataError(
                f"{self.table.sheet.name}, column {name!r}: it holds {listing(values)}. "
                "Say which means selected with --positive."
            )
        negative = [value for value in values if meaning(value) not in map(meaning, positive)]
        self.result.predictor = {"name": "column", "decision": name, "positive": positive}
        if not (self.hints.decision and stated):
            self._guess("predictor", f"people with {listing(positive)} under {name!r} were selected")
        if len(set(map(meaning, negative))) > 1:
            self.result.predictor["negative"] = negative
            self._guess("predictor", f"{listing(negative)} all mean not selected")
        if fillers := [value for value in labels.names if value not in values]:
            self.result.data["blank"] = [*(self.table.reading.blank or ()), *fillers]
        if blanks := int((~labels.having(values.__contains__)).sum()):
            self.result.predictor["missing"] = "drop" if negative else "negative"
            fate = "are left out" if negative else "were not selected"
            self._guess("predictor", f"the {blanks:,} rows with a blank {name!r} {fate}")

    def _use_score(self, name: str, why: str) -> None:
        self._take_all([name])
        self.result.predictor = {"name": "column", "score": name}
        if not self.hints.score:
            self._guess("predictor", f"{name!r} is the score, {why}, and higher is better")
        if blanks := int(np.isnan(self.table.numbers(name)).sum()):
            self.result.predictor["missing"] = "drop"
            self._guess("predictor", f"the {blanks:,} rows with a blank {name!r} are left out")
        rules = {"cutoff": self.hints.cutoff, "share": self.hints.share}
        self.result.selection = {rule: value for rule, value in rules.items() if value is not None}
        if not self.result.selection:
            self.result.selection = {"rule": "above_median"}
            self._guess(
                "selection", "everybody above the median is selected. Put your real rule in `selection`"
            )

    def _groups(self, name: str) -> dict[str, Any]:
        values = self.table.labels(name).names
        unknown = [value for value in values if key(value) in MAY_MEAN_UNKNOWN]
        rule: dict[str, Any] = {}
        if "age" in header_words(name) and self._is_numeric(name) and len(values) > 6:
            rule["bins"] = [40]
            self._guess("protected", f"{name!r} is divided at 40, where US age protection starts")
        elif len(values) <= 100:
            rule |= self._spellings(name, [value for value in values if value not in unknown])
        if unknown:
            rule["unknown"] = unknown
            self._guess("protected", f"{listing(unknown)} under {name!r} means that the group is not known")
        return rule

    def _spellings(self, name: str, values: list[str]) -> dict[str, Any]:
        groups: dict[str, list[str]] = {}
        doubtful = False
        for value in sorted(values, key=lambda value: (-len(value), value)):
            like = [group for group in groups if may_be_one_group(key(value), key(group))]
            doubtful |= bool(like)
            groups.setdefault(like[0] if len(like) == 1 else value, []).append(value)
            if like:
                fate = f"is {like[0]!r}" if len(like) == 1 else f"is none of {listing(like)}"
                self._guess("protected", f"{value!r} under {name!r} {fate}")
        return {"groups": groups} if doubtful else {}
