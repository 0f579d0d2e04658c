"""One score for everybody, as valid as it can be under the policy's bounds."""

from collections.abc import Iterator, Sequence
from typing import Literal

from pydantic import Field

from fairpromote import (
    ColumnName,
    ColumnNames,
    Confidence,
    FittingMitigation,
    Mitigation,
    Model,
    Options,
    Predictor,
    Proposal,
    Training,
    hookimpl,
    key,
    threads_for,
)


class BlindOptimizationOptions(Options):
    may_add: ColumnNames | None = Field(None, description="Further columns that the score may use.")
    directions: dict[ColumnName, Literal["up", "down"]] = Field(
        {}, description="Whether more of a number makes a better record (up) or a worse one (down)."
    )
    max_cost: float = Field(0.1, ge=0, lt=1, description="The share of successes found that may be given up.")
    confidence: Confidence | None = Field(
        0.95, description="How sure the bounds should be to hold on new people; null for no margin."
    )


class BlindOptimization(FittingMitigation):
    """Finds the most valid score that meets the policy without reading anybody's group."""

    name = "blind_optimization"
    Options = BlindOptimizationOptions
    options: BlindOptimizationOptions
    group_aware = False
    refits = False
    reads_outcome = False

    def problems(self) -> Iterator[str]:
        if self.setting.selection is None:
            yield "blind_optimization changes a score, so it needs scores and a `selection`, not decisions."
        protected = set(map(key, self.setting.policy.protected_columns))
        for name in self.added_features():
            if key(name) in protected:
                yield f"{name!r} is protected, so a group-blind score cannot add it."

    def added_features(self) -> Sequence[str]:
        return self.options.may_add or ()

    def fit(self, predictor: Predictor, training: Training) -> Model:
        from fairpromote.plugins.mitigations.blind_optimization.repair import repair

        with threads_for(training.features.size):
            return repair(predictor, training, self.options, self.setting).model

    def propose(self, predictor: Predictor, training: Training) -> Proposal:
        from fairpromote.plugins.mitigations.blind_optimization.proposal import propose
        from fairpromote.plugins.mitigations.blind_optimization.repair import repair

        with threads_for(training.features.size):
            return propose(repair(predictor, training, self.options, self.setting))


@hookimpl
def fairpromote_mitigations() -> list[type[Mitigation]]:
    return [BlindOptimization]
