"""What the checks share: a policy to try a plugin under, and the collecting of faults."""

from collections.abc import Callable, Mapping
from typing import Any

from fairpromote.errors import PluginError

FEATURES = ["exam", "rating", "years", "projects"]
POLICY: dict[str, Any] = {
    "data": {"id": "id"},
    "outcome": {"column": "promoted", "positive": "yes"},
    "protected": {"gender": {"unknown": ["declined"]}},
    "predictor": {"name": "tabular", "model": "logistic", "features": FEATURES},
    "selection": {"cutoff": 0.5},
    "validation": {"folds": 2},
    "checks": [{"metric": "selection_rate", "ratio": {"min": 0.8}}],
    "group_aware_basis": "A test on synthetic data.",
}


class ContractError(AssertionError):
    """`faults` maps the name of each check that failed to what went wrong."""

    def __init__(self, plugin: str, faults: Mapping[str, str]) -> None:
        super().__init__(
            "\n".join([f"{plugin} breaks its contract:", *(f"- {k}: {v}" for k, v in faults.items())])
        )
        self.faults = dict(faults)


def enforce(plugin: str, checks: Mapping[str, Callable[[], str | None]]) -> None:
    """Each check returns its fault, or None. If the first fails, the others have nothing to look at."""
    faults: dict[str, str] = {}
    for position, (name, check) in enumerate(checks.items()):
        try:
            fault = check()
        except PluginError as error:
            raise ContractError(plugin, faults | {name: str(error)}) from error
        if fault:
            faults[name] = fault
        if faults and position == 0:
            break
    if faults:
        raise ContractError(plugin, faults)
