"""What predictors and mitigations have in common."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from fairpromote.audit.metrics import Metric
from fairpromote.policy import base
from fairpromote.policy.model import Policy
from fairpromote.policy.systems import Selection


@dataclass(frozen=True)
class Setting:
    """What a plugin may know of the run before any data is read."""

    policy: Policy
    selection: Selection | None
    """This system's rule, which for an alternative may differ from the policy's."""
    metrics: Mapping[str, Metric]

    @property
    def seed(self) -> int:
        return self.policy.seed


class Plugin:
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
