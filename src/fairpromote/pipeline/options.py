"""The choices of one run that are no part of its policy."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from fairpromote.errors import InputError

Progress = Callable[[str, int, int], None]
"""Called with what is being done, the steps finished, and the steps in all."""


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    explain: bool = False
    all_mitigations: bool = False
    baseline: Path | None = None
    """An earlier JSON report to compare with."""
    cases: bool = False
    """Whether cases will be asked for, so that a policy which can give none is refused first."""
    reasons: bool = True
    """Whether `decide` says why."""
    jobs: int | None = None
    dask: str | None = None
    progress: Progress = lambda task, done, total: None

    def __post_init__(self) -> None:
        if self.jobs is not None and self.jobs < 1:
            raise InputError(f"`jobs` is {self.jobs}, and must be 1 or more.")
