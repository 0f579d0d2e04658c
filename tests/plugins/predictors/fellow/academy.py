"""A small made-up discipline, in which the productive are elected sooner."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest

from fairpromote.pipeline.planning.plan import load_plan
from fairpromote.pipeline.prepare import prepare_study
from fairpromote.pipeline.run import load_cohort
from fairpromote.plugins.predictors.fellow.records import Records
from tests.helpers import FOUR_FIFTHS

AS_OF, LAST = 2012, 2018
TINY_VECTORS = {"dimensions": 8, "walks": 2, "length": 6, "window": 2}
TINY = {"layers": 1, "epochs": 2, "cells": 8, "batch": 64, "sample": 128, "device": "cpu"}
TOPICS = {"theory": ["proof", "bound", "lemma", "graph"], "systems": ["cache", "kernel", "disk", "network"]}


@dataclass(frozen=True)
class Academy:
    people: pd.DataFrame
    careers: pd.DataFrame
    coauthors: pd.DataFrame

    def changed(self, **tables):
        return replace(self, **tables)

    def policy(self, folder, predictor=None, **overrides):
        skip_without_the_extra(predictor or {})
        folder.mkdir(exist_ok=True)
        for name, table in vars(self).items():
            table.to_csv(folder / f"{name}.csv", index=False)
        files = {name: str(folder / f"{name}.csv") for name in ("careers", "coauthors")}
        stated = {"name": "fellow", "elected": "elected_year", "as_of": AS_OF, "horizon": 3, **files}
        return {
            "data": {"path": str(folder / "people.csv"), "id": "author_id"},
            "protected": {"gender": {"reference": "male"}},
            "predictor": stated | (predictor or {}),
            "selection": {"share": 0.2},
            "checks": [FOUR_FIFTHS],
            **overrides,
        }

    def records(self):
        careers = self.careers.rename(columns={"author_id": "author"})
        pairs = self.coauthors.rename(columns={"author_id": "author", "coauthor_id": "coauthor"})
        return Records(careers, pairs, self.people.set_index("author_id")["elected_year"].dropna())


def academy(size=200, seed=0):
    random = np.random.default_rng(seed)
    ids, years = np.array([f"a{at:04}" for at in range(size)]), np.arange(1995, LAST + 1)
    active = years >= random.integers(1995, 2016, size)[:, None]
    female = random.random(size) < 0.4
    papers = random.poisson(random.lognormal(0.3, 0.7, size)[:, None] * active)
    total = papers.cumsum(axis=1)
    hazard = (
        1 / (1 + np.exp(10.5 + 0.8 * female[:, None] - 2.6 * np.log1p(total))) * (years >= 2000) * (total > 0)
    )
    chosen = random.random(hazard.shape) < hazard
    people = pd.DataFrame(
        {
            "author_id": ids,
            "gender": np.where(female, "female", "male"),
            "employer": random.choice(["North", "South", "West"], size),
            "elected_year": np.where(chosen.any(axis=1), years[chosen.argmax(axis=1)], np.nan),
        }
    )
    who, when = np.nonzero(total)
    careers = pd.DataFrame(
        {
            "author_id": ids[who],
            "year": years[when],
            "field": np.array(list(TOPICS))[(who + (random.random(len(who)) < 0.2)) % 2],
            "papers": papers[who, when],
            "citations": random.poisson(total[who, when]),
            "h_index": np.sqrt(total[who, when]).astype(int),
        }
    )
    one, other = random.integers(size, size=(2, 4 * size))
    when = random.integers(len(years), size=len(one))
    real = (one < other) & (total[one, when] > 0)
    coauthors = pd.DataFrame({"author_id": ids[one], "coauthor_id": ids[other], "year": years[when]})[real]
    coauthors = coauthors.drop_duplicates().reset_index(drop=True)
    return Academy(people, careers, coauthors.assign(papers=random.integers(1, 4, len(coauthors))))


def skip_without_the_extra(options):
    """For a policy's `predictor`."""
    if "network" in options:
        pytest.importorskip("torch")
    if "node2vec" in options:
        pytest.importorskip("gensim")


def deep(model, **options):
    vectors = {} if model == "gcn" or "factors" in options else {"node2vec": TINY_VECTORS}
    return {"model": model, "network": TINY, **vectors, **options}


def studied(policy):
    plan = load_plan(policy)
    predictor = plan.systems[0].predictor
    return predictor, prepare_study(plan.policy, load_cohort(plan, None), predictor)


def forecasts(policy):
    """Each candidate's answers and outcome, by id."""
    predictor, study = studied(policy)
    train, test = study.folds[0]
    scores = predictor.fit(study.training(train)).predict(study.people.take(test))
    frame = pd.DataFrame(
        {"score": scores.score, **scores.extra, "positive": study.cohort.outcome.positive[test]}
    )
    return frame.set_index(study.cohort.table.take(test).ids("author_id"))
