"""What a policy must satisfy across its sections, and between them and its plugins."""

from collections.abc import Iterator, Mapping, Sequence

from fairpromote.audit.metrics import Metric
from fairpromote.errors import blame
from fairpromote.host.mitigation import DecisionMitigation, FittingMitigation, Mitigation
from fairpromote.host.predictor import Predictor
from fairpromote.host.registry import Registry
from fairpromote.names import CROSS, key
from fairpromote.policy.model import Policy
from fairpromote.policy.parsing import Draft
from fairpromote.policy.source import PolicySource
from fairpromote.policy.systems import Selection

NEEDS_BASIS = (
    "this system reads a person's group when deciding, which the law often forbids. To gate on it or "
    "decide with it, state your ground in `group_aware_basis`; to study it, move it to `alternatives`."
)


def check_metric_names(draft: Draft, source: PolicySource, registry: Registry) -> None:
    for at, check in enumerate(draft.policy.checks):
        try:
            if check:
                registry.find("metric", check.metric)
        except LookupError as error:
            source.add(("checks", at, "metric"), str(error))


def check_sections(draft: Draft, source: PolicySource) -> None:
    policy = draft.policy
    for name in policy.protected:
        if CROSS in name:
            source.add(
                ("protected", name), f"{CROSS.strip()} marks an intersection. Rename it, and set `column`."
            )
    for pool in policy.pools:
        if key(pool) in map(key, policy.protected_columns):
            source.add(("pools",), f"{pool!r} is protected. As a pool, its groups would never be compared.")


def check_outcome_needs(
    draft: Draft, source: PolicySource, metrics: Mapping[str, Metric], gated: Predictor
) -> None:
    outcome = draft.policy.outcome
    if gated.supplies_outcome or not draft.has("outcome"):
        return
    for at, check in enumerate(draft.policy.checks):
        needs = metrics[check.metric].needs if check and check.metric in metrics else ()
        lacking: str | None = None
        if outcome is None:
            lacking = "an `outcome` section" if "outcome" in needs else None
        elif "prediction" in needs and outcome.kind != "numeric":
            lacking = "a numeric outcome, with `above` or `above_quantile`"
        elif "baseline" in needs and not outcome.baseline:
            lacking = "`outcome.baseline`"
        elif "rank" in needs and outcome.kind == "numeric":
            lacking = "an outcome with `order`, or a yes/no one"
        if lacking:
            source.add(("checks", at, "metric"), f"{check.metric} needs {lacking}.")


def mismatches(
    predictor: Predictor, selection: Selection | None, mitigation: Mitigation | None
) -> Iterator[tuple[str, str]]:
    """Why the parts of a system do not fit together, each with the key at fault."""
    policy: Policy = predictor.setting.policy
    has_outcome = policy.outcome is not None or predictor.supplies_outcome
    if predictor.learns and not has_outcome:
        yield "predictor", f"the {predictor} learns from what happened, so the policy needs an `outcome`."
    if selection is None and not predictor.gives_decisions:
        yield "predictor", "scores need a `selection`, such as {cutoff: 70}, {seats: 12} or {share: 0.25}."
    if selection and predictor.gives_decisions:
        yield "selection", f"the {predictor} gives the decisions themselves, so remove `selection`."
    if selection and selection.rule == "youden" and not has_outcome:
        yield "selection", "Youden's cutoff is fitted to what happened, so the policy needs an `outcome`."
    if selection and isinstance(selection.seats, dict) and not policy.pools:
        yield "selection", "seats by pool need `pools`."
    if isinstance(mitigation, FittingMitigation) and mitigation.refits and not predictor.learns:
        yield "mitigation", f"the {mitigation} refits a model, and the {predictor} has none."
    elif mitigation and mitigation.reads_outcome and not has_outcome:
        yield "mitigation", f"the {mitigation} needs an `outcome`."
    if isinstance(mitigation, DecisionMitigation) and predictor.gives_decisions:
        yield "mitigation", f"the {mitigation} needs scores and a `selection`, not decisions."


def features_of(predictor: Predictor, columns: Sequence[str] = ()) -> list[str]:
    with blame(predictor):
        return list({key(name): name for name in predictor.features(columns)}.values())


def outcome_leak(predictor: Predictor, columns: Sequence[str] = ()) -> str | None:
    outcome = predictor.setting.policy.outcome
    if outcome and key(outcome.column) in map(key, features_of(predictor, columns)):
        return f"{outcome.column!r} is the outcome, so the {predictor} may not read it."
    return None
