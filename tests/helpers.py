"""Small builders that tests share."""

from pathlib import Path

import numpy as np
import pandas as pd

ROOT = Path(__file__).parent.parent
POLICIES = ROOT / "policies"
FOUR_FIFTHS = {"metric": "selection_rate", "ratio": {"min": 0.8}}


def decisions(**groups):
    """A table from each group's (selected, size)."""
    rows = [(group, int(at < chosen)) for group, (chosen, size) in groups.items() for at in range(size)]
    return pd.DataFrame(rows, columns=["group", "chosen"])


def decision_policy(**overrides):
    """A policy for `decisions`."""
    predictor = {"name": "column", "decision": "chosen"}
    return {"protected": {"group": {}}, "predictor": predictor, "checks": [FOUR_FIFTHS], **overrides}


def staff(people=400, groups="ab", seed=0, gap=0.6):
    """People with features, a score and an outcome. Each group is weaker than the last on `skill`."""
    random = np.random.default_rng(seed)
    code = random.integers(len(groups), size=people)
    skill, effort = (
        random.normal(size=people) - gap * code / max(len(groups) - 1, 1),
        random.normal(size=people),
    )
    chance = 1 / (1 + np.exp(-(1.5 * skill + effort)))
    return pd.DataFrame(
        {
            "id": [f"e{at:06}" for at in range(people)],
            "group": np.array(list(groups))[code],
            "team": random.choice(["north", "south", "west"], people),
            "skill": skill,
            "effort": effort,
            "score": chance,
            "promoted": (random.random(people) < chance).astype(int),
        }
    )


def score_policy(**overrides):
    """A policy for `staff`, on its existing scores."""
    predictor = {"name": "column", "score": "score"}
    stated = {"predictor": predictor, "selection": {"cutoff": 0.5}, "outcome": {"column": "promoted"}}
    return decision_policy(**stated | overrides)


def model_policy(**overrides):
    """A policy for `staff`, on a fitted model."""
    return score_policy(**{"predictor": {"name": "tabular", "features": ["skill", "effort"]}, **overrides})


def findings(report, system=0, **wanted):
    """The JSON findings of one system that have these fields."""
    listed = report.to_dict()["systems"][system]["findings"]
    return [found for found in listed if all(found[field] == value for field, value in wanted.items())]


def finding(report, system=0, **wanted):
    (only,) = findings(report, system, **{"pool": None, **wanted})
    return only
