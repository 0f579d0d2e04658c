"""Where a gap comes from: proxies for each attribute, each feature's part in the gap, and calibration."""

from typing import Any

import numpy as np
import pandas as pd

from fairpromote.arrays import Floats, Ints
from fairpromote.audit.auditor import Audit
from fairpromote.audit.stats.estimates import Estimates
from fairpromote.audit.stats.intervals import value_limits
from fairpromote.audit.summaries import defined
from fairpromote.host import Chart, Section, SectionTable, Series, stratified_folds
from fairpromote.pipeline.options import Progress
from fairpromote.pipeline.split import Study
from fairpromote.tables.labels import Labels

_BANDS = 10
_MAX_CATEGORIES = 50
_MAX_ROWS = 200_000
_PRIOR_PEOPLE = 10


def explain(study: Study, audit: Audit, progress: Progress) -> list[Section]:
    # In the study's own order, so that the folds below do not depend on the file's.
    order = study.places(study.order if study.held_out is None else study.order[study.held_out[study.order]])
    features = study.of_judged(study.features)
    features = features[[name for name in features if not name.startswith(" ")]]
    sections = []
    for done, name in enumerate(study.policy.protected):
        progress(f"Explaining the gap by {name}", done, len(study.policy.protected))
        groups, score = audit.attributes[name].groups, audit.observed.score
        rows = order[groups.known[order] & (True if score is None else np.isfinite(score[order]))]
        if len(np.unique(groups.codes[rows])) < 2 or score is None:
            continue
        if features.shape[1] > 1 or not np.array_equal(features.to_numpy().ravel(), score):
            sections.append(_sources(study, audit, name, features, rows))
        if audit.observed.outcome is not None:
            sections.append(_calibration(audit, name, rows))
    nothing = Section(
        "Where the gap comes from", "This needs scores, with features or an outcome.", by_group=False
    )
    return sections or [nothing]


def _bands(values: Any, most: int = _BANDS) -> Ints:
    """Numbers by quantile and text by its commonest categories. A gap is a band of its own."""
    values = pd.Series(values)
    if values.dtype.kind not in "biuf":
        common = values.value_counts().sort_index().nlargest(_MAX_CATEGORIES).index
        return common.get_indexer(values) + 1
    numbers = values.to_numpy(float)
    known = numbers[~np.isnan(numbers)]
    edges = np.unique(known)[:-1]
    if len(edges) >= most:
        edges = np.unique(np.quantile(known, np.arange(1, most) / most, method="lower"))
    return np.where(np.isnan(numbers), 0, np.searchsorted(edges, numbers) + 1)


def proxy_strength(bands: Ints, groups: Labels, folds: list[tuple[Ints, Ints]]) -> float | None:
    """How well one feature tells a person's group: the held-out AUC of the group that it reveals best.

    Each fold is scored apart. Scores pooled over folds would mix in each fold's own base rate.
    """
    width, height = len(groups.names), int(bands.max()) + 1
    wins, pairs = np.zeros((2, width))
    for fold in folds:
        seen, held = (
            np.bincount(bands[r] * width + groups.codes[r], minlength=height * width).reshape(height, width)
            for r in fold
        )
        prior = seen.sum(axis=0) / seen.sum()
        chance = (seen + _PRIOR_PEOPLE * prior) / (seen.sum(axis=1, keepdims=True) + _PRIOR_PEOPLE)
        others = held.sum(axis=1, keepdims=True) - held
        beats = (np.sign(chance[:, None] - chance[None]) + 1) / 2
        wins += np.einsum("ag,bg,abg->g", held, others, beats)
        pairs += held.sum(axis=0) * others.sum(axis=0)
    # The AUC of a handful of people is mostly noise, and would win the maximum by chance.
    measurable = (groups.sizes >= min(10, groups.sizes.max())) & (pairs > 0)
    return float((wins[measurable] / pairs[measurable]).max()) if measurable.any() else None


def additive_parts(features: pd.DataFrame, score: Floats) -> tuple[Floats, float]:
    """Each feature's part in each score, from an additive fit to the scores; and the R² of that fit."""
    from scipy import sparse
    from sklearn.linear_model import Ridge

    blocks = []
    for _, values in features.items():
        bands = _bands(values)
        block = sparse.csr_array((np.ones(len(bands)), (np.arange(len(bands)), bands)))
        if values.dtype.kind in "biuf" and values.std() > 0:
            # A large scale frees the straight line from the penalty, so that a linear score is split exactly.
            line = 1000 * ((values - values.mean()) / values.std()).fillna(0).to_numpy(float)
            block = sparse.hstack([block, line[:, None]], format="csr")
        blocks.append(block)
    design = sparse.hstack(blocks, format="csr")
    centred = score - score.mean()
    fit = Ridge(alpha=1.0, fit_intercept=False, solver="cholesky").fit(design, centred)
    weights = np.split(fit.coef_, np.cumsum([block.shape[1] for block in blocks])[:-1])
    parts = np.column_stack([block @ weight for block, weight in zip(blocks, weights, strict=True)])
    return parts, float(fit.score(design, centred))


def _sources(study: Study, audit: Audit, name: str, features: pd.DataFrame, rows: Ints) -> Section:
    seed, attribute = study.policy.seed, audit.attributes[name]
    sampled = len(rows) > _MAX_ROWS
    if sampled:
        rows = np.random.default_rng(seed).choice(rows, _MAX_ROWS, replace=False)
    score: Any = audit.observed.score
    groups, score, features = attribute.groups.take(rows), score[rows], features.iloc[rows]
    person = audit.observed.person
    folds = stratified_folds(groups.codes, None if person is None else person[rows], 5, seed)
    strengths = [
        (str(column), proxy_strength(_bands(values), groups, folds)) for column, values in features.items()
    ]
    strengths.sort(key=lambda entry: -(entry[1] or 0))

    parts, fit = additive_parts(features, score)
    present = np.flatnonzero(groups.sizes).tolist()
    means = {code: np.column_stack([parts, score])[groups.codes == code].mean(axis=0) for code in present}
    reference = (
        attribute.reference if attribute.reference in means else max(means, key=lambda code: means[code][-1])
    )
    gaps: list[Any] = []
    for code in (code for code in present if code != reference):
        *shares, gap = means[code] - means[reference]
        ranked = sorted(zip(features.columns, shares, strict=True), key=lambda entry: -abs(entry[1]))
        for source, part in [("(whole gap)", gap), *ranked, ("(unexplained)", gap - sum(shares))]:
            gaps.append((groups.names[code], source, float(part), float(part / gap) if gap else None))
    text = (
        "A proxy's AUC is 0.5 when it says nothing of a person's group and 1 when it gives the group away. "
        f"The gap is split by an additive fit to the scores (R² {fit:.2f}); it shows association, not cause."
    )
    return Section(
        f"Where the gap by {name} comes from",
        text + (f" Both use a random {_MAX_ROWS:,} people." if sampled else ""),
        [
            SectionTable(f"Proxies for {name}", ("feature", "held-out AUC"), strengths),
            SectionTable(
                f"Gap in mean score from {groups.names[reference]}",
                ("group", "feature", "gap", "share"),
                gaps,
            ),
        ],
    )


def _calibration(audit: Audit, name: str, rows: Ints) -> Section:
    observed: Any = audit.observed
    groups, score, positive = (
        audit.attributes[name].groups.take(rows),
        observed.score[rows],
        observed.outcome.positive[rows],
    )
    bands = _bands(score, most=5 if len(rows) < 2000 else _BANDS)
    table: list[Any] = []
    curves = []
    for code in np.flatnonzero(groups.sizes):
        own = groups.codes == code
        people = np.bincount(bands[own])
        used = np.flatnonzero(people)
        mean, rate = (
            np.bincount(bands[own], values[own])[used] / people[used] for values in (score, positive)
        )
        limits = value_limits(Estimates("share", rate, people[used] * 1.0), audit.tail)
        for band, *numbers in zip(used, mean, rate, *limits, strict=True):
            table.append((groups.names[code], int(band), int(people[band]), *map(defined, numbers)))
        curves.append(Series(groups.names[code], mean.tolist(), rate.tolist()))
    columns = ("group", "band", "people", "mean score", "positive rate", "low", "high")
    return Section(
        f"Calibration by {name}",
        "If a score means the same for every group, people in one band of scores succeed equally often.",
        [SectionTable("Outcome by band of score", columns, table)],
        [Chart("Outcome against score", "line", "mean score", "positive rate", curves)],
    )
