"""The public names, and what a plugin can add or vary through them."""

import re
import subprocess
import sys
from importlib.metadata import EntryPoint
from types import SimpleNamespace

import numpy as np
import pytest

import fairpromote as fp
from fairpromote.cli import app
from tests.helpers import ROOT, decision_policy, decisions, finding, model_policy, score_policy, staff


def test_every_public_name_loads_and_is_in_the_manual():
    manual = " ".join(page.read_text() for page in (ROOT / "docs").glob("*.md"))
    assert dir(fp) == sorted(fp.__all__)
    assert all(getattr(fp, name) is not None for name in fp.__all__)
    assert [name for name in fp.__all__ if not re.search(rf"[`.]{name}\b", manual)] == []


def test_importing_the_package_loads_nothing_heavy():
    code = "import sys, fairpromote; dir(fairpromote); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert not {"numpy", "pydantic"} & set(loaded.stdout.split())


def greet(name: str) -> None:
    """Say hello."""
    print(f"Hello, {name}")


def test_a_plugin_adds_a_command_and_a_broken_one_stops_no_other(cli, monkeypatch):
    points = {
        "greet": SimpleNamespace(load=lambda: greet),
        "gone": EntryPoint("gone", "not_installed:command", "fairpromote.commands"),
    }
    monkeypatch.setattr(app, "_plugin_commands", lambda: points)
    assert cli("greet", "Ada").out == "Hello, Ada\n"
    assert all(words in cli("--help").out for words in ("Say hello.", "Did not load", "evaluate"))
    ran = cli("gone", "--any", "thing")
    assert (ran.code, "not_installed" in ran.err) == (4, True)


class OddsRatio(fp.CheckKind):
    name, parity, divides = "odds_ratio", 1, True

    def measure(self, own, other):
        return own * (1 - other) / (other * (1 - own))


@pytest.mark.parametrize(("least", "verdict"), [(0.5, "fail"), (0.4, "pass")])
def test_a_plugin_adds_a_kind_of_check(least, verdict):
    policy = decision_policy(checks=[{"metric": "selection_rate", "odds_ratio": {"min": least}}])
    report = fp.evaluate(policy, decisions(a=(500, 1000), b=(300, 1000)), plugins=[OddsRatio()])
    assert report.verdict == verdict
    assert finding(report, group="b")["measure"] == pytest.approx(3 / 7)


def mitigated(policy, vary):
    """The policy's findings under a mitigation that fits `vary(predictor)`."""

    class Varying(fp.FittingMitigation):
        name, group_aware, refits = "varying", False, False

        def fit(self, predictor, training):
            return vary(predictor).fit(training)

    return finding(fp.evaluate(policy | {"mitigation": "varying"}, staff(), plugins=[Varying]), group="b")


@pytest.mark.parametrize(
    ("stated", "vary", "same_as"),
    [
        (model_policy(), lambda p: p.without("skill"), {"name": "tabular", "features": ["effort"]}),
        (
            model_policy(),
            lambda p: p.without("effort").with_options({"model": "tree"}),
            {"name": "tabular", "features": ["skill"], "model": "tree"},
        ),
        (
            score_policy(predictor={"name": "column", "score": {"skill": 1, "effort": 1}}),
            lambda p: p.with_points({**p.points, "effort": 3}),
            {"name": "column", "score": {"skill": 1, "effort": 3}},
        ),
    ],
)
def test_a_varied_predictor_is_the_one_that_its_policy_text_states(stated, vary, same_as):
    stated = stated | {"data": {"id": "id"}}  # the folds then do not depend on the features

    def checked(predictor):
        assert vary(predictor).as_policy() == same_as
        return vary(predictor)

    plain = finding(fp.evaluate(stated | {"predictor": same_as}, staff()), group="b")
    assert mitigated(stated, checked)["ratio"] == plain["ratio"]


def test_a_variation_cannot_read_more():
    with pytest.raises(fp.InputError, match="changes what the predictor reads"):
        mitigated(model_policy(), lambda p: p.with_options({"features": ["skill", "group"]}))


def test_the_encoder_agrees_with_scikit_learn():
    from sklearn.impute import SimpleImputer
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder, StandardScaler

    random = np.random.default_rng(0)
    table = staff(900)[["skill", "effort", "team"]].assign(same=0.1)
    table["site"] = [f"s{number}" for number in random.zipf(1.2, 900) % 90]
    table.loc[::7, ["skill", "team"]] = np.nan
    known, new = table[:300], table[300:]
    numbers, text = ["skill", "effort", "same"], ["team", "site"]
    scaled = make_pipeline(SimpleImputer(strategy="median", add_indicator=True), StandardScaler())
    spread = OneHotEncoder(handle_unknown="ignore", max_categories=50, sparse_output=False)
    expected = [
        scaled.fit(known[numbers]).transform(new[numbers]),
        spread.fit(known[text].fillna("")).transform(new[text].fillna("")),
    ]
    encoder = fp.Encoder(known)
    np.testing.assert_allclose(
        encoder.transform(new.assign(team=new.team.str.upper())), np.hstack(expected), atol=1e-12
    )
    assert encoder.names[2:6] == ["same", "skill is blank", "team is blank", "team = north"]
    assert encoder.names[-1] == "site = (other)"
    assert encoder.owners[:5].tolist() == [0, 1, 3, 0, 2]
    with pytest.raises(fp.DataError, match="'effort' holds text"):
        encoder.transform(new.assign(effort="high"))
