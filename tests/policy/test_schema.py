import json

import jsonschema
import pytest
from ruamel.yaml import YAML

from tests.helpers import ROOT, model_policy

COMMITTED = json.loads((ROOT / "policy.schema.json").read_text("utf-8"))
VALIDATOR = jsonschema.Draft202012Validator(COMMITTED)


def test_the_committed_schema_is_fresh(cli):
    VALIDATOR.check_schema(COMMITTED)
    assert json.loads(cli("schema").out) == COMMITTED, "run: fairpromote schema > policy.schema.json"


def test_it_accepts_every_policy_in_the_repository():
    paths = [
        *ROOT.glob("policies/*.yaml"),
        *ROOT.glob("src/**/example_policies/*.yaml"),
        *ROOT.glob("tests/**/policy-v1.yaml"),
    ]
    assert len(paths) >= 10
    for path in paths:
        VALIDATOR.validate(json.loads(json.dumps(YAML(typ="safe", pure=True).load(path), default=str)))


@pytest.mark.parametrize(
    "fault",
    [
        {"predictor": {"name": "tabular", "features": ["x"], "modle": "forest"}},
        {"predictor": {"name": "tabular", "features": ["x"], "model": "magic"}},
        {"predictor": "tabular"},
        {"mitigation": "reweighting"},
        {"alternatives": [{"name": "reweighing", "strength": 2}]},
        {"checks": [{"metric": "tpr_", "ratio": {"min": 0.8}}]},
        {"sead": 1},
    ],
)
def test_it_knows_the_plugins_options(fault):
    assert VALIDATOR.is_valid(model_policy(mitigation="reweighing"))
    assert not VALIDATOR.is_valid(model_policy(**fault))


def test_it_covers_a_plugin_file(cli):
    policy = YAML(typ="safe", pure=True).load(ROOT / "docs/examples/own-model/policy.yaml")
    assert not VALIDATOR.is_valid(policy)
    jsonschema.validate(
        policy, json.loads(cli("schema", "--plugin", ROOT / "docs/examples/own-model/my_model.py").out)
    )


def test_it_covers_a_plugins_kind_of_check(cli, tmp_path):
    (plugin := tmp_path / "odds.py").write_text(
        "import fairpromote\n"
        "class Odds(fairpromote.CheckKind):\n"
        "    name, parity = 'odds', 1\n"
        "    def measure(self, own, other): return own / (1 - own) * (1 - other) / other\n"
        "def fairpromote_checks(): return [Odds()]\n"
    )
    validator = jsonschema.Draft202012Validator(json.loads(cli("schema", "--plugin", plugin).out))
    policy = model_policy(checks=[{"metric": "tpr", "odds": {"min": 0.8}}])
    assert validator.is_valid(policy)
    assert not VALIDATOR.is_valid(policy)
    assert not validator.is_valid(model_policy(checks=[{"metric": "tpr", "odds": {"least": 0.8}}]))
