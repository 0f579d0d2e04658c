"""The `impact` models on the ACL Anthology, 2005 to 2010, on the same folds; and the original study's ratios."""

import tempfile
import time
from pathlib import Path

import pandas as pd
from harness import FAIRPROMOTE, print_table, run_command, validation_data
from sklearn.metrics import roc_auc_score

import fairpromote
from fairpromote.bibliometrics.columns import EXPORT_FEATURES, KEY_FEATURES, MOMENTUM_FEATURES, PAPER_FEATURES
from fairpromote.pipeline.options import RunOptions
from fairpromote.pipeline.planning.plan import load_plan
from fairpromote.pipeline.run import run

STUDY_FEATURES = [name for name in PAPER_FEATURES if name not in KEY_FEATURES]
MODELS = {
    "blend (default)": {},
    "blend, the study's features only": {"features": STUDY_FEATURES},
    "blend, an export's features only": {"features": list(EXPORT_FEATURES)},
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


def policy(table, options, seed=0, **where):
    return {
        "data": {"path": table, "id": "author_id", "where": {"papers": {"min": 2}, **where}},
        "outcome": {"column": "future_h_index", "above_quantile": 0.75, "baseline": "h_index"},
        "protected": {"gender": {"reference": "male"}},
        "predictor": {"name": "impact", **options},
        "selection": {"rule": "youden"},
        "seed": seed,
        "checks": [{"metric": metric, "ratio": {"min": 0.8}} for metric in PUBLISHED],
    }


def evaluate(table, options, seed=0, **where):
    return fairpromote.evaluate(policy(table, options, seed, **where)).to_dict()["systems"][0]


def at_the_top(score, future):
    """For the top 20 and 100: their mean future h-index, and the share who are then among as many best.

    Ties, in the score or the outcome, are averaged over.
    """
    score, future = pd.Series(score), pd.Series(future)
    for top in (20, 100):
        chosen, best = (_chance_of_a_place(values, top) for values in (score, future))
        yield f"{chosen @ future / top:.2f}"
        yield f"{chosen @ best / top:.2f}"


def _chance_of_a_place(values, places):
    first, last = (values.rank(method=method, ascending=False) for method in ("min", "max"))
    return ((places - first + 1) / (last - first + 1)).clip(0, 1)


def models(table):
    for label, options in MODELS.items():
        start = time.process_time()
        found = run(load_plan(policy(table, options)), None, RunOptions())
        observed, (everybody, by_gender) = found.gated.audit.observed, found.sections[0].tables
        outcome = observed.outcome
        figures = (*everybody.rows[0][2:4], roc_auc_score(outcome.positive, observed.score))
        coverage = (f"{row[5]:.1%}" for row in by_gender.rows)
        top = at_the_top(observed.score, outcome.value)
        yield label, *(f"{figure:.3f}" for figure in figures), *top, *coverage, time.process_time() - start
    yield "today's h-index", "", "", "", *at_the_top(outcome.baseline, outcome.value), "", "", ""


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
        top = [f"top {size}: {figure}" for size in (20, 100) for figure in ("mean h", "precision")]
        covered = ("women covered", "men covered")
        print_table(
            ("model", "R²", "past-adjusted R²", "AUC", *top, *covered, "CPU seconds"), models(authors)
        )
        print_table(("seed", "blend", "xgboost"), seeds(authors))
        columns = (
            "women / men",
            "the study, boosting",
            "ACL, boosting, career age 5 to 12",
            "ACL, default, all ages",
        )
        print_table(columns, ratios(authors))
