"""From a stated system to its repair."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import expit, logit

from fairpromote import (
    Encoder,
    Floats,
    InputError,
    Predictor,
    Scores,
    Setting,
    Training,
    chance_from,
    find_name,
    suggest,
)
from fairpromote.plugins.mitigations.blind_optimization import BlindOptimizationOptions
from fairpromote.plugins.mitigations.blind_optimization.choice import Candidate, Judge, best_of
from fairpromote.plugins.mitigations.blind_optimization.columns import Screening, screen
from fairpromote.plugins.mitigations.blind_optimization.models import Formula, Repaired, Trees, with_added
from fairpromote.plugins.mitigations.blind_optimization.path import Aim, Path, Stop
from fairpromote.plugins.mitigations.blind_optimization.probing import (
    effects,
    is_chance,
    is_linear,
    scores_of,
)

TREE_ROUNDS = 3
"""How many times trees are grown afresh, on a target tilted further towards those who trail."""


@dataclass(frozen=True)
class Scale:
    """Puts a score on the stated one's scale, so that a cutoff, or another fold's scores, mean the same."""

    judge: Judge
    is_chance: bool
    line: float
    """The stated score that parts the selected from the rest; as log odds, for a chance."""

    @classmethod
    def of(cls, judge: Judge, cutoff: float | None, is_chance: bool) -> "Scale":
        line = judge.seats.dividing_line(judge.stated_score) if cutoff is None else cutoff
        return cls(judge, is_chance, float(logit(np.clip(line, 1e-9, 1 - 1e-9))) if is_chance else line)

    def stretch(self, total: Floats) -> float:
        return 1.0 if self.is_chance else float(self.judge.stated_score.std() / (total.std() or 1))

    def offset(self, total: Floats) -> float:
        return self.line - self.judge.seats.dividing_line(total)

    def __call__(self, total: Floats) -> Floats:
        total = total * self.stretch(total)
        total += self.offset(total)
        return chance_from(total) if self.is_chance else total


@dataclass
class Repair:
    predictor: Predictor
    training: Training
    setting: Setting
    judge: Judge
    scale: Scale
    screening: Screening
    model: Repaired
    chosen: Candidate
    path: Path | None = None
    """None where nothing was searched."""

    def scores_at(self, stop: Stop | None) -> Scores:
        """The training people's scores at a stop on the path; with none, the stated ones."""
        if stop is None or self.path is None:
            return self.judge.stated
        return replace(self.judge.stated, score=self.scale(self.path.score(stop)))


def repair(
    predictor: Predictor, training: Training, options: BlindOptimizationOptions, setting: Setting
) -> Repair:
    if setting.selection is None or not (predictor.learns or predictor.points):
        raise InputError(
            f"blind_optimization repairs a points scheme or a model that it may refit, and the {predictor} is neither."
        )
    stated = predictor.fit(training)
    scores: Any = scores_of(stated, training)
    features = with_added(training)
    encoder = Encoder(features, scale=False)
    matrix = encoder.transform(features)
    is_formula = bool(predictor.points) or is_linear(matrix, scores.score)
    if not is_formula:  # on the people that it learnt from, a flexible model would seem far better than it is
        scores = setting.trials(training).held_out(predictor.fit)
    judge = Judge(setting, training, scores, options.max_cost, options.confidence)
    scale = Scale.of(judge, setting.selection.cutoff, not predictor.points and is_chance(scores.score))

    numbers = [name for name in encoder.medians if name in training.features]
    present = predictor.points or {
        name: effect.direction for name, effect in effects(stated, training, numbers, setting.seed).items()
    }
    ordered = _stated_directions(options.directions, list(encoder.medians))
    added = [name for name in features if name not in training.features or predictor.points.get(name) == 0]
    known = {name: sign for name, sign in {**present, **ordered}.items() if sign}
    aim = _aim(training, scores.score, scale, is_formula)
    outcome = aim.target if is_formula or training.outcome is None else training.outcome.positive * 1.0
    screening = screen(encoder, matrix, training, outcome, known, added)

    found = Repair(predictor, training, setting, judge, scale, screening, Repaired(stated), judge.as_stated)
    may_stand = all(present.get(name, 0) * sign >= 0 for name, sign in ordered.items()) and all(
        name in added for name in screening.pure_proxies
    )
    if (may_stand and not judge.as_stated.short) or not (
        judge.seats.leave_a_choice and screening.usable.any()
    ):
        return found
    search = _search_formula if is_formula else _search_trees
    search(found, encoder, matrix[:, screening.usable], aim, [judge.as_stated] * may_stand)
    found.model = replace(
        found.model, details={"cost": found.chosen.cost, "keeps_margin": not found.chosen.short}
    )
    return found


def _stated_directions(directions: Mapping[str, str], numbers: Sequence[str]) -> dict[str, float]:
    found = {}
    for typed, direction in directions.items():
        if (name := find_name(typed, numbers)) is None:
            raise InputError(
                f"blind_optimization: `directions` names {typed!r}, which is not a number that the score may "
                f"use. {suggest(typed, numbers)}"
            )
        found[name] = 1.0 if direction == "up" else -1.0
    return found


def _aim(training: Training, stated: Floats, scale: Scale, is_formula: bool) -> Aim:
    """Trees learn from the stated model's scores, which hold whatever it knows beyond the outcome column."""
    outcome = training.outcome
    if outcome is None or not is_formula:
        return Aim(stated, True) if scale.is_chance else Aim.of_number(stated)
    if outcome.value is None or scale.is_chance:
        return Aim(outcome.positive * 1.0, True)
    return Aim.of_number(outcome.value)


def _choose(found: Repair, path: Path, standing: list[Candidate]) -> Stop | None:
    along = found.judge.along(path, found.scale)
    # If even the most valid of the scores that may be used costs too much, nothing can be done within it.
    found.path, found.chosen = path, best_of(standing + along, found.judge.max_cost) or along[0]
    return found.chosen.stop


def _search_formula(
    found: Repair, encoder: Encoder, matrix: Floats, aim: Aim, standing: list[Candidate]
) -> None:
    judge, scale, usable = found.judge, found.scale, found.screening.usable
    directions = found.screening.directions[usable]
    spread = np.where((directions != 0) & (np.ptp(matrix, axis=0) > 0), matrix.std(axis=0), 1)
    path = Path(matrix / spread, directions, aim, judge.seats, judge.limits, judge.merit)
    if (stop := _choose(found, path, standing)) is None:
        return
    weights = stop.weights[:-1] / spread
    weights *= scale.stretch(matrix @ weights)
    # A points scheme has no constant, so it is stretched to its old cutoff, where that leaves it recognisable.
    stretch = scale.line / (judge.seats.dividing_line(matrix @ weights) or np.inf)
    keeps_cutoff = bool(found.predictor.points) and 0.25 < stretch < 4
    formula = Formula(encoder, np.zeros(len(usable)))
    formula.weights[usable] = _rounded(
        weights * (stretch if keeps_cutoff else 1), matrix, found, keeps_cutoff
    )
    offset = 0 if keeps_cutoff else scale.offset(matrix @ formula.weights[usable])
    found.model = replace(found.model, score=formula, offset=offset, is_chance=scale.is_chance)


def _rounded(weights: Floats, matrix: Floats, found: Repair, keeps_cutoff: bool) -> Floats:
    """To the fewest digits, from three up, that change the lot of hardly anybody."""
    assert found.setting.selection is not None
    by_cutoff = keeps_cutoff and found.setting.selection.cutoff is not None

    def chances(weights: Floats) -> Floats:
        total = matrix @ weights
        return (total >= found.scale.line) * 1.0 if by_cutoff else found.judge.seats.take(total).even

    exact = chances(weights)
    for digits in range(3, 10):
        rounded = np.array([float(f"{weight:.{digits}g}") for weight in weights]) + 0.0
        if np.abs(chances(rounded) - exact).sum() <= exact.sum() / 200:
            break
    return rounded


def _search_trees(
    found: Repair, encoder: Encoder, matrix: Floats, aim: Aim, standing: list[Candidate]
) -> None:
    """Trees grown on tilted targets are the columns, and the path mixes them as it would a formula's."""
    from fairpromote.plugins.mitigations.blind_optimization.boosting import Grower

    judge, scale, usable = found.judge, found.scale, found.screening.usable
    grower = Grower(
        matrix, found.screening.directions[usable], found.training, aim.is_chance, found.setting.seed
    )
    grown, tilt = [grower.grow(aim.target)], np.zeros(len(matrix))
    for round_ in range(TREE_ROUNDS + 1):
        columns = np.column_stack([each.held_out for each in grown])
        path = Path(columns, np.ones(len(grown)), aim, judge.seats, judge.limits, judge.merit)
        stop = _choose(found, path, standing)
        if not found.chosen.short or round_ == TREE_ROUNDS:
            break
        now = judge.seats.take(path.score(stop or path.starts[0])).even
        price = judge.limits.penalty(now, judge.limits.margin + 1)[1]
        tilt = 2 * tilt - (price - price.mean()) / (price.std() or 1)
        grown.append(grower.grow(_tilted(aim, tilt, scale)))
    if stop is not None:
        weights = stop.weights[:-1] * scale.stretch(columns @ stop.weights[:-1])
        boosters = [
            (weight / len(each.boosters), booster)
            for weight, each in zip(weights, grown, strict=True)
            for booster in each.boosters
            if weight
        ]
        trees = Trees(encoder, usable, boosters)
        offset = scale.offset(trees.total(with_added(found.training)))
        found.model = replace(found.model, score=trees, offset=offset, is_chance=scale.is_chance)


def _tilted(aim: Aim, tilt: Floats, scale: Scale) -> Floats:
    if not aim.is_chance:
        return aim.target + tilt
    # The tilt fades away from the cutoff, where it could change no decision and would only blur the order.
    line = expit(scale.line)
    nearness = np.minimum(aim.target / line, (1 - aim.target) / (1 - line))
    return np.clip(aim.target + tilt * nearness * min(line, 1 - line), 0, 1)
