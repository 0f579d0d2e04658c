"""The hooks through which plugins announce themselves."""

from collections.abc import Iterable

import pluggy

from fairpromote.audit.checks import CheckKind
from fairpromote.audit.metrics import Metric
from fairpromote.host.mitigation import Mitigation
from fairpromote.host.predictor import Predictor

hookspec = pluggy.HookspecMarker("fairpromote")
hookimpl = pluggy.HookimplMarker("fairpromote")


@hookspec
def fairpromote_predictors() -> Iterable[type[Predictor]] | None:
    """Return the predictor classes that this plugin provides."""


@hookspec
def fairpromote_mitigations() -> Iterable[type[Mitigation]] | None:
    """Return the mitigation classes that this plugin provides."""


@hookspec
def fairpromote_metrics() -> Iterable[Metric] | None:
    """Return the metrics that this plugin provides: instances of Rate, Mean or Statistic."""


@hookspec
def fairpromote_checks() -> Iterable[CheckKind] | None:
    """Return the kinds of check that this plugin provides: instances of CheckKind."""
