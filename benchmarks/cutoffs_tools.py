"""Each tool's cutoffs behind one call. Run by cutoffs.py, in the tool's own environment."""

import json
import logging
import resource
import sys
import time
import warnings

import numpy as np

MEMORY_BYTES = 6 * 2**30
COVERAGE_SECONDS = 25


def tpr_check(kind, bound):
    return {"metric": "tpr", kind: {"min" if kind == "ratio" else "max": bound}}


def as_difference(score, y, group, kind, bound):
    """For the tools that take no ratio: the gap that it allows below the best group's unmitigated TPR."""
    if kind == "difference":
        return bound
    return (1 - bound) * max((score[(group == code) & (y == 1)] >= 0.5).mean() for code in np.unique(group))


def fairpromote(score, y, group, kind, bound, checks=(), **options):
    from fairpromote import ThresholdOptimizer

    fitted = ThresholdOptimizer([tpr_check(kind, bound), *checks], **options).fit(score, y, groups=group)
    return lambda score, group: fitted.predict(score, groups=group)


def fairlearn(score, y, group, kind, bound):
    from fairlearn.postprocessing import ThresholdOptimizer
    from sklearn.linear_model import LinearRegression

    fitted = ThresholdOptimizer(
        estimator=LinearRegression(fit_intercept=False).fit([[1.0]], [1.0]),
        prefit=True,
        predict_method="predict",
        constraints="true_positive_rate_parity",
        tol=as_difference(score, y, group, kind, bound),
    ).fit(score[:, None], y, sensitive_features=group)
    return lambda score, group: fitted.predict(score[:, None], sensitive_features=group, random_state=0)


def error_parity(score, y, group, kind, bound):
    from error_parity import RelaxedThresholdOptimizer

    tolerance = as_difference(score, y, group, kind, bound)
    fitted = RelaxedThresholdOptimizer(
        predictor=lambda X: X, constraint="true_positive_rate_parity", tolerance=tolerance
    )
    fitted.fit(score, y, group=group, y_scores=score)
    return lambda score, group: fitted.predict(score, group=group)


def oxonfair(score, y, group, kind, bound):
    from oxonfair import DataDict, FairPredictor
    from oxonfair import group_metrics as metrics

    def data(score, group):
        return DataDict(y if len(y) == len(score) else np.zeros(len(score)), np.c_[1 - score, score], group)

    fitted = FairPredictor(None, data(score, group))
    fitted.fit(
        metrics.accuracy, metrics.recall.min_ratio if kind == "ratio" else metrics.recall.max_diff, bound
    )
    return lambda score, group: np.asarray(fitted.predict(data(score, group)))


def measure(chosen, truth, group, reference=None):
    """`truth` is each person's outcome, or their chance of a positive one."""
    tpr = np.bincount(group, chosen * truth) / np.bincount(group, truth)
    accuracy = np.mean(chosen * truth + (1 - chosen) * (1 - truth))
    ratio = tpr.min() / max(tpr.max() if reference is None else tpr[reference], 1e-12)
    return {"accuracy": accuracy, "ratio": ratio, "difference": np.ptp(tpr)}


def speed(tool, data, options):
    score, y, group = data["score"], data["y"], data["group"]
    some = np.flatnonzero(group < 2)[:2000]
    tool(score[some], y[some], group[some], options["kind"], options["bound"])  # imports, untimed
    times = []
    while len(times) < 3 and sum(times) < 10:
        start = time.process_time()
        chosen = tool(score, y, group, **options)(score, group)
        times.append(time.process_time() - start)
    return {"seconds": min(times), **measure(chosen, y, group)}


def coverage(tool, data, options):
    """A slow peer is measured on the draws that it gets through."""
    score, group, found, start = data["score"], data["group"], [], time.process_time()
    for rows, y in zip(data["draws"], data["outcomes"], strict=True):
        chosen = tool(score[rows], y, group[rows], **options)(score, group)
        found.append(measure(chosen, data["truth"], group, options.get("reference")))
        if tool is not fairpromote and time.process_time() - start > COVERAGE_SECONDS:
            break
    return found


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    task, name, file, options = sys.argv[1:]
    print("\n" + json.dumps(globals()[task](globals()[name], dict(np.load(file)), json.loads(options))))
