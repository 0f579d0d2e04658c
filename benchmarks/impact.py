"""The `impact` models on the ACL Anthology, 2005 to 2010, on the same folds; and the original study's ratios."""

import tempfile
import time
from pathlib import Path

from harness import FAIRPROMOTE, print_table, run_command, validation_data

import fairpromote
from fairpromote.bibliometrics.columns import KEY_FEATURES, MOMENTUM_FEATURES, PAPER_FEATURES

STUDY_FEATURES = [name for name in PAPER_FEATURES if name not in KEY_FEATURES]
MODELS = {
    "blend (default)": {},
    "blend, the study's features only": {"features": STUDY_FEATURES},
    "xgboost": {"model": "xgboost"},
    "xgboost, with the momentum features": {"model": "xgboost", "extra_features": list(MOMENTUM_FEATURES)},
    "gradient_boosting": {"model": "gradient_boosting"},
    "random_forest": {"model": "random_forest"},
    "linear": {"model": "linear"},
}
PUBLISHED = {
    "accuracy": 1.001,
    "tpr": 0.997,
    "tnr": 1.001,
    "ppv": 0.962,
    "npv": 1.005,
    "selection_rate": 0.914,
}


def evaluate(table, options, seed=0, **where):
    policy = {
        "data": {"path": table, "id": "author_id", "where": {"papers": {"min": 2}, **where}},
        "outcome": {"column": "future_h_index", "above_quantile": 0.75, "baseline": "h_index"},
        "protected": {"gender": {"reference": "male"}},
        "predictor": {"name": "impact", **options},
        "selection": {"rule": "youden"},
        "seed": seed,
        "checks": [{"metric": metric, "ratio": {"min": 0.8}} for metric in PUBLISHED],
    }
    return fairpromote.evaluate(policy).to_dict()["systems"][0]


def models(table):
    for label, options in MODELS.items():
        start = time.perf_counter()
        overall = evaluate(table, options)["overall"]
        yield label, *(f"{overall[name]:.3f}" for name in ("r2", "pa_r2", "auc")), time.perf_counter() - start


def seeds(table):
    for seed in (1, 2):
        scores = (
            evaluate(table, MODELS[label], seed)["overall"]["pa_r2"]
            for label in ("blend (default)", "xgboost")
        )
        yield seed, *(f"{score:.3f}" for score in scores)


def ratios(table):
    systems = [
        evaluate(table, MODELS["gradient_boosting"], career_age={"min": 5, "max": 12}),
        evaluate(table, {}),
    ]
    print("\nPeople:", " and ".join(f"{system['overall']['size']:,}" for system in systems))
    rows = []
    for metric, published in PUBLISHED.items():
        found = (next(f for f in system["findings"] if f["metric"] == metric) for system in systems)
        rows.append(
            (
                metric,
                f"{published:.3f}",
                *("{:.3f} ({:.2f} to {:.2f})".format(f["ratio"], *f["interval"]) for f in found),
            )
        )
    return rows


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        authors = Path(folder, "authors.csv")
        source = validation_data() / "acl"
        run_command(
            [FAIRPROMOTE, "features", source, "--as-of", 2005, "--horizon", 5, "--out", authors], 1, [0]
        )
        print_table(("model", "R²", "past-adjusted R²", "AUC", "seconds"), models(authors))
        print_table(("seed", "blend", "xgboost"), seeds(authors))
        columns = (
            "women / men",
            "the study, boosting",
            "ACL, boosting, career age 5 to 12",
            "ACL, default, all ages",
        )
        print_table(columns, ratios(authors))
