"""The `fellow` predictor on the ACM Fellows: accuracy and time of each model, and an ablation by factor.

python benchmarks/fellow.py                       # the fast and classical models, ablation, speed
python benchmarks/fellow.py transformer gcn       # these models only
python benchmarks/fellow.py transformer:already_fellow fast:eventual_fellows
python benchmarks/fellow.py titles scale
python benchmarks/fellow.py years                 # accuracy for each standing year
python benchmarks/fellow.py --as-of 2011 fast     # for choosing settings: hides everything after 2016
"""

import argparse
import json
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from harness import FAIRPROMOTE, print_table, run_command, validation_data
from sklearn.metrics import average_precision_score, roc_auc_score

from fairpromote.pipeline.planning.plan import load_plan
from fairpromote.pipeline.prepare import prepare_study
from fairpromote.pipeline.run import load_cohort
from fairpromote.plugins.predictors.fellow.analyses.forecast import errors_in_years

TEST_YEAR, SEATS, RESAMPLES = 2016, 180, 1000
STANDING_YEARS = range(2007, TEST_YEAR + 1)
CLASSICAL = ["logistic", "ridge", "tree", "random_forest", "gradient_boosting", "xgboost", "svm", "mlp"]
PAPERS_TASKS = ["fast:eventual_fellows", "linear:eventual_fellows", "fast:already_fellow"]
USUAL = ["time", "productivity", "circle", "field"]
ABLATIONS = {
    **{f"without {out}": {"factors": [factor for factor in USUAL if factor != out]} for out in USUAL},
    "with distance": {"factors": [*USUAL, "distance"]},
    "with employer (of 2017)": {"employer": "employer"},
    "with gender": {"gender": "gender"},
}


@dataclass
class Trial:
    positive: np.ndarray
    score: np.ndarray
    errors: dict
    seconds: float
    cpu_seconds: float
    recognition: float | None

    def figures(self, counts):
        """AUC, average precision and F1 at the seats, for each row of weights on the people."""
        order = np.argsort(-self.score, kind="stable")
        ties = np.flatnonzero(np.diff(self.score[order], prepend=np.inf))
        counts, positive = counts[:, order], self.positive[order]
        hits, misses = (np.add.reduceat(counts * side, ties, axis=1) for side in (positive, ~positive))
        found, false = hits.cumsum(axis=1), misses.cumsum(axis=1)
        auc = (misses * (found - hits / 2)).sum(axis=1) / (found[:, -1] * false[:, -1])
        precision = (hits * found / np.maximum(found + false, 1)).sum(axis=1) / found[:, -1]
        f1 = 2 * (counts * positive)[:, :SEATS].sum(axis=1) / (counts[:, :SEATS].sum(axis=1) + found[:, -1])
        return np.array([auc, precision, f1])


def resamples(people):
    """The people as they are, and then the bootstrap's draws: the same for every model."""
    drawn = np.random.default_rng(0).multinomial(people, np.full(people, 1 / people), RESAMPLES)
    return np.vstack([np.ones(people), drawn])


def with_interval(values, form=".3f"):
    low, high = np.quantile(values[1:], [0.025, 0.975])
    return f"{values[0]:{form}} ({low:{form}} to {high:{form}})"


def policy(folder, as_of, **options):
    hidden = {} if as_of == TEST_YEAR else {"known_through": TEST_YEAR}
    files = {name: str(folder / f"{name}.csv") for name in ("careers", "coauthors")}
    return {
        "data": {"path": str(folder / "people.csv"), "id": "author_id"},
        "protected": {"gender": {"reference": "male", "max_unknown": 0.8}},
        "predictor": {
            "name": "fellow",
            "elected": "elected_year",
            "as_of": as_of,
            **files,
            **hidden,
            **options,
        },
        "selection": {"seats": SEATS},
        "checks": [{"metric": "selection_rate", "ratio": {"min": 0.8}}],
        "group_aware_basis": "A benchmark.",
    }


def trial(folder, as_of, **options):
    start, cpu = time.perf_counter(), time.process_time()
    plan = load_plan(policy(folder, as_of, **options))
    predictor = plan.systems[0].predictor
    study = prepare_study(plan.policy, load_cohort(plan, None), predictor)
    train, test = study.folds[0]
    model, candidates = predictor.fit(study.training(train)), study.people.take(test)
    score, positive = model.predict(candidates).score, study.cohort.outcome.positive
    times = time.perf_counter() - start, time.process_time() - cpu
    recognition = None
    if options.get("task") == "already_fellow":  # the paper's own question, on a held-out third of the people
        learn, held = study.inner_folds[0]
        held = held[study.records.panel.year[study.records.row[held]] == as_of]
        likeness = predictor.fit(study.training(learn)).predict(study.people.take(held)).score
        recognition = roc_auc_score(positive[held], likeness)
    errors = errors_in_years(study.context, model, candidates, study.targets.iloc[test])
    return Trial(positive[test], score, errors, *times, recognition)


def model_row(folder, as_of, name):
    model, _, task = name.partition(":")
    run = trial(folder, as_of, model=model, task=task or "hazard")
    figures = run.figures(resamples(len(run.score)))
    peers = [metric(run.positive, run.score) for metric in (roc_auc_score, average_precision_score)]
    np.testing.assert_allclose(figures[:2, 0], peers)
    years = ["", "", ""]
    if run.errors:
        own, constant, _ = run.errors.values()
        counts = resamples(len(own)) / len(own)
        years = [
            with_interval(counts @ own, ".2f"),
            f"{constant.mean():.2f}",
            with_interval(counts @ (own - constant), "+.2f"),
        ]
    return [name, *map(with_interval, figures), *years, run.recognition or "", run.seconds, run.cpu_seconds]


def ablation_rows(folder, as_of):
    full = trial(folder, as_of)
    counts = resamples(len(full.score))
    base = full.figures(counts)
    yield (
        "the default",
        base[0, 0],
        base[1, 0],
        "",
        base[2, 0],
        full.errors["the model"].mean(),
        full.cpu_seconds,
    )
    for name, options in ABLATIONS.items():
        run = trial(folder, as_of, **options)
        figures = run.figures(counts)
        change = with_interval(figures[1] - base[1], "+.3f")
        yield (
            name,
            figures[0, 0],
            figures[1, 0],
            change,
            figures[2, 0],
            run.errors["the model"].mean(),
            run.cpu_seconds,
        )


def standing_year_rows(folder):
    """A column for each year. All elections on record are known, and each forecast sees only its own past."""
    known = int(pd.read_csv(folder / "people.csv")["elected_year"].max())
    for model in ("fast", "logistic"):
        runs = [trial(folder, year, model=model, known_through=known) for year in STANDING_YEARS]
        if model == "fast":
            yield "elected within five years", *(int(run.positive.sum()) for run in runs)
        figures = np.array([run.figures(np.ones((1, len(run.score))))[:, 0] for run in runs]).T
        for name, values in zip(("AUC", "average precision", "F1"), figures, strict=True):
            yield f"{model}: {name}", *(f"{value:.3f}" for value in values)
        yield f"{model}: error in years", *(f"{run.errors['the model'].mean():.2f}" for run in runs)


def speed_rows():
    policies = validation_data().parent / "acceptance"
    runs = {
        name: run_command([FAIRPROMOTE, "evaluate", policies / name], 2)
        for name in ("hr.yaml", "fellow.yaml")
    }
    for name, run in runs.items():
        yield name, run.seconds, run.seconds / runs["hr.yaml"].seconds, run.megabytes


def scale_rows(folder, as_of):
    """The data copied, with each co-author drawn from a copy at random, so that the graph stays connected."""
    random = np.random.default_rng(0)
    for copies in (1, 10):
        with tempfile.TemporaryDirectory() as scratch:
            for name in ("people", "careers", "coauthors"):
                table = pd.read_csv(folder / f"{name}.csv")
                table = pd.concat(
                    table.assign(author_id=table["author_id"] + f"-{copy}") for copy in range(copies)
                )
                if name == "coauthors":
                    table["coauthor_id"] += np.char.add(
                        "-", random.integers(copies, size=len(table)).astype(str)
                    )
                table.to_csv(Path(scratch, f"{name}.csv"), index=False)
            stated = Path(scratch, "policy.yaml")
            stated.write_text(json.dumps(policy(Path(scratch), as_of)))
            run = run_command([FAIRPROMOTE, "evaluate", stated])
        yield f"{copies}x", run.seconds, run.megabytes


def titles():
    """The ACL venues stand in for fields: the eight commonest, and at most 400 titles of each."""
    papers = pd.read_csv(validation_data() / "acl" / "papers.csv")
    papers = papers[papers["venue"].isin(papers["venue"].value_counts().index[:8])]
    with tempfile.TemporaryDirectory() as scratch:
        table, out = Path(scratch, "titles.csv"), Path(scratch, "fields.json")
        papers.sample(frac=1, random_state=0).groupby("venue").head(400).to_csv(table, index=False)
        run = run_command([FAIRPROMOTE, "fields", table, "--field", "venue", "--out", out], exit_codes=[0])
    print(f"\n{run.output.partition(': ')[2].strip()} It took {run.seconds:.0f} s.")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", default=["fast", *CLASSICAL, *PAPERS_TASKS, "ablation", "speed"])
    parser.add_argument("--as-of", type=int, default=TEST_YEAR)
    stated = parser.parse_args()
    folder, as_of, parts = validation_data().resolve() / "acm_fellows", stated.as_of, stated.parts
    if models := [part for part in parts if part not in ("ablation", "speed", "scale", "titles", "years")]:
        columns = ["model", "AUC", "average precision", "F1", "error in years", "constant's", "difference"]
        rows = (model_row(folder, as_of, name) for name in models)
        print_table([*columns, "recognition AUC", "seconds", "CPU seconds"], rows)
    if "ablation" in parts:
        columns = [
            "fast model",
            "AUC",
            "average precision",
            "change in it",
            "F1",
            "error in years",
            "CPU seconds",
        ]
        print_table(columns, ablation_rows(folder, as_of))
    if "years" in parts:
        print_table(["standing in", *map(str, STANDING_YEARS)], standing_year_rows(folder))
    if "speed" in parts:
        print_table(["whole command", "seconds", "times hr.yaml", "peak MB"], speed_rows())
    if "scale" in parts:
        print_table(["size", "seconds", "peak MB"], scale_rows(folder, as_of))
    if "titles" in parts:
        titles()


if __name__ == "__main__":
    main()
