"""What predictors and mitigations have in common."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from fairpromote.audit.requirements import Requirements
from fairpromote.policy import base
from fairpromote.policy.model import Policy
from fairpromote.policy.systems import Selection

if TYPE_CHECKING:
    from fairpromote.host.predictor import Training
    from fairpromote.host.trials import Trials


@dataclass(frozen=True, kw_only=True)
class Setting:
    """What a plugin may know of the run before any data is read."""

    policy: Policy
    selection: Selection | None
    """This system's rule, which for an alternative may differ from the policy's."""
    requirements: Requirements
    """What the policy asks, as the audit reads it."""
    make_trials: Callable[[Setting, Training, int], Trials]
    lower_is_better: bool = False
    """Whether scores, and `selection`'s cutoff, are the negatives of the numbers that users know."""
    model: Any = None
    """The trained model that the user gave, for a predictor that `takes_model`."""

    @property
    def seed(self) -> int:
        return self.policy.seed

    def trials(self, training: Training, folds: int = 3) -> Trials:
        """The means to try systems on these people, with so many inner folds."""
        return self.make_trials(self, training, folds)


class Plugin:
    """It keeps nothing on `self` between calls: what it learns is in what it returns."""

    name: ClassVar[str]
    """The name by which a policy asks for it."""
    Options: ClassVar[type[base.Options]] = base.Options
    """The model of the keys that may stand beside `name`."""
    kind: ClassVar[str]

    def __init__(self, options: Any, setting: Setting) -> None:
        self.options = options
        self.setting = setting

    def problems(self) -> Iterable[str]:
        """Reasons why this plugin cannot work under this policy. They are reported as policy errors."""
        return ()

    def __str__(self) -> str:
        return f"{self.kind} {self.name!r}"
