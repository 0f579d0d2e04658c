import pandas as pd
import pytest

from tests.helpers import POLICIES

TABLES = ("papers", "authorships", "citations", "people")


def test_the_sample_is_seeded_labelled_and_clean(cli, features, tmp_path):
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        assert cli("sample", "--out", tmp_path / name, "--authors", 20, "--seed", seed).code == 0
    a, b, c = ([(tmp_path / name / f"{table}.csv").read_text() for table in TABLES] for name in "abc")
    assert a == b != c
    assert "SYNTHETIC" in (tmp_path / "a" / "SYNTHETIC.txt").read_text()
    table = features(tmp_path / "a", as_of=2024)
    assert list(table)[-5:] == ["gender", "employer", "department", "rank", "elected_year"]
    assert (len(table), len(pd.read_csv(tmp_path / "a" / "papers.csv"))) == (20, 100)
    assert "left out" not in table.attrs["said"]
    assert "duplicate" not in table.attrs["said"]
    cli("sample", "--out", tmp_path / "d", "--authors", 20, "--seed", 1, "--format", "parquet")
    pd.testing.assert_frame_equal(features(tmp_path / "d", as_of=2024), table)


def test_an_offices_files_describe_the_same_community(cli, features, tmp_path):
    for kind in ("csv", "scopus"):
        assert (
            cli("sample", "--out", tmp_path / kind, "--authors", 300, "--breaks", "--format", kind).code == 0
        )
    staff = features(tmp_path / "scopus", "--people", tmp_path / "scopus" / "staff.csv", as_of=2024)
    records = ["papers", "citations", "h_index", "career_age", "recent_papers", "years_away"]
    everybody = features(tmp_path / "csv", as_of=2024)[records].drop_duplicates()
    assert len(staff.merge(everybody, on=records)) == len(staff) > 100
    assert staff["Scopus Author ID"].str.contains(";").any()
    assert all(words in staff.attrs["said"] for words in ("found by name", "No row for 'Newcomer"))


def test_real_data_is_never_replaced(cli, tmp_path):
    (tmp_path / "people.csv").write_text("mine")
    assert cli("sample", "--out", tmp_path, "--authors", 20).code == 2
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


@pytest.mark.parametrize(("bias", "code"), [(0, 0), (0.7, 1)])
def test_the_example_gate_follows_the_bias_dial(bias, code, cli, tmp_path):
    cli("sample", "--out", tmp_path, "--bias", bias)
    cli("features", tmp_path, "--as-of", 2019, "--horizon", 5, "--out", tmp_path / "authors.csv")
    # The alternatives never set the exit code, and would double the time.
    lines = (POLICIES / "impact.yaml").read_text().splitlines()
    (tmp_path / "policy.yaml").write_text(
        "\n".join(line for line in lines if not line.startswith("alternatives"))
    )
    assert cli("evaluate", tmp_path / "policy.yaml", "--data", tmp_path / "authors.csv").code == code
