from datetime import date

import pandas as pd
import pytest

import fairpromote
from tests.helpers import decisions
from tests.report.reading import shown

FACTS = {
    "first_used": date(2026, 3, 1),
    "data_explanation": "Our own 2026 round.",
    "exclusion_reason": "Too few.",
}
TABLE = pd.concat(
    [decisions(p=(40, 100), q=(35, 100), r=(1, 2)).assign(sex=sex) for sex in ("female", "male")]
).rename(columns={"group": "race"})


def run(table=TABLE, **stated):
    policy = {
        "extends": "nyc-ll144",
        "protected": {"sex": {}, "race": {}},
        "predictor": {"name": "column", "decision": "chosen"},
        "exclude_below": {"share": 0.02},
    }
    return fairpromote.evaluate(policy | stated, table)


def test_the_summary_says_what_it_lacks_until_the_policy_states_it():
    bare = run()
    assert bare.to_dict()["disclosure"]["missing"] == list(FACTS)
    assert "Not ready to publish" in shown(bare)
    assert run(exclude_below=None).to_dict()["disclosure"]["missing"] == list(FACTS)[:2]

    whole = run(disclosure=FACTS)
    record = whole.to_dict()["disclosure"]
    assert (record["law"], record["first_used"], record["missing"]) == ("nyc-ll144", "2026-03-01", [])
    for text in (shown(whole), whole.to_markdown(), whole.to_html()):
        assert all(str(fact) in text for fact in FACTS.values())
        assert "Not ready to publish" not in text


@pytest.mark.parametrize(("only", "lacking"), [("sex", "race/ethnicity"), ("race", "sex")])
def test_the_preset_needs_both_sex_and_race(only, lacking):
    with pytest.raises(fairpromote.PolicyError, match=f"named as {lacking}"):
        run(protected={only: {}})


def test_attributes_are_known_by_their_usual_names_or_by_a_key():
    usual = TABLE.rename(columns={"sex": "LegalGender", "race": "EEO Ethnicity"})
    assert run(usual, protected={"LegalGender": {}, "EEO Ethnicity": {}}).verdict == "pass"
    coded, protected = TABLE.rename(columns={"race": "grace"}), {"sex": {}, "grace": {}}
    with pytest.raises(fairpromote.PolicyError, match="race: NAME"):
        run(coded, protected=protected)
    assert (
        run(coded, protected=protected, disclosure={"race": "grace"}).to_dict()["disclosure"]["race"]
        == "grace"
    )
