"""Several policies in one call. One that gives no verdict does not stop the others."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from fairpromote.cli.console import print_error, print_note
from fairpromote.errors import ExitCode, FairpromoteError
from fairpromote.pipeline.planning.plan import Plan, load_plan


@dataclass
class Faults:
    found: list[tuple[Path, str, ExitCode]] = field(default_factory=list)
    _warned: set[str] = field(default_factory=set)

    @contextmanager
    def of(self, policy: Path) -> Iterator[None]:
        """Print and keep what goes wrong with one policy."""
        try:
            yield
        except FairpromoteError as error:
            print_error(error)
            self.found.append((policy, str(error), error.exit_code))

    def load(
        self,
        policies: Iterable[Path],
        plugins: list[Path],
        model: Path | None = None,
        trust_model: bool = False,
    ) -> list[tuple[Path, Plan]]:
        plans = []
        for policy in dict.fromkeys(policies):
            with self.of(policy):
                plans.append((policy, load_plan(policy, plugins, model, trust_model)))
                for origin, why in plans[-1][1].registry.broken.items():
                    if origin not in self._warned and Path(origin) in plugins:
                        self._warned.add(origin)
                        print_note(f"warning: the plugin {origin} did not load: {why}")
        return plans

    @property
    def exit_code(self) -> ExitCode:
        return max((code for *_, code in self.found), default=ExitCode.PASS)
