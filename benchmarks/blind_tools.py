"""Peers' group-blind repairs of a logistic model on adult.csv, held out. Run by blind.py, in their own environments."""

import json
import sys
import time
import warnings

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold

SHARE, AIM = 0.2, 0.83
"""The seats, and the ratio asked of the peers, so that they too hold 0.8 on new people."""


def logistic():
    return LogisticRegression(max_iter=1000)


def unmitigated(x, y, woman):
    return logistic().fit(x, y).decision_function


def _members(x, y, woman):
    from fairlearn.reductions import DemographicParity, ExponentiatedGradient

    against_everybody = AIM / (woman.mean() * AIM + 1 - woman.mean())
    bound = DemographicParity(ratio_bound=against_everybody, ratio_bound_slack=0)
    fitted = ExponentiatedGradient(logistic(), bound).fit(x, y, sensitive_features=woman)
    return [(weight, fitted.predictors_[at]) for at, weight in fitted.weights_.items() if weight > 0]


def exponentiated_gradient(x, y, woman):
    """It gives each person a chance of a yes, and takes no number of seats. The likeliest fill them."""
    members = _members(x, y, woman)
    return lambda x: sum(weight * member.predict(x) for weight, member in members)


def averaged_members(x, y, woman):
    """Not a method of fairlearn's: the mean of its members' own probabilities, which ranks everybody."""
    members = _members(x, y, woman)
    return lambda x: sum(weight * member.predict_proba(x)[:, -1] for weight, member in members)


def oxonfair(x, y, woman):
    from oxonfair import DataDict, FairPredictor
    from oxonfair import group_metrics as metrics

    data = DataDict(y, x, woman)
    fitted = FairPredictor(
        logistic().fit(x, y), data, inferred_groups=logistic().fit(x, woman), use_fast="hybrid"
    )
    seats = [(metrics.pos_pred_rate, SHARE, ">")]
    fitted.fit(metrics.accuracy, metrics.pos_pred_rate.min_ratio, AIM, additional_constraints=seats)
    return lambda x: np.diff(fitted.predict_proba(DataDict(np.zeros(len(x)), x)))[:, 0]


def held_out(tool, table):
    y, woman = table.pop("high_income").to_numpy(), (table.pop("sex") == "Female").to_numpy() * 1
    numbers = table.select_dtypes("number")
    x = np.c_[(numbers - numbers.mean()) / numbers.std(), pd.get_dummies(table.drop(columns=list(numbers)))]
    chosen, start = np.zeros(len(y), bool), time.process_time()
    for learn, test in StratifiedKFold(5, shuffle=True, random_state=0).split(x, 2 * y + woman):
        score = tool(x[learn], y[learn], woman[learn])(x[test])
        chosen[test[np.argsort(-score, kind="stable")[: round(SHARE * len(test))]]] = True
    rates = np.bincount(woman, chosen) / np.bincount(woman)
    return {
        "seconds": time.process_time() - start,
        "ratio": rates.min() / rates.max(),
        "accuracy": np.mean(chosen == y),
    }


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print("\n" + json.dumps(held_out(globals()[sys.argv[1]], pd.read_csv(sys.argv[2]))))
