"""When two spellings are one name: for columns, cells, attributes, groups and pools alike."""

import re
import unicodedata
from collections.abc import Callable, Hashable, Iterable

CROSS = " × "
"""Joins the parts of an intersection, of one of its groups, or of a pool made of several columns."""
YES = frozenset({"yes", "y", "true", "1"})
NO = frozenset({"no", "n", "false", "0"})
NOT_AVAILABLE = frozenset({"na", "n/a", "#n/a", "n.a.", "<na>", "nan", "nat", "null", "none", "-", "--", "?"})
STAND_INS = (NOT_AVAILABLE - {"na", "nat", "nan"}) | {"unknown", "tbd", "tbc"}
"""Text in place of a missing id or category. Not Na, Nat or Nan, which are names."""

_WHOLE_WITH_DECIMALS = re.compile(r"(-?\d+)[.,]0{1,2}")
_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b"))
_WITHHELD = re.compile(
    r"""\b(declin\w+ | refus(e|ed|al) | withh[eo]ld | missing | blank | opt(ed|s)?\ out | pnts
    | un(known|disclosed|declared|specified|stated|reported|answered|rated|available)
    | (prefer|choose|chose|elect|wish|rather)\w*\ (to\ )?not
    | (not|no|dont|\w+n\ t)\ (yet\ )?(self\ )?(wish|want|know|disclos|specif|stated|provid|given|record|report|answer
        | respon|repl|avail|applicable|declar|collect|identified|indicat|rated|rating|assess|data|information)\w*
    | too\ (new|soon|early) | keine\ angabe | unbekannt | non\ renseigné\w* | inconnu\w* | prefiero\ no)\b""",
    re.VERBOSE,
)
_TYPED_CROSS = re.compile(r"[×*]|(?<!\S)x(?!\S)")


def spelling(value: object) -> str:
    """A cell as text, without stray spaces, and with 1.0 written as 1."""
    text = str(value)
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).translate(_INVISIBLE)
    text = " ".join(text.replace("\0", "").split())
    whole = _WHOLE_WITH_DECIMALS.fullmatch(text)
    return whole[1] if whole else text


def key(value: object) -> str:
    """The form in which cells and headers are compared: spacing and letter case do not count."""
    text = spelling(value)
    return (text if text.isascii() else unicodedata.normalize("NFKC", text)).casefold()


def meaning(value: object) -> str:
    """As `key`, with the ways to write yes as one, and likewise no."""
    folded = key(value)
    return "yes" if folded in YES else "no" if folded in NO else folded


def may_mean_unknown(value: object) -> bool:
    """Whether a cell says that its answer is missing or was withheld."""
    return key(value) in NOT_AVAILABLE or bool(_WITHHELD.search(re.sub(r"[\W_]+", " ", key(value))))


def _parts(name: object) -> tuple[str, ...]:
    return tuple(map(meaning, _TYPED_CROSS.split(key(name))))


def _sorted_parts(name: object) -> tuple[str, ...]:
    return tuple(sorted(_parts(name)))


class NameIndex:
    """Finds which of some names a typed one means.

    Spacing and letter case do not count, `a x b` and `a * b` mean `a × b`, and `true` means `yes`. The closest
    spelling wins. `any_order` lets `b × a` mean `a × b`: right for attributes, wrong for their groups.
    """

    def __init__(self, names: Iterable[str], any_order: bool = False) -> None:
        self._names = list(names)
        self._forms: list[Callable[[object], Hashable]] = [key, _parts]
        if any_order:
            self._forms.append(_sorted_parts)
        self._positions: dict[Callable[[object], Hashable], dict[Hashable, int]] = {}

    def find(self, typed: object) -> int | None:
        """The position of the name, or None."""
        for form in self._forms:
            if form not in self._positions:
                self._positions[form] = {form(name): at for at, name in reversed([*enumerate(self._names)])}
            if (at := self._positions[form].get(form(typed))) is not None:
                return at
        return None


def find_name(typed: object, names: Iterable[str], any_order: bool = False) -> str | None:
    """The one of `names` that `typed` means, or None. For many look-ups, keep a `NameIndex`."""
    names = list(names)
    at = NameIndex(names, any_order).find(typed)
    return None if at is None else names[at]
