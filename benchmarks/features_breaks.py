"""What career breaks do to the gap between women and men in the sample, in calendar years and in effective years.

Breaks are the only thing in which the genders differ. Each figure is women's mean over men's, among people whose
first paper is 4 to 14 years old, averaged over some communities.
"""

import argparse
import tempfile
from pathlib import Path

import pandas as pd
from harness import print_table

from fairpromote.bibliometrics.features import Request, write_features
from fairpromote.bibliometrics.sample import write_sample

YEAR, TOP = 2024, 0.8


def ratios(folder, people):
    write_features(Request(folder, YEAR, people=people), folder / "features.parquet")
    table = pd.read_parquet(folder / "features.parquet")
    early = table[(table.career_age + table.get("years_away", 0)).between(4, 14)]
    pace = early.papers / (early.career_age + 1)
    measures = {
        "papers a year": pace,
        "in the top fifth by papers a year": pace > pace.quantile(TOP),
        **{
            f"`{name}`": early[name]
            for name in ("papers_in_5_years", "idle_years", "citations_per_year", "h_index")
        },
    }
    means = pd.DataFrame(measures).groupby(early.gender).mean()
    return means.loc["female"] / means.loc["male"]


def community(authors, seed):
    with tempfile.TemporaryDirectory() as scratch:
        plain, paused, unaware = Path(scratch, "plain"), Path(scratch, "paused"), Path(scratch, "unaware.csv")
        write_sample(plain, authors, 0, seed)
        write_sample(paused, authors, 0, seed, breaks=True)
        pd.read_csv(paused / "people.csv").drop(columns="career_breaks").to_csv(unaware, index=False)
        return pd.DataFrame(
            {
                "no breaks": ratios(plain, None),
                "breaks, calendar years": ratios(paused, unaware),
                "breaks, effective years": ratios(paused, None),
            }
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--authors", type=int, default=20_000)
    parser.add_argument("--communities", type=int, default=3)
    asked = parser.parse_args()
    mean = sum(community(asked.authors, seed) for seed in range(asked.communities)) / asked.communities
    print_table(("women over men", *mean.columns), mean.itertuples())
