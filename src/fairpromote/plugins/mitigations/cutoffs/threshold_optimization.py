"""Threshold optimization: the best cutoff for each group under all of the policy's bounds at once."""

from collections.abc import Iterator

from fairpromote import DecisionMitigation, Round, Rule
from fairpromote.plugins.mitigations.cutoffs.options import CutoffOptions
from fairpromote.plugins.mitigations.cutoffs.requirements import lacking_bounds


class ThresholdOptimization(DecisionMitigation):
    """The best cutoff for each group that meets every count check, with a margin for new people."""

    name = "threshold_optimization"
    Options = CutoffOptions
    options: CutoffOptions
    group_aware = True

    def problems(self) -> Iterator[str]:
        return lacking_bounds(self)

    def fit(self, people: Round) -> Rule:
        from fairpromote.plugins.mitigations.cutoffs.tuning import fit_cutoffs

        return fit_cutoffs(people, self.setting, self.options, self.name, common=False)
