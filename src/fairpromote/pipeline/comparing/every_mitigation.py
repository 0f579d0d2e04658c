"""--all-mitigations: each mitigation that applies, with its default options, on the gated predictor."""

from collections.abc import Callable

from pydantic import ValidationError

from fairpromote.errors import InputError, PluginError, blame
from fairpromote.pipeline.planning import rules
from fairpromote.pipeline.planning.plan import Plan, System
from fairpromote.pipeline.results import SystemResult


def judge_every_mitigation(
    plan: Plan, judge: Callable[[System], SystemResult]
) -> tuple[list[SystemResult], dict[str, str]]:
    """Those that the policy does not list already; and why each of the rest does not apply."""
    gated = plan.systems[0]
    alike = [s for s in plan.systems if s.predictor is gated.predictor and s.selection == gated.selection]
    listed = {system.mitigation.name for system in alike if system.mitigation}
    labels, results, skipped = {system.label for system in plan.systems}, [], {}
    for name in sorted(plan.registry.of_kind("mitigation").keys() - listed):
        try:
            results.append(judge(_system(plan, name, f"{name} (default)" if name in labels else name)))
        except (
            InputError,
            PluginError,
        ) as error:  # the policy did not ask for it, so it cannot stop the gate
            skipped[name] = str(error)
    return results, skipped


def _system(plan: Plan, name: str, label: str) -> System:
    gated = plan.systems[0]
    try:
        provided = plan.registry.find("mitigation", name)
        options = provided.Options()
    except LookupError as error:
        raise InputError(str(error)) from None
    except ValidationError:
        raise InputError("it needs options. List it in `alternatives` with them.") from None
    with blame(f"mitigation {name!r}"):
        mitigation = provided(options, gated.predictor.setting)
        mismatches = [
            message for _, message in rules.mismatches(gated.predictor, gated.selection, mitigation)
        ]
        if problem := next(iter(mismatches or mitigation.problems()), None):
            raise InputError(problem)
    return System(label, "alternative", gated.predictor, gated.selection, mitigation)
