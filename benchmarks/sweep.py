"""Time every command, predictor, mitigation and report format: python benchmarks/sweep.py [WORD ...]

Each case runs as a command on a round of 5,000, its usual input and ten times that, and then through Python with
its libraries already imported. Words choose the cases whose names hold them.
"""

import json
import sys
import tempfile
import warnings
from functools import cache, partial
from pathlib import Path
from typing import get_args

from harness import FAIRPROMOTE, best_seconds, print_table, run_command
from sweep_inputs import GRADES, payroll, save, staged, workforce

import fairpromote
from fairpromote.host.registry import Registry

ROUND = 5000
SCRATCH = tempfile.TemporaryDirectory()
FOLDER = Path(SCRATCH.name)
RICCI = Path(__file__).parent.parent / "policies/ricci.yaml"
AUDIT = {
    "data": {"id": "staff no"},
    "outcome": {"column": "promoted"},
    "protected": {"gender": {}, "origin": {}},
    "intersect_pairs": True,
    "predictor": {"name": "column", "score": "interview"},
    "selection": {"share": 0.3},
    "checks": [{"metric": name, "ratio": {"min": 0.8}} for name in ("selection_rate", "tpr")],
}
DECIDED = {
    "data": {"id": "staff no"},
    "protected": AUDIT["protected"],
    "intersect_pairs": True,
    "predictor": {"name": "column", "decision": "promoted"},
    "checks": AUDIT["checks"][:1],
}
CONTROLLED = DECIDED | {"controls": ["tenure", "review", "track"]}
ADJUSTED = CONTROLLED | {"checks": [AUDIT["checks"][0] | {"adjusted": True}]}
STAGES = {"stages": [{"name": "nominated"}, {"name": "shortlisted"}]}
FEATURES = ["tenure", "review", "interview", "track"]
ANSWERS = ["--protected", "origin", "--ignore", "round", "--ignore", "office", "--ignore", "track"]
MODEL = AUDIT | {"predictor": {"name": "tabular", "features": FEATURES}}
# Two groups, a cutoff and one bound: what every mitigation can take.
PLAIN = MODEL | {
    "protected": {"gender": {}},
    "selection": {"cutoff": 0.5},
    "checks": [{"metric": "tpr", "ratio": {"min": 0.9}}],
    "group_aware_basis": "A benchmark",
}


@cache
def table(rows, suffix=".csv", spare_columns=0, shape=lambda people: people):
    path = FOLDER / f"{rows}-{spare_columns}-{id(shape)}{suffix}"
    save(shape(workforce(rows, spare_columns)), path)
    return path


@cache
def community(authors):
    folder = FOLDER / f"community-{authors}"
    run_command([FAIRPROMOTE, "sample", "--out", folder, "--authors", authors, "--seed", 2027])
    features = [FAIRPROMOTE, "features", folder, "--as-of"]
    run_command([*features, 2019, "--horizon", 5, "--out", folder / "authors.csv"])
    run_command([*features, 2024, "--yearly", "--out", folder / "yearly"])
    return folder


def written(policy):
    (FOLDER / "policy.yaml").write_text(json.dumps(policy))
    return FOLDER / "policy.yaml"


def evaluation(policy, data, report=None, flag=None):
    """The command, and the same work through Python."""

    def call():
        result = fairpromote.evaluate(policy, data, **{flag: True} if flag else {})
        result.save(FOLDER / report) if report else str(result)

    options = [
        *(["--report", FOLDER / report] if report else []),
        *([f"--{flag.replace('_', '-')}"] if flag else []),
    ]
    return ["evaluate", written(policy), "--data", data, *options], call


def on_staff(policy, suffix=".csv", spare_columns=0, **options):
    return lambda rows: evaluation(policy, table(rows, suffix, spare_columns), **options)


def shaped(policy, shape):
    return lambda rows: evaluation(policy, table(rows, shape=shape))


def cases_of(rows):
    command, _ = evaluation(CONTROLLED, table(rows))
    return [*command, "--cases", FOLDER / "cases.csv"], lambda: fairpromote.evaluate(
        CONTROLLED, table(rows)
    ).cases()


def against_baseline(rows):
    fairpromote.evaluate(AUDIT, table(rows)).save(earlier := FOLDER / "earlier.json")
    command, _ = evaluation(AUDIT, table(rows))
    return [*command, "--baseline", earlier], partial(
        fairpromote.evaluate, AUDIT, table(rows), baseline=earlier
    )


def fitted(rows):
    from xgboost import XGBClassifier

    past, model = workforce(3000), FOLDER / "model.ubj"
    XGBClassifier(n_estimators=50, max_depth=4).fit(past[FEATURES[:3]], past.promoted == "Yes").save_model(
        model
    )
    policy = AUDIT | {"predictor": {"name": "fitted", "held_out": True}}
    command, _ = evaluation(policy, table(rows))
    return [*command, "--model", model], lambda: str(fairpromote.evaluate(policy, table(rows), model=model))


def impact(authors):
    outcome = {"column": "future_h_index", "above_quantile": 0.75, "baseline": "h_index"}
    policy = PLAIN | {"data": {"id": "author_id"}, "outcome": outcome, "predictor": "impact"}
    return evaluation(policy, community(authors) / "authors.csv")


def fellow(authors):
    yearly = community(authors) / "yearly"
    files = {name: str(yearly / f"{name}.csv") for name in ("careers", "coauthors")}
    predictor = {"name": "fellow", **files, "elected": "elected_year", "as_of": 2019, "horizon": 5}
    policy = PLAIN | {
        "data": {"id": "author_id"},
        "outcome": None,
        "predictor": predictor,
        "selection": {"share": 0.1},
    }
    return evaluation(policy, yearly / "people.csv")


def decide(rows):
    people = table(rows)
    command = [
        "decide",
        written(MODEL),
        "--data",
        people,
        "--candidates",
        people,
        "--out",
        FOLDER / "out.csv",
        "--force",
    ]
    return command, partial(fairpromote.decide, MODEL, people, people, force=True)


def init(rows):
    (FOLDER / "new.yaml").unlink(missing_ok=True)
    return ["init", table(rows), "--out", FOLDER / "new.yaml", *ANSWERS], None


def features(*options):
    return lambda authors: (["features", community(authors), "--as-of", 2019, *options], None)


def cases():
    """Each name, with its usual size and what makes its command and call for a size."""
    yield "audit: CSV", 100_000, on_staff(AUDIT)
    yield "audit: semicolons, Windows-1252", 100_000, on_staff(AUDIT, ".txt")
    yield "audit: Parquet", 100_000, on_staff(AUDIT, ".parquet")
    yield "audit: JSON Lines", 20_000, on_staff(AUDIT, ".jsonl")
    yield "audit: gzipped CSV", 100_000, on_staff(AUDIT, ".csv.gz")
    yield "audit: SPSS", 20_000, on_staff(AUDIT | {"data": {"id": "staff_no"}}, ".sav")
    yield "audit: xlsx", ROUND, on_staff(AUDIT, ".xlsx")
    yield "audit: 500 columns", ROUND, on_staff(AUDIT, spare_columns=490)
    yield "audit: a pool to 200 people", 100_000, on_staff(AUDIT | {"pools": ["office"]})
    yield (
        "audit: AUC by group",
        100_000,
        on_staff(AUDIT | {"checks": [{"metric": "auc", "ratio": {"min": 0.9}}]}),
    )
    yield "audit: suppression", 100_000, on_staff(AUDIT | {"suppress_below": 400})
    yield "audit: stages", 100_000, shaped(DECIDED | STAGES, staged)
    yield "audit: periods", 100_000, on_staff(DECIDED | {"period": "round"})
    yield "audit: controls", 100_000, on_staff(CONTROLLED)
    yield "audit: adjusted, every pair of groups", 100_000, on_staff(ADJUSTED)
    everything = ADJUSTED | STAGES | {"period": "round", "pools": ["office"]}
    yield "audit: adjusted, with stages, periods and pools", ROUND, shaped(everything, staged)
    for suffix in ("json", "html", "md", "xml", "sarif", "csv"):
        yield f"report: .{suffix}", 100_000, on_staff(AUDIT, report=f"report.{suffix}")
    for model in get_args(fairpromote.ModelFamily):
        yield (
            f"tabular: {model}",
            5000,
            on_staff(MODEL | {"predictor": MODEL["predictor"] | {"model": model}}),
        )
    ladder = {"column": "grade", "order": GRADES, "positive": "director"}
    yield (
        "predictor: rank",
        5000,
        on_staff(MODEL | {"outcome": ladder, "predictor": {"name": "rank", "features": FEATURES}}),
    )
    rises = {"name": "promotions", "rank": "grade", "order": GRADES}
    yield "predictor: promotions", 100_000, shaped(DECIDED | {"period": "year", "predictor": rises}, payroll)
    yield "predictor: fitted", 100_000, fitted
    yield "predictor: impact", ROUND, impact
    yield "predictor: fellow", ROUND, fellow
    for name in sorted(Registry().of_kind("mitigation")):
        checks = {"checks": AUDIT["checks"]} if name == "group_cutoffs" else {}
        yield f"mitigation: {name}", 5000, on_staff(PLAIN | checks | {"mitigation": name})
    for name in ("group_cutoffs", "threshold_optimization"):
        yield f"12 groups and seats: {name}", ROUND, on_staff(AUDIT | {"alternatives": [name]})
    yield (
        "group_cutoffs in pools",
        ROUND,
        on_staff(AUDIT | {"alternatives": ["group_cutoffs"], "pools": ["office"]}),
    )
    yield "command: evaluate --explain", 20_000, on_staff(MODEL, flag="explain")
    yield "command: evaluate --cases", 100_000, cases_of
    yield "command: evaluate --baseline", 100_000, against_baseline
    yield "command: evaluate --all-mitigations", ROUND, on_staff(PLAIN, flag="all_mitigations")
    yield "command: decide", 20_000, decide
    yield "command: init", 100_000, init
    yield "command: describe", 100_000, lambda rows: (["describe", table(rows), "--by", "gender"], None)
    yield (
        "command: sample",
        ROUND,
        lambda n: (["sample", "--out", FOLDER / f"sample-{n}", "--authors", n], None),
    )
    yield "command: features", ROUND, features("--horizon", 5, "--out", FOLDER / "authors.csv")
    yield "command: features --yearly", ROUND, features("--yearly", "--out", FOLDER / "yearly")


@cache
def plain_audit():
    return run_command([FAIRPROMOTE, *on_staff(AUDIT)(ROUND)[0]], 5).seconds


def measure(name, usual, make):
    yardstick, runs, calls = plain_audit(), {}, {}
    if importing := make(500)[1]:
        importing()
    for size in sorted({ROUND, usual, 10 * usual}):
        command, call = make(size)
        runs[size] = run_command([FAIRPROMOTE, *command])
        calls[size] = best_seconds(call, 1) if call and size >= usual else ""
    commands, python = [runs[size].seconds for size in (usual, 10 * usual)], [calls[usual], calls[10 * usual]]
    before, after = python if importing else commands
    relative, growth = runs[ROUND].seconds / yardstick, after / before
    return (
        name,
        f"{relative:.1f}x",
        f"{usual:,}",
        *commands,
        *python,
        f"{growth:.1f}x",
        runs[10 * usual].megabytes,
    )


def start_up():
    yardstick = run_command([sys.executable, "-c", "import fairlearn.metrics"], 7).seconds
    yield "import fairlearn.metrics", yardstick, 1.0
    for command in (["--help"], ["validate", RICCI], ["evaluate", RICCI], ["plugins"], ["schema"]):
        seconds = run_command([FAIRPROMOTE, *command], 7).seconds
        yield " ".join(getattr(word, "name", word) for word in command), seconds, seconds / yardstick


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    words = sys.argv[1:] or [""]
    if any(word in "start-up" for word in words):
        print_table(("Command", "Seconds", "Share of the import"), start_up())
    print_table(
        (
            "Case",
            f"On {ROUND:,}",
            "Usual size",
            "Command, usual",
            "10x",
            "Python, usual",
            "10x",
            "Growth",
            "Peak MB",
        ),
        (measure(*case) for case in cases() if any(word in case[0] for word in words)),
    )
