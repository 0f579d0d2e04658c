"""The best common cutoff that meets the policy."""

from collections.abc import Iterator

from fairpromote import DecisionMitigation, Round, Rule
from fairpromote.plugins.mitigations.cutoffs.options import CutoffOptions
from fairpromote.plugins.mitigations.cutoffs.requirements import can_be_moved, lacking_bounds


class SingleCutoff(DecisionMitigation):
    """The best common cutoff that meets every count check; with no outcome, the nearest that does."""

    name = "single_cutoff"
    Options = CutoffOptions
    options: CutoffOptions
    group_aware = False

    @property
    def reads_outcome(self) -> bool:  # type: ignore[override]
        checks_outcome = any(each.metric.needs for each in self.setting.requirements if can_be_moved(each))
        return bool(self.setting.policy.outcome or checks_outcome)

    def problems(self) -> Iterator[str]:
        yield from lacking_bounds(self)
        if self.setting.selection and self.setting.selection.is_quota:
            yield "seats or a share already fix the common cutoff, so single_cutoff has nothing to choose."
        if not self.reads_outcome and self.options.objective != "accuracy":
            yield f"maximising {self.options.objective} needs an `outcome`."

    def fit(self, people: Round) -> Rule:
        from fairpromote.plugins.mitigations.cutoffs.tuning import fit_cutoffs

        return fit_cutoffs(people, self.setting, self.options, self.name, common=True)
