"""Every policy of one call: what a format is given."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from fairpromote.errors import ExitCode
from fairpromote.files import atomic_write
from fairpromote.pipeline.results import Results
from fairpromote.report import formats
from fairpromote.report.view import View

_WORST_FIRST = (ExitCode.CRASH, ExitCode.BAD_INPUT, ExitCode.FAIL, ExitCode.INCONCLUSIVE, ExitCode.PASS)


@dataclass(frozen=True)
class Unjudged:
    """A policy that gave no verdict."""

    file: str
    message: str
    exit_code: ExitCode


@dataclass(frozen=True)
class Batch:
    views: Sequence[View]
    unjudged: Sequence[Unjudged] = ()

    @classmethod
    def of(cls, runs: Iterable[Results], unjudged: Iterable[Unjudged] = ()) -> Self:
        return cls([View(results) for results in runs], tuple(unjudged))

    def __len__(self) -> int:
        return len(self.views) + len(self.unjudged)

    @property
    def exit_code(self) -> ExitCode:
        codes = [ExitCode[view.verdict.upper()] for view in self.views]
        return min([*codes, *(policy.exit_code for policy in self.unjudged)], key=_WORST_FIRST.index)

    @property
    def verdict(self) -> str:
        return "error" if self.unjudged else self.exit_code.name.lower()

    def save(self, path: Path) -> None:
        """Write the report that the extension names, whole or not at all."""
        with atomic_write(path) as scratch, scratch.open("wb") as file:
            file.writelines(formats.pieces(self, formats.check_report_name(path)))
