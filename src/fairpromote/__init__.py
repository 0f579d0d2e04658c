"""Check a score-based promotion system against a fairness policy, and repair it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from fairpromote._version import __version__ as __version__

if TYPE_CHECKING:
    from fairpromote.api import *  # noqa: F403
    from fairpromote.errors import *  # noqa: F403
    from fairpromote.host import *  # noqa: F403
    from fairpromote.policy.model import Policy as Policy

# Names load on first use, so that `fairpromote --help` does not wait for pandas.
_HOMES = {
    "api": ("evaluate", "decide", "Report"),
    "errors": ("FairpromoteError", "InputError", "PolicyError", "DataError", "PluginError", "PolicyNotMet"),
    "policy.model": ("Policy",),
    "plugins.mitigations.estimators": ("ThresholdOptimizer", "SingleCutoffOptimizer"),
    "plugins.predictors.rank.nltv": ("NLTV",),
}


def __getattr__(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"fairpromote.{home}"), name)
    if name[0].isupper() or name in ("hookimpl", "stratified_folds"):
        return getattr(import_module("fairpromote.host"), name)
    raise AttributeError(f"module 'fairpromote' has no attribute {name!r}")
