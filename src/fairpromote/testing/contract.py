"""What the checks share: a policy to try a plugin under, and the collecting of faults."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

from fairpromote.errors import PluginError, listing
from fairpromote.host.estimator import EstimatorPredictor
from fairpromote.host.families import logistic_regression
from fairpromote.host.plugin import Plugin


class Logistic(EstimatorPredictor):
    """The predictor on which mitigations are tried."""

    name = "contract_logistic"

    def estimator(self) -> Any:
        return logistic_regression()


FEATURES = ["exam", "rating", "years", "projects"]
POLICY: dict[str, Any] = {
    "data": {"id": "id", "duplicates": "keep"},
    "outcome": {"column": "promoted", "positive": "yes"},
    "protected": {"gender": {"unknown": ["declined"]}},
    "predictor": {"name": Logistic.name, "features": FEATURES},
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


def kept_state(plugin: Plugin, use: Callable[[], object]) -> str | None:
    """The fault of a plugin that using it changes."""
    before = _state(plugin)
    use()
    after = _state(plugin)
    changed = [
        name
        for name in sorted(before.keys() | after.keys())
        if list(map(id, before.get(name, ()))) != list(map(id, after.get(name, ())))
    ]
    if not changed:
        return None
    return (
        f"it keeps {listing(changed)} on itself between calls, where one fold or run can reach another. Put "
        "it in what the call returns, such as the model or `Preparation.context`."
    )


def _state(plugin: Plugin) -> dict[str, list[Any]]:
    """Each attribute of the plugin and its class, with what it holds. A cached property is no state."""
    kind, state = type(plugin), {}
    for name, value in (vars(kind) | vars(plugin)).items():
        if name.startswith("__") or isinstance(getattr(kind, name, None), cached_property):
            continue
        held = [*value, *value.values()] if isinstance(value, dict) else value
        state[name] = [value, *held] if isinstance(held, list | set) else [value]
    return state
