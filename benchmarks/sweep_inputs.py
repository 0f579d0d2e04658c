"""Seeded tables for the speed sweep. No code was tuned on them."""

import numpy as np
import pandas as pd
import pyreadstat

ORIGINS = ["Zürich", "São Paulo", "Lagos, Nigeria", "Seoul", "Reykjavík", "Québec"]
GRADES = ["analyst", "associate", "director", "partner"]


def workforce(rows, spare_columns=0):
    """Text groups and ids, heavily tied scores, gaps, and a pool for every 200 people."""
    random = np.random.default_rng(2027)
    woman, origin = random.random(rows) < 0.42, random.integers(len(ORIGINS), size=rows)
    merit = random.normal(size=rows) - 0.25 * woman - 0.04 * origin
    tenure = random.gamma(3, 2.5, rows).round(1)
    standing = merit + 0.12 * tenure + random.logistic(size=rows) * 0.6
    table = pd.DataFrame(
        {
            "staff no": pd.Series(random.permutation(rows)).astype("str").str.zfill(9),
            "gender": np.where(woman, "Woman", "Man"),
            "origin": np.array(ORIGINS)[origin],
            "office": "office " + pd.Series(random.integers(max(rows // 200, 2), size=rows)).astype("str"),
            "track": random.choice(["legal", "sales", "research", "support"], rows),
            "tenure": np.where(random.random(rows) < 0.03, np.nan, tenure),
            "review": (3 + merit + random.normal(size=rows) * 0.6).round(1),
            "interview": (60 + 12 * merit + random.normal(size=rows) * 9).round(),
            "grade": np.array(GRADES)[np.searchsorted([0, 1.4, 2.6], standing)],
            "promoted": np.where(standing > 1.4, "Yes", "No"),
            "round": 2021 + np.arange(rows) % 5,
        }
    )
    spare = random.integers(1000, size=(rows, spare_columns))
    return table.join(pd.DataFrame(spare).add_prefix("survey "))


def staged(people):
    """Two stages before the decision, blank after the one that a person lost."""
    nominated = people.review > 2
    shortlisted = nominated & (people.interview > 48)
    return people.assign(
        nominated=np.where(nominated, "Yes", "No"),
        shortlisted=np.where(nominated, np.where(shortlisted, "Yes", "No"), ""),
        promoted=people.promoted.where(shortlisted),
    )


def payroll(people):
    """A tenth as many people, each seen in ten years."""
    years = people.iloc[np.arange(len(people) // 10).repeat(10)].reset_index(drop=True)
    rises = np.random.default_rng(2027).random(len(years)) < 0.04 * years.review.clip(0)
    level = rises.groupby(years["staff no"]).cumsum().clip(upper=len(GRADES) - 1)
    return years.assign(year=2016 + years.index % 10, grade=np.array(GRADES)[level])


def save(table, path):
    if path.suffix == ".xlsx":
        table.to_excel(path, index=False)
    elif path.suffix == ".parquet":
        table.to_parquet(path)
    elif path.suffix == ".sav":
        pyreadstat.write_sav(table.rename(columns={"staff no": "staff_no"}), str(path))
    elif path.suffix == ".jsonl":
        table.to_json(path, orient="records", lines=True)
    elif path.suffix == ".txt":
        table.to_csv(path, index=False, sep=";", decimal=",", encoding="cp1252")
    else:
        table.to_csv(path, index=False)
