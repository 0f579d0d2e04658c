"""The policy's requirements that a cutoff can move."""

from collections.abc import Iterator

from fairpromote import CountMetric, Plugin, Requirement, Setting


def count_requirements(setting: Setting) -> list[Requirement]:
    """A check on AUC or on a forecast is not among them, nor a kind of check that has no form for solvers."""
    return [
        requirement
        for requirement in setting.requirements
        if isinstance(requirement.metric, CountMetric) and requirement.inequalities()
    ]


def lacking_bounds(method: Plugin) -> Iterator[str]:
    if not any(requirement.attribute for requirement in count_requirements(method.setting)):
        yield f"{method.name} needs a check that compares groups on a count metric, such as selection_rate or tpr."
