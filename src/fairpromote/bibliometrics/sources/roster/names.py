"""Whether two ways of writing a name can be one person's."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from itertools import product

# Letters that do not come apart into a plain one and an accent, and marks that databases drop.
_PLAIN = str.maketrans(
    dict(zip("øØłŁđĐı", "oOlLdDi", strict=True)) | {"ß": "ss", "æ": "ae", "Æ": "Ae", "'": "", "’": ""}
)
_SPELT_OUT = str.maketrans(
    {"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe", "å": "aa", "Ä": "Ae", "Ö": "Oe", "Ü": "Ue"}
)
_TITLES = re.compile(r"\([^)]*\)|\b(?:Prof|Professor|Dr|Mr|Mrs|Ms|Mx|Sir|Dame|Jr|Sr|PhD|II|III)\b\.?")
_WORD = re.compile(r"[^\W_]+")
_MOST_INITIALS = 3


@dataclass(frozen=True)
class Reading:
    """One way to part a name. Without a comma there are several."""

    family: tuple[str, ...]
    given: tuple[str, ...]


Name = tuple[Reading, ...]


def parse_name(text: str) -> Name:
    """From `Family, Given`, `Given Family`, `Family G.H.` or `FAMILY Given`."""
    if not text.isascii() or "'" in text:
        text = unicodedata.normalize("NFKD", text.translate(_PLAIN))
        text = "".join(letter for letter in text if not unicodedata.combining(letter))
    return _readings(_TITLES.sub(" ", text)) or _readings(text)  # `Ivanov, II` holds no title


def _readings(text: str) -> Name:
    family, _, given = text.partition(",")
    before, after = _WORD.findall(family), _WORD.findall(given)
    if after:
        parts = [(before, after)]
    else:
        parts = [(before[at:], before[:at]) for at in range(1, len(before))]
        parts += [(before[:at], before[at:]) for at in range(1, len(before)) if _family_first(before, at)]
    return tuple(
        Reading(_lower(family), given) for family, words in parts if family for given in _given_names(words)
    )


def spellings(text: str) -> Name:
    """A roster's name as any database may write it: Müller is Muller in some, and Mueller in others."""
    if text.isupper():  # from a payroll system, in which `YI` is a name and only `JM` is initials
        text = _WORD.sub(lambda word: word[0].title() if re.search("[AEIOUY]", word[0]) else word[0], text)
    spelt_out = unicodedata.normalize("NFC", text).translate(_SPELT_OUT)
    return tuple(dict.fromkeys((*parse_name(text), *parse_name(spelt_out))))


def _lower(words: Iterable[str]) -> tuple[str, ...]:
    return tuple(word.lower() for word in words)


def _is_initials(word: str) -> bool:
    return word.isupper() and word.isalpha() and len(word) <= _MOST_INITIALS


def _family_first(words: list[str], at: int) -> bool:
    in_capitals = all(word.isupper() and len(word) > 1 for word in words[:at]) and not words[at].isupper()
    return in_capitals or all(map(_is_initials, words[at:]))


def _given_names(words: list[str]) -> set[tuple[str, ...]]:
    """`ML` is two initials, but `WEI` is a name in capitals, so both readings stand."""
    apart = (part for word in words for part in (word if _is_initials(word) else [word]))
    return {_lower(words), _lower(apart)}


@cache
def _given_agree(one: tuple[str, ...], other: tuple[str, ...]) -> bool:
    if "".join(one) == "".join(other):
        return True
    pairs = zip(one, other, strict=False)  # a middle name may be left out
    return all(a == b or (a[0] == b[0] and 1 in (len(a), len(b))) for a, b in pairs)


def fits(one: Name, other: Name) -> bool:
    return any(
        "".join(a.family) == "".join(b.family) and _given_agree(a.given, b.given)
        for a, b in product(one, other)
    )


def nearly_fits(one: Name, other: Name) -> bool:
    """Whether they fit but for part of a double family name, which databases often drop."""
    return any(
        (set(a.family) < set(b.family) or set(b.family) < set(a.family)) and _given_agree(a.given, b.given)
        for a, b in product(one, other)
    )


class NameShelf:
    """Many names, from which to take the few that could fit another."""

    def __init__(self, names: Iterable[Name]) -> None:
        self._positions: dict[tuple[str, str], list[int]] = defaultdict(list)
        for at, name in enumerate(names):
            for label in _labels(name):
                self._positions[label].append(at)

    def near(self, name: Name) -> list[int]:
        return sorted({at for label in _labels(name) for at in self._positions.get(label, ())})


def _labels(name: Name) -> set[tuple[str, str]]:
    return {
        (part, reading.given[0][0]) for reading in name for part in (*reading.family, "".join(reading.family))
    }
