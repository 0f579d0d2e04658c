"""Whole runs: mitigations, selection rules, `decide`, bad input and the example."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import fairpromote
from fairpromote.errors import InputError
from fairpromote.host.registry import Registry
from fairpromote.plugins.predictors.fellow import extra
from fairpromote.plugins.predictors.fellow.predictor import Fellow
from fairpromote.testing import check_predictor
from tests.helpers import FOUR_FIFTHS, POLICIES, findings
from tests.plugins.predictors.fellow.academy import AS_OF, LAST, TINY, academy, deep, forecasts, studied

pytestmark = pytest.mark.filterwarnings("ignore:The audit of the new selection rates")
WORLD = academy()
LINEAR = {"model": "logistic", "factors": ["time", "productivity"]}
SEQUENCE = deep("transformer", factors=["time", "productivity"], network=TINY | {"epochs": 3, "rate": 0.02})
SHORT = {
    "exponentiated_gradient": {"max_iter": 2},
    "grid_search": {"grid_size": 2},
    "alternative_search": {"folds": 2},
}


@pytest.mark.parametrize("options", [LINEAR, SEQUENCE], ids=["classical", "deep"])
@pytest.mark.parametrize("mitigation", sorted(Registry().of_kind("mitigation")))
def test_every_mitigation(tmp_path, mitigation, options):
    chosen = {"name": mitigation, **SHORT.get(mitigation, {})}
    policy = WORLD.policy(tmp_path, options, alternatives=[chosen], selection={"rule": "youden"})
    gated, mitigated = fairpromote.evaluate(policy).to_dict()["systems"]
    assert mitigated["mitigation"] == mitigation
    assert mitigated["overall"]["size"] == gated["overall"]["size"]
    assert 0 < gated["overall"]["selected"] < gated["overall"]["size"]


@pytest.mark.parametrize(
    "options", [LINEAR, SEQUENCE | {"factors": ["time", "circle"]}], ids=["classical", "deep"]
)
def test_a_variant_without_a_factor_is_the_model_that_never_had_it(tmp_path, options):
    predictor, study = studied(WORLD.policy(tmp_path, options))
    training, people = study.training(study.folds[0][0]), study.people.take(study.folds[0][1])

    def scores(changes):
        return (
            Fellow(predictor.options.model_copy(update=changes), predictor.setting)
            .fit(training)
            .predict(people)
            .score
        )

    assert predictor.variants()[1] == {"factors": ["time"]}
    expected = forecasts(WORLD.policy(tmp_path, options | {"factors": ["time"]}))["score"]
    np.testing.assert_allclose(scores({"factors": ["time"]}), expected, rtol=1e-4)
    for changes in ({"horizon": 2}, {"factors": ["distance"]}):
        with pytest.raises(InputError, match="cannot be a variant"):
            scores(changes)


def test_reweighing_lifts_the_group_that_was_passed_over(tmp_path):
    world = academy(400)
    proxy = world.people.assign(employer=world.people["gender"].map({"female": "A", "male": "B"}))
    checks = [FOUR_FIFTHS, {"metric": "mean_score", "ratio": {"min": 0.8}}]
    policy = world.changed(people=proxy).policy(
        tmp_path, LINEAR | {"employer": "employer"}, alternatives=["reweighing"], checks=checks
    )
    report = fairpromote.evaluate(policy)
    plain, reweighed = (
        findings(report, at, metric="mean_score", group="female")[0]["ratio"] for at in (0, 1)
    )
    assert plain < reweighed


@pytest.mark.parametrize(
    "selection", [{"seats": 4}, {"share": 0.3}, {"cutoff": 0.1}, {"rule": "above_median"}], ids=str
)
def test_selection_rules_in_pools(tmp_path, selection):
    policy = WORLD.policy(tmp_path, LINEAR, selection=selection, pools=["employer"])
    score = forecasts(policy)["score"]
    pools = score.groupby(WORLD.people.set_index("author_id")["employer"])
    expected = {
        "seats": 12,
        "share": np.floor(pools.size() * 0.3 + 0.5).sum(),
        "cutoff": (score >= 0.1).sum(),
        "rule": (score > pools.transform("median")).sum(),
    }
    assert (
        fairpromote.evaluate(policy).to_dict()["systems"][0]["overall"]["selected"]
        == expected[next(iter(selection))]
    )


def test_it_keeps_a_predictors_contract(tmp_path):
    check_predictor(Fellow, policy=WORLD.policy(tmp_path, LINEAR))


@pytest.mark.parametrize(
    "options",
    [{"employer": "employer"}, deep("transformer", factors=["productivity", "circle"])],
    ids=["fast", "deep"],
)
def test_decide_gives_both_answers_that_evaluate_judged(tmp_path, options):
    policy = WORLD.policy(tmp_path, options | {"decide_as_of": AS_OF})
    expected = forecasts(policy)
    # With no years of election and few of their co-authors, they still stand beside the same Fellows.
    candidates = WORLD.people[["author_id", "gender", "employer"]][::-3]
    decided = fairpromote.decide(policy, candidates, force=True).set_index("author_id")
    never_elected = WORLD.people["author_id"][WORLD.people["elected_year"].isna()]
    competing = decided.index.isin(expected.index) & decided.index.isin(never_elected)
    for answer in ("score", "years_to_go"):
        np.testing.assert_allclose(
            decided[answer][competing].astype(float), expected[answer][decided.index[competing]], rtol=1e-4
        )
    assert decided["score"][~competing].isna().all()
    assert not decided["selected"][~competing].any()


def test_decide_stands_in_the_latest_year(tmp_path):
    decided = fairpromote.decide(WORLD.policy(tmp_path, LINEAR), WORLD.people, force=True)
    waiting = WORLD.people["elected_year"].isna() & WORLD.people["author_id"].isin(WORLD.careers["author_id"])
    assert decided["score"].notna().tolist() == waiting.tolist()


@pytest.mark.parametrize("listed_in", ["data", "candidates"])
def test_decide_nominates_nobody_who_was_elected_after_the_careers_end(tmp_path, listed_in):
    ended = WORLD.changed(careers=WORLD.careers.query(f"year <= {AS_OF}"))
    years, candidates = WORLD.people["elected_year"], WORLD.people
    if listed_in == "data":
        candidates = candidates.drop(columns="elected_year")
    else:
        ended = ended.changed(people=WORLD.people.assign(elected_year=years.where(years <= AS_OF)))
    decided = fairpromote.decide(ended.policy(tmp_path, LINEAR), candidates, force=True, seats=20)
    assert (years > AS_OF).sum() > 20
    assert decided["selected"].sum() == 20
    assert not decided["selected"][years.notna()].any()
    assert decided["left_out"][years.notna()].str.contains("already elected").all()


def test_the_distance_without_the_extra_says_how_to_install_it(tmp_path, monkeypatch):
    monkeypatch.setattr(extra, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"`distance` needs gensim.*fairpromote\[deep\]"):
        fairpromote.evaluate(WORLD.policy(tmp_path, {"factors": ["time", "distance"]}))


def test_every_factor_but_the_calendar_has_words(tmp_path):
    predictor, study = studied(WORLD.policy(tmp_path, {"model": "logistic", "employer": "employer"}))
    assert [name for name in study.features if not predictor.words_for(name)] == ["year"]


def test_cases_are_strong_candidates_who_were_not_elected_with_reasons_in_words(tmp_path):
    policy = academy(400).policy(tmp_path, LINEAR)
    cases, found = fairpromote.evaluate(policy).cases(), forecasts(policy)
    listed = found.loc[cases["author_id"]]
    assert not listed["positive"].any()
    assert listed["score"].min() > found["score"].median()
    assert cases["reasons"].str.contains("papers").mean() > 0.8
    assert not cases["reasons"].str.contains("_").any()


def test_gender_is_a_factor_only_with_a_basis(tmp_path):
    policy = WORLD.policy(tmp_path, LINEAR | {"gender": "gender"})
    with pytest.raises(InputError, match="group_aware_basis"):
        fairpromote.evaluate(policy)
    assert fairpromote.evaluate(policy | {"group_aware_basis": "A study."}).to_dict()["systems"][0][
        "group_aware"
    ]


@pytest.mark.parametrize("column", ["gender", "employer"])
def test_undated_columns_are_read_only_when_named(tmp_path, column):
    mixed = WORLD.changed(people=WORLD.people.assign(**{column: np.roll(WORLD.people[column], 1)}))
    for options, same in (({}, True), ({column: column}, False)):
        real, other = (
            forecasts(world.policy(tmp_path, LINEAR | options, group_aware_basis="A study."))
            for world in (WORLD, mixed)
        )
        assert real.equals(other) == same


def edited(table, column, value):
    frame = getattr(WORLD, table).astype({column: object})
    frame.loc[3, column] = value
    return {table: frame}


@pytest.mark.parametrize(
    ("tables", "options", "keys", "message"),
    [
        ({}, {"horizon": 7}, {}, f"reach 2019, but elections are known only through {LAST}"),
        ({}, {"as_of": 2020, "known_through": 2025}, {}, "the careers end in 2018"),
        ({}, {"as_of": 2000}, {}, "no election to learn from"),
        ({}, {"as_of": 1990}, {}, "nobody has a paper by 1990"),
        ({}, {"elected": "elected"}, {}, "Did you mean 'elected_year'"),
        ({}, {"employer": "elected_year"}, {}, "is the outcome"),
        ({}, {"employer": "gender"}, {}, "group_aware_basis"),
        ({}, {"coauthors": None, "factors": ["circle"]}, {}, "need `coauthors`"),
        ({}, {"lookahead": 2}, {}, "at least `horizon`"),
        ({}, {"network": {"epochs": 1}}, {}, "is for a deep model"),
        ({}, {"model": "tree", "settings": {"depth": 2}}, {}, "Did you mean 'max_depth'"),
        ({}, {}, {"outcome": {"column": "gender"}}, "remove `outcome`"),
        ({}, {}, {"validation": {"holdout": 0.3}}, "remove `validation`"),
        (
            edited("people", "elected_year", 0),
            {},
            {},
            "people.csv, line 5, column 'elected_year': '0' is not a year",
        ),
        (edited("people", "elected_year", 2190), {}, {}, "line 5.*has not come yet"),
        (edited("people", "author_id", "a0000"), {}, {}, "line 5.*is there twice"),
        (edited("careers", "year", 98), {}, {}, "careers.csv, line 5, column 'year'"),
        (edited("careers", "papers", -1), {}, {}, "line 5, column 'papers'"),
        (edited("careers", "citations", None), {}, {}, "line 5, column 'citations'"),
        (edited("coauthors", "coauthor_id", None), {}, {}, "coauthors.csv, line 5, column 'coauthor_id'"),
        ({"careers": pd.concat([WORLD.careers, WORLD.careers[:1]])}, {}, {}, "already has a row"),
        ({"careers": WORLD.careers.iloc[:, :4]}, {"factors": ["impact"]}, {}, "`impact` needs a `citations`"),
        ({"careers": WORLD.careers.assign(author_id="x" + WORLD.careers["author_id"])}, {}, {}, "ids alike"),
        ({"coauthors": WORLD.coauthors.assign(author_id="x", coauthor_id="y")}, {}, {}, "none of its pairs"),
        (edited("careers", "author_id", "Total"), {}, {}, "line 5.*totals row"),
        ({"people": WORLD.people.assign(elected_year=None)}, {}, {}, "nobody has a year of election"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input(tmp_path, tables, options, keys, message):
    with pytest.raises(InputError, match=message):
        fairpromote.evaluate(WORLD.changed(**tables).policy(tmp_path, options, **keys))


def test_a_deep_model_without_the_extra_says_how_to_install_it(tmp_path, monkeypatch):
    monkeypatch.setattr(extra, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"pip install 'fairpromote\[deep\]'"):
        fairpromote.evaluate(WORLD.policy(tmp_path, {"model": "transformer"}))


def test_the_default_loads_no_pytorch(tmp_path):
    script = "import sys, json, fairpromote; fairpromote.evaluate(json.load(sys.stdin)); print(*sys.modules)"
    policy = json.dumps(WORLD.policy(tmp_path))
    loaded = subprocess.run(
        [sys.executable, "-c", script], input=policy, capture_output=True, text=True, check=True
    )
    assert {"xgboost", "torch", "transformers", "gensim"} & set(loaded.stdout.split()) == {"xgboost"}
    assert not loaded.stderr


def test_the_example_runs_by_its_own_instructions(tmp_path, cli, monkeypatch):
    text = (POLICIES / "fellow.yaml").read_text()
    (tmp_path / "policies" / "data").mkdir(parents=True)
    (tmp_path / "policies" / "fellow.yaml").write_text(text)
    monkeypatch.chdir(tmp_path)
    commands = [line.split()[2:] for line in text.splitlines() if line.startswith("#   fairpromote")]
    assert [cli(*command).code for command in commands] == [0, 0]
    assert cli("evaluate", "policies/fellow.yaml").code == 0
