"""The policy's requirements that a cutoff can move, and those of them that may give way."""

from collections.abc import Iterator

from fairpromote import CountMetric, Inequality, Plugin, Requirement, Round, Setting
from fairpromote.plugins.mitigations.cutoffs.scope import Scope


def can_be_moved(requirement: Requirement) -> bool:
    """Not a check on AUC or on a forecast, one adjusted for controls, or a kind with no form for solvers."""
    return (
        isinstance(requirement.metric, CountMetric)
        and not requirement.adjusted
        and bool(requirement.inequalities())
    )


def lacking_bounds(method: Plugin) -> Iterator[str]:
    if not any(each.attribute and can_be_moved(each) for each in method.setting.requirements):
        yield (
            f"{method.name} needs a check, not `adjusted`, that compares groups on a count metric such as "
            "selection_rate or tpr."
        )


def scopes_of(setting: Setting, people: Round) -> list[Scope]:
    own_step = [Scope(each, people) for each in setting.requirements]
    bottom_line = [Scope(each, people, True) for each in setting.requirements.bottom_line if people.fallen]
    return [
        scope
        for scope in (*own_step, *bottom_line)
        if can_be_moved(scope.requirement) and not (scope.is_bottom_line and scope.requirement.metric.needs)
    ]


def attempts(scopes: list[Scope]) -> list[tuple[list[Scope], list[str]]]:
    """What to aim at, from everything down, each with what must be said on settling for it."""
    found: list[tuple[list[Scope], list[str]]] = [(scopes, [])]
    gating = [scope for scope in scopes if scope.requirement.gates]
    if warnings := "; ".join(
        str(each.requirement) for each in scopes if not (each.requirement.gates or each.is_bottom_line)
    ):
        found.append(
            (gating, [f"Checks that only warn could not be met as well, and were left: {warnings}."])
        )
    own_step = [scope for scope in gating if not scope.is_bottom_line]
    if len(own_step) < len(gating):
        note = "The bottom line could not be met as well: this step cannot make up for the stages before it."
        found.append((own_step, [*found[-1][1], note]))
    return found


def mirror_of(requirement: Requirement) -> Inequality | None:
    """A bound on one side of a reference, turned round. No repair may open a gap the other way beyond it."""
    sides = requirement.inequalities()
    if requirement.against != "reference" or len(sides) > 1:
        return None
    (side,) = sides
    # A bound that itself asks for a lead over the reference has no mirror that could be met.
    has_room = side.own + side.other + side.constant > 0
    return Inequality(side.other, side.own, side.constant) if has_room else None
