from dataclasses import dataclass

import numpy as np

import fairpromote


class ScorecardOptions(fairpromote.Options):
    features: fairpromote.ColumnNames
    most_points: int = 5


@dataclass(frozen=True)
class Card:
    marks: dict[str, float]
    points: dict[str, int]

    def predict(self, people):
        earned = [(people.features[name] > mark) * self.points[name] for name, mark in self.marks.items()]
        return np.sum(earned, axis=0)


class Scorecard(fairpromote.Predictor):
    """Gives whole points for each number that is above average."""

    name = "scorecard"
    Options = ScorecardOptions

    def fit(self, training):
        marks, gains = training.features.mean().to_dict(), {}
        for name, mark in marks.items():
            above = training.features[name] > mark
            gains[name] = np.cov(above, training.outcome.positive, aweights=training.weights)[0, 1]
        scale = self.options.most_points / max(map(abs, gains.values()))
        return Card(marks, {name: round(gain * scale) for name, gain in gains.items()})

    def sections(self, evidence):
        rows = [
            (name, np.mean([card.points[name] for card in evidence.models])) for name in evidence.features
        ]
        table = fairpromote.SectionTable("Mean over the folds", ("feature", "points"), rows)
        return [fairpromote.Section("The scorecard", tables=[table], by_group=False)]
