"""What each person's record says they could expect: by the policy's controls, or by a held-out score."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from fairpromote.arrays import Bools, Floats, Ints, take_rows
from fairpromote.cohort.model import Cohort
from fairpromote.errors import InputError
from fairpromote.host.predictor import People
from fairpromote.host.seats import pool_codes
from fairpromote.pipeline.reasons.parts import feature_frames, parts_of_gaps, typical_rows
from fairpromote.pipeline.score import Scorer, score_of
from fairpromote.tables.labels import Labels, cross

_NO_RECORD = (
    "Cases are people whose record says that they would be selected, and this policy names no record. "
    "Add `controls`, such as a rating and years in the grade."
)


@dataclass(frozen=True, kw_only=True)
class Prospects:
    people: Cohort
    standing: Ints
    """1 for those selected and 0 for the rest; on a ladder, the real level."""
    chances: Floats
    """A column for each level but the highest: the chance that such a record stands above it."""
    merit: Floats
    features: pd.DataFrame
    parts: dict[str, Floats]
    """By feature, how far it lifts the record above a typical one of its pool."""
    typical: dict[str, Ints]
    """By feature, for each pool: somebody who has its typical value."""
    peers: Labels | None
    """Those among whom a person's comparators are found."""
    strata: Labels | None = None
    current: Bools | None = None
    per_decision: bool = False
    """Whether each row is a decision of its own, so that a person's chances add up over their rows."""


def basis_of(scorer: Scorer) -> Literal["outcome", "controls", "decision"]:
    """What cases would be judged by. It fits nothing, so a run can ask before the work starts."""
    study, predictor = scorer.study, scorer.predictor
    if study.policy.data.count:
        raise InputError("Cases are people, and this table holds counts of them (`data.count`).")
    outcome, has_controls = study.cohort.outcome, bool(study.policy.controls or study.strata)
    on_record = predictor.gives_decisions and not predictor.learns
    # A forecast of a number, such as an h-index, is of nothing that anybody decided.
    was_decided = outcome is not None and outcome.value is None
    if was_decided and not on_record and (predictor.learns or not has_controls):
        return "outcome"
    if has_controls:
        return "controls"
    if on_record and scorer.judged.scores.score is not None:
        return "decision"
    raise InputError(_NO_RECORD)


def prospects_of(scorer: Scorer, selected: Bools) -> Prospects:
    basis, outcome = basis_of(scorer), scorer.study.judged.outcome
    if basis == "controls":
        return _by_controls(scorer, selected)
    if scorer.judged.scores.score is None:
        raise InputError(_NO_RECORD)
    if basis == "decision" or outcome is None:
        return _by_score(scorer, selected.astype(int))
    return _by_score(scorer, outcome.positive.astype(int) if outcome.level is None else outcome.level)


def _within(people: Cohort, strata: Labels | None) -> Labels | None:
    parts = [labels for labels in (people.pools, strata or people.period) if labels]
    return cross(parts) if parts else None


def _by_controls(scorer: Scorer, selected: Bools) -> Prospects:
    from fairpromote.audit.controls import expected_chances

    study, entrants = scorer.study, scorer.study.entrants
    people, strata, current = study.judged, study.of_judged(study.strata), study.of_judged(study.current)
    if entrants and (funnel := study.funnel(selected)) and funnel.people.stages:
        rows = np.flatnonzero(funnel.decided & ~funnel.people.stages.withdrew)
        people, selected = funnel.people.take(rows), funnel.selected[rows]
        strata = funnel.strata and funnel.strata.take(rows)
        current = None if entrants.current is None or study.held_out is not None else entrants.current[rows]
    controls = pd.DataFrame(index=range(len(people))) if people.controls is None else people.controls
    chance, effects = expected_chances(controls, selected, _within(people, strata))
    typical = {str(name): typical_rows(values, people.pools) for name, values in controls.items()}
    pool = pool_codes(people.pools, len(people))[0]
    parts = {name: (part := effects[name].to_numpy()) - part[rows][pool] for name, rows in typical.items()}
    return Prospects(
        people=people,
        standing=selected.astype(int),
        chances=chance[:, None],
        merit=effects.to_numpy(float).sum(axis=1),
        features=controls,
        parts=parts,
        typical=typical,
        peers=_within(people, strata if entrants else study.of_judged(study.peers) or strata),
        strata=strata,
        current=current,
        per_decision=True,
    )


def _by_score(scorer: Scorer, standing: Ints) -> Prospects:
    study, score = scorer.study, score_of(scorer.judged.scores)
    fold = np.zeros(len(score), dtype=int)
    for at, served in enumerate(scorer.judged.served):
        fold[study.places(served)] = at
    if not len(able := np.flatnonzero(score > -np.inf)):
        raise InputError("Nobody who was judged has a score, so there are no cases to list.")
    people, score, standing, fold = (
        study.of_judged(study.people).take(able),
        score[able],
        standing[able],
        fold[able],
    )
    features = pd.concat(feature_frames(people).values(), axis=1)
    features = features.loc[:, ~features.columns.duplicated()]  # a mitigation may add what is read already
    typical = {str(name): typical_rows(values, people.pools) for name, values in features.items()}
    pool, usual = pool_codes(people.pools, len(people))[0], _typical_people(people, typical)
    parts: dict[str, Floats] = {}
    for at in np.unique(fold):
        model, rows = scorer.judged.models[at], np.flatnonzero(fold == at)
        usual_score = score_of(model.predict(usual))
        for name, part in parts_of_gaps(
            model, people.take(rows), score[rows], usual, usual_score, pool[rows]
        ).items():
            parts.setdefault(name, np.zeros(len(score)))[rows] = part
    levels = range(max(standing.max(), 1))
    return Prospects(
        people=(cohort := study.judged.take(able)),
        peers=_within(cohort, None),
        standing=standing,
        chances=np.column_stack([_calibrated(score, standing > level) for level in levels]),
        merit=score,
        features=features,
        parts=parts,
        typical=typical,
        current=take_rows(study.of_judged(study.current), able),
    )


def _typical_people(people: People, typical: dict[str, Ints]) -> People:
    """For each pool, one of its people, with each feature at its typical value."""
    pool, sizes = pool_codes(people.pools, len(people))
    members = np.zeros(len(sizes), dtype=int)
    members[pool] = np.arange(len(pool))
    frames: dict[str, Any] = {
        field: pd.DataFrame(
            {name: frame[name].array.take(typical[str(name)]) for name in frame}, index=range(len(sizes))
        )
        for field, frame in feature_frames(people).items()
    }
    return replace(people.take(members), **frames)


def _calibrated(score: Floats, above: Bools) -> Floats:
    """A chance that rises with the score, whatever scale the score is on."""
    from scipy.special import logit
    from sklearn.linear_model import LogisticRegression

    if above.all() or not above.any() or np.ptp(score) == 0:
        return np.full(len(score), above.mean())
    line = logit(score.clip(1e-9, 1 - 1e-9)) if score.min() >= 0 and score.max() <= 1 else score
    line = ((line - line.mean()) / line.std())[:, None]
    fit = LogisticRegression().fit(line, above)
    return fit.predict_proba(line)[:, 1] if fit.coef_.item() > 0 else np.full(len(score), above.mean())
