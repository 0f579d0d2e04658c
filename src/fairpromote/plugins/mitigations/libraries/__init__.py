"""The methods that fairlearn and AIF360 are known for, each given its constraint by the policy."""

from fairpromote import Mitigation, hookimpl
from fairpromote.plugins.mitigations.libraries.calibrated_equalized_odds import CalibratedEqualizedOdds
from fairpromote.plugins.mitigations.libraries.correlation_remover import CorrelationRemover
from fairpromote.plugins.mitigations.libraries.exponentiated_gradient import ExponentiatedGradient
from fairpromote.plugins.mitigations.libraries.fairlearn_threshold import FairlearnThreshold
from fairpromote.plugins.mitigations.libraries.grid_search import GridSearch
from fairpromote.plugins.mitigations.libraries.reject_option import RejectOption
from fairpromote.plugins.mitigations.libraries.reweighing import Reweighing


@hookimpl
def fairpromote_mitigations() -> list[type[Mitigation]]:
    return [
        Reweighing,
        CorrelationRemover,
        ExponentiatedGradient,
        GridSearch,
        FairlearnThreshold,
        CalibratedEqualizedOdds,
        RejectOption,
    ]
