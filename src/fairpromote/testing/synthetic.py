"""A made-up workforce, for examples and for tests."""

from typing import Any

import numpy as np
import pandas as pd


def synthetic_staff(people: int = 600, seed: int = 0) -> pd.DataFrame:
    """One row a person. The exam underrates women and some races, and promotions lean on the exam."""
    random = np.random.default_rng(seed)

    def noise(spread: float) -> Any:
        return random.normal(scale=spread, size=people)

    gender = random.choice(["female", "male", "declined"], people, p=[0.42, 0.55, 0.03])
    race = random.choice(["Asian", "Black", "Hispanic", "White"], people, p=[0.16, 0.16, 0.18, 0.5])
    woman, skill = gender == "female", noise(1)
    years = random.gamma(4, 2, people)
    exam = 69 + 7 * skill - 5 * woman - 2 * np.isin(race, ["Black", "Hispanic"]) + noise(5)
    rating = np.clip(3.2 + 0.6 * skill + noise(0.5), 1, 5)
    projects = random.poisson(years * np.exp(0.25 * skill))
    merit = 0.9 * skill + 0.08 * (exam - 69) + 0.1 * (years - 8) - 0.4 * woman
    standing = 0.25 * (years - 8) + 0.8 * skill - 0.5 * woman + noise(0.5)
    return pd.DataFrame(
        {
            "id": [f"synthetic-{number:05}" for number in range(1, people + 1)],
            "gender": gender,
            "race": race,
            "age": np.clip(26 + years + noise(6) + 5, 21, 67).astype(int),
            "department": random.choice(["Engineering", "Finance", "Sales"], people),
            "years": years.round(1),
            "projects": projects,
            "rating": rating.round(1),
            "exam": exam.round(1),
            "level": np.array(["junior", "senior", "principal"])[np.digitize(standing, [-0.7, 0.6])],
            "promoted": np.where(merit + 0.7 * random.logistic(size=people) > 0.5, "yes", "no"),
        }
    )
