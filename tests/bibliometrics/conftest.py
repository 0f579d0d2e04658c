import pandas as pd
import pytest


@pytest.fixture
def features(cli, tmp_path):
    """Run `fairpromote features`, and give the table that it wrote, with its messages in `attrs`."""

    def run(source, *options, as_of=2005):
        out = tmp_path / "features-out.csv"
        ran = cli("features", source, "--as-of", as_of, "--out", out, *options)
        assert ran.code == 0, ran.err
        table = pd.read_csv(out, index_col="author_id", dtype={"author_id": str})
        table.attrs["said"] = " ".join(ran.err.split())
        return table

    return run


@pytest.fixture
def refusal(cli, tmp_path):
    """Run `fairpromote features` on bad input, and give its message."""

    def run(source, *options, as_of=2005):
        out = tmp_path / "refused.csv"
        ran = cli("features", source, "--as-of", as_of, "--out", out, *options)
        assert ran.code == 2, ran.err
        assert not out.exists()
        return ran.err

    return run
