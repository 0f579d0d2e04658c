"""Write company.csv, a SYNTHETIC promotion round. Nobody in it is real.

Ability is spread alike in every group. The points scheme goes wrong in two ways that real ones do: it
rewards days of travel, which women here do less of and which say little of ability, and it leans on a
timed test, on which older people score lower than their ability warrants.
"""

from pathlib import Path

import numpy as np
import pandas as pd

PEOPLE = 4000

random = np.random.default_rng(0)
ability = random.normal(size=PEOPLE)
is_woman, age = random.random(PEOPLE) < 0.45, random.integers(24, 61, PEOPLE)


def seen(accuracy):
    """A measure that correlates so much with ability."""
    return accuracy * ability + np.sqrt(1 - accuracy**2) * random.normal(size=PEOPLE)


staff = pd.DataFrame(
    {
        "employee": [f"synthetic-{number:04}" for number in range(1, PEOPLE + 1)],
        "department": random.choice(["Engineering", "Operations", "Sales", "Support"], PEOPLE),
        "gender": np.where(is_woman, "female", "male"),
        "age": age,
        "rating": np.clip(3 + 0.9 * seen(0.6), 1, 5).round().astype(int),
        "test": np.clip(62 + 12 * seen(0.55) - 0.3 * (age - 42), 0, 100).round().astype(int),
        "travel_days": np.clip(30 + 10 * seen(0.15) - 9 * is_woman, 0, None).round().astype(int),
        "peer_review": np.clip(6 + 1.5 * seen(0.45), 0, 10).round(1),
        "succeeded": np.where(seen(0.85) > 0.7, "yes", "no"),
    }
)

# What was really decided: managers nominate, mostly by rating, and the top quarter on points are promoted.
nominated = random.random(PEOPLE) < np.minimum(0.25 + 0.18 * staff.rating, 0.97)
points = (10 * staff.rating + staff.test + staff.travel_days)[nominated]
top = points.groupby(staff.department).rank(method="first", pct=True) > 0.75
staff["nominated"] = np.where(nominated, "yes", "no")
staff["promoted"] = top.map({True: "yes", False: "no"})
staff.to_csv(Path(__file__).with_suffix(".csv"), index=False, lineterminator="\n")
