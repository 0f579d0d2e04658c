"""Populations to draw rounds from, each with a policy whose bounds can be met without reading a group."""

import numpy as np
import pandas as pd
from harness import validation_data

FOUR_FIFTHS = {"metric": "selection_rate", "ratio": {"min": 0.8}}
ADULT = {
    "outcome": {"column": "high_income", "positive": 1},
    "protected": {"sex": {}},
    "predictor": {
        "name": "tabular",
        "model": "logistic",
        "features": ["education_years", "hours", "capital_gain", "occupation", "workclass", "age"],
    },
    "selection": {"share": 0.2},
    "checks": [FOUR_FIFTHS],
}
POINTS = {
    "previous_year_rating": 10,
    "KPIs_met _greaterthan_80percent": 20,
    "awards_won": 20,
    "avg_training_score": 1,
}
SCORECARD = {
    "outcome": {"column": "is_promoted", "positive": 1},
    "protected": {"gender": {}, "age": {"bins": [40]}},
    "predictor": {"name": "column", "score": POINTS, "missing": "drop"},
    "selection": {"share": 0.095},
    "checks": [FOUR_FIFTHS],
}
MAY_ADD = ["length_of_service", "no_of_trainings"]
COMPANY = {
    "outcome": {"column": "succeeded"},
    "protected": {"sex": {}, "race": {}},
    "predictor": {"name": "column", "score": {"exam": 3, "interview": 1, "rating": 1, "projects": 1}},
    "selection": {"share": 0.3},
    "checks": [FOUR_FIFTHS],
}


def company(people, seed=0, races=(0.65, 0.35), pools=4):
    """Four measures of one skill. The exam underrates a race, the interview women, and the rating the older."""
    random = np.random.default_rng(seed)
    woman, older = random.random((2, people)) < [[0.45], [0.35]]
    race, pool = random.choice(len(races), people, p=races), random.integers(pools, size=people)
    skill = random.normal(size=people) + 0.3 * np.cos(pool)
    noise = random.normal(size=(4, people))
    return pd.DataFrame(
        {
            "sex": np.where(woman, "female", "male"),
            "race": np.array(list("abcdefg"))[race],
            "age": np.where(older, "older", "younger"),
            "unit": [f"unit {number}" for number in pool],
            "exam": skill + 0.7 * noise[0] - 0.9 * (race % 2),
            "interview": skill + noise[1] - 0.8 * woman,
            "rating": skill + noise[2] - 0.3 * older,
            "projects": skill + 1.2 * noise[3],
            "succeeded": (1.5 * skill + random.logistic(size=people) > 0.5) * 1,
        }
    )


def populations():
    """By name: everybody, the policy, and the mitigation's options."""
    both = [FOUR_FIFTHS, {"metric": "tpr", "ratio": {"min": 0.8}}]
    staff = pd.read_csv(validation_data() / "hr_promotion.csv").dropna(subset="previous_year_rating")
    adult = pd.read_csv(validation_data() / "adult.csv")
    return {
        "simulated, sex and race": (company(50_000), COMPANY, {}),
        "simulated, in 4 pools, with TPR": (
            company(50_000),
            COMPANY | {"pools": ["unit"], "checks": both},
            {},
        ),
        "adult.csv, logistic": (adult, ADULT, {}),
        "the same, `max_cost: 0.2`": (adult, ADULT, {"max_cost": 0.2}),
        "hr_promotion.csv, points, `max_cost: 0.2`": (
            staff,
            SCORECARD,
            {"may_add": MAY_ADD, "max_cost": 0.2},
        ),
    }
