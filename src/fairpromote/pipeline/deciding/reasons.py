"""Why each candidate was selected or not, and by how much they fell short."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from fairpromote.arrays import Floats, Ints
from fairpromote.cohort.groups import joint_groups
from fairpromote.host.guard import GuardedModel
from fairpromote.names import key
from fairpromote.pipeline.deciding.candidates import Candidates
from fairpromote.pipeline.mitigate import Decisions
from fairpromote.pipeline.notes import GivesGroupAway
from fairpromote.pipeline.planning.plan import System
from fairpromote.pipeline.reasons.parts import GROUP, feature_frames, parts_of_gaps
from fairpromote.pipeline.reasons.sentences import Factor, Phrases, named_values, sentences, to_digits
from fairpromote.pipeline.select import Contest

EFFECT_DIGITS = 3
NEGLIGIBLE = 0.001
"""A part under this share of the person's largest is no reason."""
ROUNDING = 1e-9
ADJUSTMENT, REMAINDER = "a group-aware adjustment", "the rest of the record"
_TIES = {
    "lottery": "Tied for the last seats, which a lottery gave out",
    "include": "Tied for the last seats, and all who tied were selected",
    "exclude": "Tied for the last seats, and none who tied was selected",
}


@dataclass(frozen=True)
class Explanation:
    """One round's decisions, each set against that of the last person selected in the same race."""

    system: System
    model: GuardedModel
    contest: Contest
    candidates: Candidates
    score: Floats
    decisions: Decisions
    giveaways: Sequence[GivesGroupAway]
    """These features are no more named than the groups that they give away."""

    @property
    def short_by(self) -> Floats:
        """The score that each person who was not selected lacked. NaN where no score would have been enough."""
        with np.errstate(invalid="ignore"):
            lacking = np.round(self._bar - self.score, 12)
        return np.where(
            ~self.decisions.filled.selected & np.isfinite(lacking) & (lacking >= 0), lacking, np.nan
        )

    @property
    def reasons(self) -> pd.Series:
        filled, people = self.decisions.filled, len(self.score)
        factors = self._factors() if filled.selected.any() else []
        has_factors = np.zeros(people, dtype=bool)
        for factor in factors:
            has_factors |= factor.weight > 0
        races, seats = self.contest.races.codes, self.contest.seats
        own_race = filled.selected.any() and races[self._last] == races
        ties = "lottery" if np.isnan(filled.cutoff[0]) else self.contest.selection.ties
        openings = {
            "Cannot be selected": self.score == -np.inf,
            "There are no seats in this pool": seats is not None and seats[races] == 0,
            _TIES[ties]: filled.tied,
            "The score is below the cutoff, and nobody was selected": not filled.selected.any(),
            "The last person selected": self._last == np.arange(people),
            "Against the last person selected: ": has_factors & own_race,
            "Nobody in this pool was selected. Against the last person selected elsewhere: ": has_factors,
            "The score is level with that of the last person selected, or nearly": True,
        }
        conditions = [np.broadcast_to(condition, people) for condition in openings.values()]
        opening = Phrases.of(np.select(conditions, range(len(openings))), list(openings))
        closing = "." + " The system is group-aware: a person's group counts." * self._is_group_aware
        closing += " Decisions are partly drawn by lot." * self._is_randomised
        return sentences(opening, factors, Phrases.same(closing, people))

    def _factors(self) -> list[Factor]:
        filled, score = self.decisions.filled, self.score
        compared = (score > -np.inf) & ~filled.tied
        if self.contest.seats is not None:
            compared &= self.contest.seats[self.contest.races.codes] > 0
        # What held somebody back, or what carried them.
        side = np.where(filled.selected, 1.0, -1.0) * compared
        terms = self._terms()
        least = ROUNDING * np.abs(score[self._last])
        for part, _ in terms:
            least = np.maximum(least, NEGLIGIBLE * np.abs(part))
        factors = []
        for part, phrases in terms:
            weight = part * side
            weight *= weight > least
            if weight.any():
                effect = Phrases.of_numbers(to_digits(weight * side, EFFECT_DIGITS))
                factors.append(Factor(weight, [*phrases, effect.signed().between(" (", ")")]))
        return factors

    def _terms(self) -> list[tuple[Floats, list[Phrases]]]:
        """Parts that add up to each person's lead over the last person selected, and the words for each."""
        last, predictor = self._last, self.system.predictor
        hidden = set(
            map(
                key, [*predictor.setting.policy.protected_columns, *(each.feature for each in self.giveaways)]
            )
        )
        score = np.where(self.score > -np.inf, self.score, self.score[last])
        others, race = self.candidates.people.take(self._lasts), self.contest.races.codes
        terms, adjustment, remainder = [], np.zeros(len(last)), score - score[last]
        for name, part in parts_of_gaps(
            self.model, self.candidates.people, score, others, score[self._lasts], race
        ).items():
            if name == GROUP or key(name) in hidden:
                adjustment += part
            elif named := named_values(
                name, feature := self._values(name), self.candidates.study.cohort.table, predictor
            ):
                words, values = named
                # In a model with interactions, a feature on which two people agree may still have a part.
                differs = values.codes != values.codes[last]
                if feature.dtype.kind == "f":
                    differs |= np.abs(feature.to_numpy() - feature.to_numpy()[last]) > 0
                part = part * differs
                terms.append((part, [values.between(f"{words} is "), values.take(last).between(" against ")]))
            else:
                continue
            remainder -= part
        if self._is_group_aware and self.decisions.rules:
            with np.errstate(invalid="ignore"):
                adjustment += np.nan_to_num(self._bar[last] - self._bar, posinf=0, neginf=0)
        unnamed = ((ADJUSTMENT, adjustment), (REMAINDER, remainder))
        return terms + [(part, [Phrases.same(words, len(last))]) for words, part in unnamed]

    def _values(self, name: str) -> pd.Series:
        frames = feature_frames(self.candidates.people).values()
        return next((frame[name] for frame in frames if name in frame), pd.Series(np.zeros(len(self.score))))

    @cached_property
    def _is_group_aware(self) -> bool:
        return bool(self.giveaways) or self.system.is_group_aware(self.candidates.table.columns)

    @property
    def _is_randomised(self) -> bool:
        return bool(self.system.mitigation and self.system.mitigation.randomised)

    @cached_property
    def _lasts(self) -> Ints:
        """For each race, the last person selected in it; or failing one, in any."""
        selected, races = self.decisions.filled.selected, self.contest.races
        lowest = _lowest_selected(self.score, selected, races.codes)
        # Among equals the lottery picks, so that the order of the rows does not.
        equals = self.contest.lottery.draw(np.flatnonzero(selected & (self.score == lowest)))
        lasts = np.full(len(races.sizes), equals[self.score[equals].argmin()] if len(equals) else 0)
        lasts[races.codes[equals]] = equals
        return lasts

    @cached_property
    def _last(self) -> Ints:
        return self._lasts[self.contest.races.codes]

    @cached_property
    def _bar(self) -> Floats:
        """The score that each person needed."""
        filled, contest = self.decisions.filled, self.contest
        if self._is_randomised:
            return np.full(len(self.score), np.nan)
        # A median moves as somebody rises past it, so it is the last person above it who must be passed.
        moves = contest.selection.rule == "above_median" and not self.decisions.rules
        if not moves and not np.isnan(filled.cutoff[0]):
            return filled.cutoff
        cells = contest.races.codes
        if self._is_group_aware and self.decisions.rules:
            groups = joint_groups(contest.people.attributes)
            cells = cells * (len(groups.names) + 1) + groups.codes + 1
        return _lowest_selected(self.score, filled.selected, cells)


def _lowest_selected(score: Floats, selected: np.ndarray, cells: Ints) -> Floats:
    """For each person, the lowest score that was selected in their cell."""
    lowest = np.full(cells.max() + 1, np.inf)
    np.minimum.at(lowest, cells[selected], score[selected])
    return lowest[cells]
