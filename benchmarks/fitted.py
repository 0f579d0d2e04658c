"""Gating a trained model on 1,000,000 rows, against its own `predict` and the audit of a column.

python benchmarks/fitted.py
"""

from blind_populations import FOUR_FIFTHS, company
from harness import best_seconds, print_table
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from xgboost import XGBClassifier

import fairpromote

ROWS = 1_000_000
NUMBERS = ["exam", "interview", "rating", "projects"]
POLICY = {
    "outcome": {"column": "succeeded"},
    "protected": {"sex": {}, "race": {}},
    "selection": {"share": 0.3},
    "checks": [FOUR_FIFTHS, {"metric": "tpr", "ratio": {"min": 0.8}}],
}


def row(name, model, columns, past, now):
    model.fit(past[columns], past["succeeded"])
    predict = best_seconds(lambda: model.predict_proba(now[columns]))
    scored = now.assign(score=model.predict_proba(now[columns])[:, 1].astype(float))

    def gate(predictor, **given):
        return best_seconds(
            lambda: fairpromote.evaluate(POLICY | {"predictor": predictor}, scored, **given).verdict
        )

    column, fitted = (
        gate({"name": "column", "score": "score"}),
        gate({"name": "fitted", "held_out": True}, model=model),
    )
    return name, predict, column, fitted, (fitted - predict) / column


if __name__ == "__main__":
    past, now = company(20_000, 1), company(ROWS, 2)
    encoded = make_column_transformer((StandardScaler(), NUMBERS), (OneHotEncoder(), ["unit"]))
    models = [
        ("logistic regression", LogisticRegression(), NUMBERS),
        ("pipeline with a column of text", make_pipeline(encoded, LogisticRegression()), [*NUMBERS, "unit"]),
        ("XGBoost, 50 trees", XGBClassifier(n_estimators=50, max_depth=4), NUMBERS),
    ]
    columns = ("model", "its predict, s", "audit of a column, s", "gate, s", "(gate - predict) / column")
    print_table(columns, (row(*model, past, now) for model in models))
