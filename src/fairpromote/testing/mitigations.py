"""The contract of a mitigation, checked by experiment."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from fairpromote.arrays import Bools
from fairpromote.host.mitigation import Mitigation
from fairpromote.host.registry import PluginLike
from fairpromote.pipeline.options import RunOptions
from fairpromote.pipeline.planning.plan import load_plan
from fairpromote.pipeline.results import SystemResult
from fairpromote.pipeline.run import run
from fairpromote.testing.contract import POLICY, Logistic, enforce, kept_state
from fairpromote.testing.synthetic import synthetic_staff

_PEOPLE, _TWINS = 600, 200


def check_mitigation(
    mitigation: type[Mitigation],
    options: Mapping[str, Any] | None = None,
    *,
    policy: Mapping[str, Any] | None = None,
    plugins: Iterable[PluginLike] = (),
) -> None:
    """Check a mitigation with these `options` on synthetic staff. `policy` overrides keys of the test's policy."""
    stated = POLICY | dict(policy or {}) | {"mitigation": {"name": mitigation.name, **(options or {})}}
    trial = _Trial(mitigation, stated, [mitigation, Logistic, *plugins])
    checks = ("shape", "determinism", "order", "equal_treatment", "blindness", "state")
    enforce(f"mitigation {mitigation.name!r}", {name: getattr(trial, name) for name in checks})


class _Trial:
    """Some people have a twin with the same record: first one of the same gender, then one of the other.

    Twins share an id, so that the same fitted rule decides about both.
    """

    def __init__(
        self, mitigation: type[Mitigation], policy: dict[str, Any], plugins: list[PluginLike]
    ) -> None:
        self.mitigation, self._policy, self._plugins = mitigation, policy, plugins
        staff = synthetic_staff(_PEOPLE)
        self.originals = np.flatnonzero(staff["gender"] != "declined")[:_TWINS]
        twins = staff.iloc[self.originals]
        swapped = twins.assign(gender=twins["gender"].map({"female": "male", "male": "female"}))
        self.staff = pd.concat([staff, twins, swapped], ignore_index=True)

    def _run(self, staff: pd.DataFrame) -> SystemResult:
        return run(load_plan(self._policy, self._plugins), staff, RunOptions()).gated

    def _decisions(self, staff: pd.DataFrame) -> Bools:
        result, selected = self._run(staff), np.zeros(len(staff), dtype=bool)
        selected[result.rows] = result.audit.observed.selected
        return selected

    @cached_property
    def selected(self) -> Bools:
        return self._decisions(self.staff)

    @cached_property
    def _is_deterministic(self) -> bool:
        return np.array_equal(self.selected, self._decisions(self.staff))

    @property
    def _draws_lots(self) -> bool:
        """Under seats or a share, the host draws lots between twins for the last place."""
        return self.mitigation.randomised or bool({"seats", "share"} & set(self._policy["selection"] or ()))

    def shape(self) -> None:
        _ = self.selected  # the host's guard checks what comes back

    def determinism(self) -> str | None:
        return (
            None if self._is_deterministic else "two runs on the same people differ. Use `self.setting.seed`."
        )

    def order(self) -> str | None:
        staff = self.staff.iloc[:_PEOPLE]  # without twins, whom nothing but their order could tell apart
        order = np.random.default_rng(0).permutation(_PEOPLE)
        if (
            self._is_deterministic
            and (self._decisions(staff)[order] != self._decisions(staff.iloc[order])).any()
        ):
            return "decisions change with the order of the rows. Draw lots with `people.lottery`."
        return None

    def equal_treatment(self) -> str | None:
        differing = np.count_nonzero(self.selected[self.originals] != self.selected[_PEOPLE:-_TWINS])
        if not self.mitigation.randomised and differing > (6 if self._draws_lots else 0):
            return (
                f"{differing} pairs of identical people got different answers. Declare `randomised = True`."
            )
        return None

    def blindness(self) -> str | None:
        if self.mitigation.group_aware:
            return None
        lead = self.selected[self.originals].astype(int) - self.selected[-_TWINS:]
        for_women = lead * np.where(self.staff["gender"].to_numpy()[self.originals] == "female", 1, -1)
        differing = np.count_nonzero(for_women)
        # Lots split twins too, but favour no gender: their lead stays within three standard errors.
        if abs(for_women.sum()) > 3 * np.sqrt(differing) if self._draws_lots else differing:
            return f"{differing} pairs who differ only in gender got different answers. Declare `group_aware = True`."
        return None

    def state(self) -> str | None:
        plan = load_plan(self._policy, self._plugins)
        mitigation = plan.systems[0].mitigation
        assert mitigation is not None
        return kept_state(mitigation, lambda: run(plan, self.staff.iloc[:_PEOPLE], RunOptions(jobs=1)))
