"""The methods that move cutoffs: one for each group, or one for everybody."""

from fairpromote import Mitigation, hookimpl
from fairpromote.plugins.mitigations.cutoffs.group_cutoffs import GroupCutoffs
from fairpromote.plugins.mitigations.cutoffs.single_cutoff import SingleCutoff
from fairpromote.plugins.mitigations.cutoffs.threshold_optimization import ThresholdOptimization


@hookimpl
def fairpromote_mitigations() -> list[type[Mitigation]]:
    return [GroupCutoffs, SingleCutoff, ThresholdOptimization]
