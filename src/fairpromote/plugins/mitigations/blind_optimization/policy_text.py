"""A formula as the keys of a policy."""

from typing import Any

from fairpromote.plugins.mitigations.blind_optimization.models import Formula, with_added
from fairpromote.plugins.mitigations.blind_optimization.repair import Repair


def policy_text(repair: Repair, formula: Formula) -> dict[str, Any]:
    """With the cutoff on its scale, and with no mitigation left to run."""
    stated = repair.predictor.as_policy()
    score: dict[str, Any] = {}
    if_blank = dict(stated.get("if_blank", {}))
    spellings = {
        name: {str(value).lower(): str(value) for value in sorted(cells.dropna().unique(), key=str)}
        for name, cells in with_added(repair.training).items()
        if name not in formula.encoder.medians
    }
    for term, weight in zip(formula.encoder.terms, formula.weights.tolist(), strict=True):
        name = term.feature
        if term.kind == "number":
            score[name] = weight
        elif term.kind == "gap":
            if_blank[name] = round(score[name] * formula.encoder.medians[name] + weight, 10)
        elif term.category == "":
            if_blank[name] = weight
        else:
            score.setdefault(name, {"(other)": 0.0})[spellings[name].get(term.category or "", "(other)")] = (
                weight
            )

    def counts(name: str) -> bool:
        points = score[name].values() if isinstance(score[name], dict) else [score[name]]
        return any(points) or bool(if_blank.get(name)) or name in repair.predictor.points

    score = {name: points for name, points in score.items() if counts(name)}
    predictor = {"name": "column", "score": score}
    if if_blank := {name: points for name, points in if_blank.items() if name in score}:
        predictor["if_blank"] = if_blank
    if repair.predictor.points and "missing" in stated:
        predictor["missing"] = stated["missing"]
    text: dict[str, Any] = {"predictor": predictor}
    selection = repair.setting.selection
    if selection and selection.cutoff is not None:
        text["selection"] = {"cutoff": round(repair.scale.line - repair.model.offset, 10)}
    if repair.setting.policy.mitigation:
        text["mitigation"] = None
    return text
