import pytest

from fairpromote.policy.source import PolicySource


@pytest.mark.parametrize(
    ("own", "merged"),
    [
        ("{years: 2}", {"level": "L4", "site": "A", "years": 2}),
        ("{Level: L5}", {"site": "A", "Level": "L5"}),
        ("{level: null}", {"site": "A"}),
        ("{}", {"level": "L4", "site": "A"}),
        ("", {"level": "L4", "site": "A"}),
    ],
)
def test_filters_are_merged_by_column(tmp_path, own, merged):
    (tmp_path / "base.yaml").write_text("data: {where: {level: L4, site: A}}")
    (tmp_path / "own.yaml").write_text(f"extends: base.yaml\ndata:\n  where: {own}")
    assert PolicySource.read(tmp_path / "own.yaml").document["data"]["where"] == merged
