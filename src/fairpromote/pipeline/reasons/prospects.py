"""What each person's record says they could expect: by the policy's controls, or by a held-out score."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from fairpromote.arrays import Bools, Floats, Ints, PerPerson
from fairpromote.cohort.model import Cohort
from fairpromote.errors import InputError
from fairpromote.pipeline.reasons.parts import parts_of_gaps, typical_rows
from fairpromote.pipeline.results import Results
from fairpromote.pipeline.score import Scorer, score_of
from fairpromote.tables.labels import Labels, cross


@dataclass(frozen=True, kw_only=True)
class Prospects(PerPerson):
    people: Cohort
    standing: Ints
    """1 for those selected and 0 for the rest; on a ladder, the real level."""
    chances: Floats
    """A column for each level but the highest: the chance that such a record stands above it."""
    merit: Floats
    features: pd.DataFrame
    parts: dict[str, Floats]
    """By feature, how far it lifts the record above a typical one."""
    strata: Labels | None = None
    current: Bools | None = None
    per_decision: bool = False
    """Whether each row is a decision of its own, so that a person's chances add up over their rows."""

    @property
    def peers(self) -> Labels | None:
        """Those with whom a person is compared."""
        return _peers(self.people, self.strata)


def prospects_of(results: Results) -> Prospects:
    scorer, policy = results.scorer, results.policy
    assert scorer is not None
    study, predictor, scores = scorer.study, scorer.predictor, scorer.judged.scores
    outcome, selected = study.judged.outcome, results.gated.audit.observed.selected
    has_controls = bool(policy.controls or study.strata)
    on_record = predictor.gives_decisions and not predictor.learns
    # A forecast of a number, such as an h-index, is of nothing that anybody decided.
    was_decided = outcome is not None and outcome.value is None and scores.score is not None
    if outcome and was_decided and not on_record and (predictor.learns or not has_controls):
        return _by_score(scorer, outcome.positive.astype(int) if outcome.level is None else outcome.level)
    if has_controls:
        return _by_controls(scorer, selected)
    if on_record and scores.score is not None:
        return _by_score(scorer, selected.astype(int))
    raise InputError(
        "Cases are people whose record says that they would be selected, and this policy names no record. "
        "Add `controls`, such as a rating and years in the grade."
    )


def _peers(people: Cohort, strata: Labels | None) -> Labels | None:
    parts = [labels for labels in (people.pools, strata or people.period) if labels]
    return cross(parts) if parts else None


def _by_controls(scorer: Scorer, selected: Bools) -> Prospects:
    from fairpromote.audit.controls import expected_chances

    study, entrants = scorer.study, scorer.study.entrants
    people, strata, current = study.judged, study.of_judged(study.strata), study.of_judged(study.current)
    if entrants and (funnel := study.funnel(selected)) and funnel.people.stages:
        rows = np.flatnonzero(funnel.decided & ~funnel.people.stages.withdrew)
        people, selected = funnel.people.take(rows), funnel.selected[rows]
        strata = None
        current = None if entrants.current is None or study.held_out is not None else entrants.current[rows]
    controls = pd.DataFrame(index=range(len(people))) if people.controls is None else people.controls
    chance, effects = expected_chances(controls, selected, _peers(people, strata))
    typical = typical_rows(controls)
    parts = {str(name): part.to_numpy() - part.iloc[typical[str(name)]] for name, part in effects.items()}
    return Prospects(
        people=people,
        standing=selected.astype(int),
        chances=chance[:, None],
        merit=sum(parts.values(), np.zeros(len(people))),
        features=controls,
        parts=parts,
        strata=strata,
        current=current,
        per_decision=True,
    )


def _by_score(scorer: Scorer, standing: Ints) -> Prospects:
    study, score = scorer.study, score_of(scorer.judged.scores)
    people, able = study.of_judged(study.people), score > -np.inf
    frames = {
        field: frame for field in ("features", "added") if (frame := getattr(people, field)) is not None
    }
    typical = replace(
        people.take(np.arange(1)), **{field: _typical(frame) for field, frame in frames.items()}
    )
    parts: dict[str, Floats] = {}
    for model, served in zip(scorer.judged.models, scorer.judged.served, strict=True):
        rows = study.places(served)
        if len(rows := rows[able[rows]]):
            usual, first = score_of(model.predict(typical)), np.zeros(len(rows), dtype=int)
            for name, part in parts_of_gaps(
                model, people.take(rows), score[rows], typical, usual, first
            ).items():
                parts.setdefault(name, np.zeros(len(score)))[rows] = part
    chances = np.zeros((len(score), max(standing.max(), 1)))
    for level in range(chances.shape[1]):
        chances[able, level] = _calibrated(score[able], standing[able] > level)
    prospects = Prospects(
        people=study.judged,
        standing=standing,
        chances=chances,
        merit=score,
        features=pd.concat(frames.values(), axis=1),
        parts=parts,
        current=study.of_judged(study.current),
    )
    return prospects.take(np.flatnonzero(able))


def _typical(features: pd.DataFrame) -> pd.DataFrame:
    rows = typical_rows(features)
    return pd.DataFrame({name: features[name].array.take([rows[str(name)]]) for name in features}, index=[0])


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
