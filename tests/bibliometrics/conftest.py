import pandas as pd
import pytest


def year_option(as_of):
    return ("--as-of", as_of) if as_of else ()


@pytest.fixture
def features(cli, tmp_path):
    """Run `fairpromote features`, and give the table that it wrote, with its messages in `attrs`.

    The random records lose many citations on purpose, so that is allowed unless the run is `strict`.
    """

    def run(source, *options, as_of=2005, strict=False):
        out = tmp_path / "features-out.csv"
        options += () if strict else ("--allow-lost-citations",)
        ran = cli("features", source, *year_option(as_of), "--out", out, *options)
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
        ran = cli("features", source, *year_option(as_of), "--out", out, *options)
        assert ran.code == 2, ran.err
        assert not out.exists()
        return ran.err

    return run
