"""The errors that fairpromote raises, and the exit codes they map to."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from difflib import get_close_matches
from enum import IntEnum


class ExitCode(IntEnum):
    PASS = 0
    FAIL = 1
    BAD_INPUT = 2
    INCONCLUSIVE = 3
    CRASH = 4


class FairpromoteError(Exception):
    """Base class. The message is written for the user."""

    exit_code = ExitCode.CRASH


class InputError(FairpromoteError, ValueError):
    """A bad policy, bad data or bad usage."""

    exit_code = ExitCode.BAD_INPUT


class DataError(InputError):
    """The data cannot be read the way the policy says."""


@dataclass(frozen=True)
class Problem:
    """One fault in a policy."""

    file: str
    line: int | None
    key: str
    message: str

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}" if self.line else self.file
        return ": ".join(part for part in (place, self.key, self.message) if part)


class PolicyError(InputError):
    """The policy is invalid; `problems` holds every fault found."""

    def __init__(self, problems: Sequence[Problem]) -> None:
        super().__init__(problems)
        self.problems = list(problems)

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))


class PluginError(FairpromoteError):
    """A plugin crashed or broke its contract."""


class PolicyNotMet(FairpromoteError):
    """The gated system failed its policy, or the result is inconclusive."""

    def __init__(self, message: str, verdict: str = "fail") -> None:
        super().__init__(message)
        self.verdict = verdict
        self.exit_code = ExitCode[verdict.upper()]


def listing(names: Iterable[object], most: int = 12) -> str:
    """Quote some names for a message."""
    names = list(names)
    shown = ", ".join(repr(str(name)[:60]) for name in names[:most])
    return f"{shown} and {len(names) - most:,} more" if len(names) > most else shown or "none"


def suggest(name: object, choices: Iterable[str]) -> str:
    """Name the nearest valid choice, or else list them."""
    by_folded = {choice.casefold(): choice for choice in choices}
    close = get_close_matches(str(name).casefold()[:200], by_folded, n=1)
    if close:
        return f"Did you mean {by_folded[close[0]]!r}?"
    return f"Choose from {listing(by_folded.values(), most=24)}."


def printable(text: object) -> str:
    """Users' text with its control characters spelt out, so that it cannot steer a terminal."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in str(text))


@contextmanager
def blame(culprit: object) -> Iterator[None]:
    """Name the plugin in whatever it raises. Its `sys.exit(0)` must not become the gate's pass."""
    try:
        yield
    except (FairpromoteError, MemoryError):
        raise
    except (Exception, SystemExit) as error:
        raise PluginError(f"The {culprit} crashed: {type(error).__name__}: {error}") from error
