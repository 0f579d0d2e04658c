"""Made-up tables for the examples. Each has one gap, put where its example says."""

import numpy as np
import pandas as pd

GRADES = ("L3", "L4", "L5", "L6")


def _chance(log_odds: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-log_odds))


def synthetic_round(people: int = 2400, seed: int = 0) -> pd.DataFrame:
    """A round of promotions. Managers nominate women less often than men with the same record; the panel is even."""
    random = np.random.default_rng(seed)
    gender = random.choice(["female", "male", "declined"], people, p=[0.45, 0.53, 0.02])
    woman = gender == "female"
    years = (random.gamma(3, np.where(woman, 1.05, 1.2)) + 0.3).round(1)
    rating = np.clip(random.normal(3.3, 0.8, people).round(), 1, 5).astype(int)
    record = 0.9 * (rating - 3) + 0.5 * (np.minimum(years, 6) - 4)
    eligible = years >= 1.5
    nominated = eligible & (random.random(people) < _chance(record - 0.1 - 0.9 * woman))
    withdrew = nominated & (random.random(people) < 0.05)
    promoted = random.random(people) < _chance(0.4 * record)
    return pd.DataFrame(
        {
            "id": [f"synthetic-{number:05}" for number in range(1, people + 1)],
            "gender": gender,
            "department": random.choice(["Engineering", "Finance", "Sales"], people),
            "years_in_level": years,
            "rating": rating,
            "eligible": np.where(eligible, "yes", "no"),
            "nomination": np.select(
                [withdrew, nominated, eligible], ["withdrew", "nominated", "passed over"], ""
            ),
            "promoted": np.where(nominated & ~withdrew, np.where(promoted, "yes", "no"), ""),
        }
    )


def synthetic_years(people: int = 1800, seed: int = 0) -> pd.DataFrame:
    """A row for each person and year. Women rise more slowly than men, though by less each year."""
    random = np.random.default_rng(seed)
    first, last = 2017, 2026
    woman, talent = random.random(people) < 0.45, random.normal(size=people)
    joined = np.maximum(random.integers(first - 8, last, people), first)
    grade = np.where(joined == first, random.choice(3, people, p=[0.5, 0.3, 0.2]), 0)
    waited, left, years = np.zeros(people), np.zeros(people, dtype=bool), []
    fixed = {
        "id": [f"synthetic-{number:05}" for number in range(1, people + 1)],
        "gender": np.where(woman, "female", "male"),
        "department": random.choice(["Engineering", "Finance", "Sales"], people),
    }
    for year in range(first, last + 1):
        present = (joined <= year) & ~left
        rating = np.clip(random.normal(3.2 + 0.5 * talent, 0.6).round(), 1, 5).astype(int)
        years.append(
            pd.DataFrame({**fixed, "year": year, "grade": np.take(GRADES, grade), "rating": rating})[present]
        )
        log_odds = -2.4 + 0.4 * np.minimum(waited, 3) + 0.7 * (rating - 3) - 0.3 * grade
        log_odds -= woman * 0.11 * (last - year)
        rises = present & (grade < len(GRADES) - 1) & (random.random(people) < _chance(log_odds))
        grade, waited = grade + rises, np.where(rises, 0, waited + present)
        left |= present & (random.random(people) < 0.07)
    return pd.concat(years).sort_values(["id", "year"], ignore_index=True)
