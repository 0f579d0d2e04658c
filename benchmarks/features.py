"""`fairpromote features` against pandas, and at the size of the original study under a 4 GB limit.

The synthetic corpora (about 2 GB) are kept in the temp folder, so a second run starts at once.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import pandas as pd
import pyarrow.csv
from harness import FAIRPROMOTE, print_table, run_command

CACHE = Path(tempfile.gettempdir(), "fairpromote-benchmark-features")
PEER = Path(__file__).with_name("features_pandas.py")
AS_OF, HORIZON = 2019, 5


def corpus(authors, kind):
    folder = CACHE / f"{authors}-{kind}"
    if not (folder / "SYNTHETIC.txt").exists():
        run_command(
            [FAIRPROMOTE, "sample", "--out", folder, "--authors", authors, "--format", kind], exit_codes=[0]
        )
    return folder


def ours(authors, kind, repeats, memory=4):
    options = ["--as-of", AS_OF, "--horizon", HORIZON, "--memory", memory, "--out", CACHE / f"ours.{kind}"]
    return run_command([FAIRPROMOTE, "features", corpus(authors, kind), *options], repeats, [0])


def against_pandas(authors, repeats):
    for kind in ("csv", "parquet"):
        command = [sys.executable, PEER, corpus(authors, kind), AS_OF, HORIZON, CACHE / f"peer.{kind}"]
        runs = [(ours(authors, kind, 1), run_command(command, 1, [0])) for _ in range(repeats)]
        own, peer = (min(side, key=lambda run: run.seconds) for side in zip(*runs, strict=True))
        read = pd.read_csv if kind == "csv" else pd.read_parquet
        tables = (read(CACHE / f"{side}.{kind}") for side in ("ours", "peer"))
        pd.testing.assert_frame_equal(*tables, check_dtype=False, rtol=0, atol=2e-6)
        yield kind, own.seconds, own.megabytes, peer.seconds, peer.megabytes, peer.seconds / own.seconds


def rows_in(path):
    return f"{sum(len(batch) for batch in pyarrow.csv.open_csv(path)):,}"


def growth(authors, repeats):
    small = ours(authors // 10, "csv", repeats + 1)
    for size, memory in ((authors // 10, 4), (authors, 4), (authors, 2)):
        run = small if size < authors else ours(size, "csv", 1, memory)
        papers, citations = (rows_in(corpus(size, "csv") / f"{name}.csv") for name in ("papers", "citations"))
        yield papers, f"{size:,}", citations, memory, run.seconds, run.megabytes, run.seconds / small.seconds


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--authors", type=int, default=800_000, help="at full size")
    parser.add_argument("--peer-authors", type=int, default=400_000, help="in the comparison with pandas")
    parser.add_argument("--repeats", type=int, default=1)
    asked = parser.parse_args()
    print(f"Whole commands on {asked.peer_authors:,} authors. The two outputs are checked to be equal.")
    print_table(
        ("files", "seconds", "peak MB", "pandas seconds", "pandas peak MB", "times as fast"),
        against_pandas(asked.peer_authors, asked.repeats),
    )
    print_table(
        ("papers", "authors", "citations", "--memory", "seconds", "peak MB", "time against the smaller"),
        growth(asked.authors, asked.repeats),
    )
