"""What can be wrong with a policy's checks and waivers, beyond their form."""

from pydantic import ValidationError

from fairpromote.audit.requirements import Requirements
from fairpromote.errors import blame, suggest
from fairpromote.names import find_name
from fairpromote.policy.checks import DECISION, Check
from fairpromote.policy.parsing import Draft
from fairpromote.policy.source import PolicySource


def check_problems(requirements: Requirements, draft: Draft, source: PolicySource) -> None:
    """Add each fault to `source`, except a metric's unknown name, which is the registry's to explain."""
    policy, names_are_sound = draft.policy, draft.has("protected", "intersections", "intersect_pairs")
    for at, check in enumerate(policy.checks):
        if check is None:
            continue
        _check_kinds(requirements, at, check, source)
        for name in check.attributes or ():
            if names_are_sound and not policy.find_attribute(name):
                message = f"{name!r} is not a protected attribute. {suggest(name, policy.attributes)}"
                source.add(("checks", at, "attributes"), message)
        if check.per_pool and not policy.pools and draft.has("pools"):
            source.add(("checks", at, "per_pool"), "there are no `pools`.")
        if check.adjusted and not policy.controls and draft.has("controls"):
            source.add(("checks", at, "adjusted"), "there are no `controls` to adjust for.")
    if policy.per_pool and not policy.pools and draft.has("pools"):
        source.add(("per_pool",), "there are no `pools`.")
    _check_idle_bounds(requirements, names_are_sound, source)
    if not draft.has("checks"):
        return
    if not any(check.compares_groups for check in policy.checks):
        source.add(("checks",), "no check compares groups. Add a `ratio`, `difference` or `significance`.")
    elif not any(check.compares_groups and check.severity == "error" for check in policy.checks):
        advice = "Take `severity: warn` off one, and give `waivers` for the gaps that you already know of."
        source.add(
            ("checks",), f"every check that compares groups only warns, so no gap could fail. {advice}"
        )
    if names_are_sound:
        _check_waivers(requirements, source)


def _check_kinds(requirements: Requirements, at: int, check: Check, source: PolicySource) -> None:
    for name, options in (check.model_extra or {}).items():
        if name not in requirements.kinds:
            keys = dict.fromkeys([*Check.model_fields, *requirements.kinds])
            source.add(("checks", at, name), f"unknown key. {suggest(name, keys)}")
            continue
        model = requirements.kinds[name].Options
        try:
            model.model_validate(options)
        except ValidationError as error:
            source.add_errors(("checks", at, name), error, model)


def _check_idle_bounds(requirements: Requirements, names_are_sound: bool, source: PolicySource) -> None:
    faults: dict[tuple[int, str], str] = {}
    for each in requirements:
        against_best = each.attribute if each.against == "best" and names_are_sound else None
        with blame(f"kind of check {each.kind.name!r}"):
            if fault := each.kind.idle(each.bounds, each.metric, against_best):
                faults.setdefault((each.check, each.kind.name), fault)
    for (at, kind), fault in faults.items():
        source.add(("checks", at, kind), fault)


def _check_waivers(requirements: Requirements, source: PolicySource) -> None:
    policy = requirements.policy
    comparing = [name for name, kind in requirements.kinds.items() if kind.compares_groups]
    steps = [*(stage.name for stage in policy.stages), DECISION] if policy.stages else []
    for at, waiver in enumerate(policy.waivers):
        fitting = {(each.check, each.kind) for each in requirements if requirements.fits(waiver, each)}
        if policy.find_attribute(waiver.attribute) is None:
            message = f"{waiver.attribute!r} is not protected. {suggest(waiver.attribute, policy.attributes)}"
            source.add(("waivers", at, "attribute"), message)
        elif waiver.kind not in (None, *comparing):
            message = f"{waiver.kind!r} is no kind of check on groups. {suggest(waiver.kind, comparing)}"
            source.add(("waivers", at, "kind"), message)
        elif waiver.stage is not None and find_name(waiver.stage, steps) is None:
            advice = suggest(waiver.stage, steps) if steps else "There are no `stages`."
            source.add(("waivers", at, "stage"), f"{waiver.stage!r} is not a stage. {advice}")
        elif len(fitting) > 1:
            advice = "Add its `kind`, or its position as `check`."
            source.add(("waivers", at), f"a waiver is for one check, and this fits several. {advice}")
