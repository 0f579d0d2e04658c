"""What the `rank` predictor adds to a report."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from fairpromote import Bools, Evidence, Ints, Section, SectionTable
from fairpromote.plugins.predictors.rank.fitting import PoolByPool
from fairpromote.plugins.predictors.rank.options import RankOptions
from fairpromote.plugins.predictors.rank.search import Search

SHOWN_TRIALS = 10
_LEARNS_THE_PAST = (
    "Under-ranked means below the rank that the record predicts. The model learns past decisions, and their "
    "bias with them: a gap is a reason to review cases, and no gap is no proof that there was none."
)


def rank_sections(evidence: Evidence, options: RankOptions) -> Iterator[Section]:
    outcome, rank = evidence.cohort.outcome, evidence.scores.rank
    if outcome is None or outcome.level is None or rank is None:  # a mitigation may give scores alone
        return
    level, names = outcome.level, outcome.levels
    counts = np.bincount(level * len(names) + rank, minlength=len(names) ** 2).reshape(len(names), -1)
    rows: list[tuple[Any, ...]] = [(name, *row) for name, row in zip(names, counts.tolist(), strict=True)]
    yield Section(
        "Real and predicted ranks",
        "The predictions are held out. Right of the diagonal are the under-ranked.",
        [SectionTable("Real rank by row, predicted rank by column", ("real rank", *names), rows)],
        by_group=False,
    )
    yield Section("Ranks by group", _LEARNS_THE_PAST, list(_by_group(evidence, rank - level)))
    if options.model == "search":
        yield from _search(evidence.models)
    if options.model == "nltv":
        yield _centroids(evidence, level, rank, names)


def _by_group(evidence: Evidence, above: Ints) -> Iterator[SectionTable]:
    """`above` is how far each predicted rank is above the real one."""
    columns = ("group", "size", "under-ranked", "rank_accuracy", "rank_deviation", "under_ranked_rate")
    for name, attribute in evidence.cohort.attributes.items():
        groups = attribute.groups.present()
        rows: list[tuple[Any, ...]] = []
        for code, group in enumerate(groups.names):
            own = above[groups.codes == code]
            means = np.mean([own == 0, np.abs(own), own > 0], axis=1).tolist()
            rows.append((group, len(own), int((own > 0).sum()), *means))
        yield SectionTable(name, columns, rows)


def _search(models: Any) -> Iterator[Section]:
    fitted: list[Any] = []
    for placer in (model.placer for model in models):
        fitted += (placer.own or [placer.common]) if isinstance(placer, PoolByPool) else [placer]
    searches = [placer for placer in fitted if isinstance(placer, Search)]
    if not searches:
        return
    chosen = Counter((search.best.method, search.best.features) for search in searches)
    scores = np.mean([[(t.accuracy, t.deviation) for t in search.trials] for search in searches], axis=0)
    rows: list[tuple[Any, ...]] = [
        (trial.method, ", ".join(trial.features), chosen[trial.method, trial.features], *mean)
        for trial, mean in zip(searches[0].trials, scores.tolist(), strict=True)
    ]
    # The trials run through every method for one subset, and then the next.
    methods = list(dict.fromkeys(row[0] for row in rows))
    by_subset = [rows[start : start + len(methods)] for start in range(0, len(rows), len(methods))]
    grids = [
        SectionTable(
            title, ("features", *methods), [(own[0][1], *(row[at] for row in own)) for own in by_subset]
        )
        for title, at in (
            ("Inner accuracy (AR) of every candidate", 3),
            ("Inner deviation (ADD) of every candidate", 4),
        )
    ]
    rows.sort(key=lambda row: (-row[2], -row[3]))
    columns = ("method", "features", "times chosen", "inner accuracy", "inner deviation")
    yield Section(
        "Search over methods and features",
        f"{len(rows):,} candidates were tried in each of {len(searches):,} searches, on the people to learn from "
        "alone. The winners' inner scores flatter them; the held-out scores elsewhere in this report do not.",
        [SectionTable("Most often chosen", columns, rows[:SHOWN_TRIALS]), *grids],
        by_group=False,
    )


def _centroids(evidence: Evidence, level: Ints, rank: Ints, names: tuple[str, ...]) -> Section:
    numbers = evidence.features.select_dtypes("number")

    def summary(members: Bools) -> list[Any]:
        return [int(members.sum()), *(None if np.isnan(mean) else mean for mean in numbers[members].mean())]

    rows: list[tuple[Any, ...]] = [
        (name, kind, *summary(of == at))
        for at, name in enumerate(names)
        for kind, of in (("cluster", rank), ("real rank", level))
    ]
    text = "Held-out people by the cluster that they fall in, beside those who really hold the rank."
    fitted = [model.placer.nltv for model in evidence.models if hasattr(model.placer, "nltv")]
    if merged := sum(len(nltv.cluster_centers_) < nltv.n_clusters for nltv in fitted):
        text += (
            f" In {merged} of {len(fitted)} fits some clusters merged; a higher `fidelity` keeps them apart."
        )
    if unsettled := sum(not nltv.converged_ for nltv in fitted):
        text += f" {unsettled} of {len(fitted)} fits reached the limit on iterations before they settled."
    return Section(
        "Centroids", text, [SectionTable("Size and means", ("rank", "of", "size", *numbers), rows)]
    )
