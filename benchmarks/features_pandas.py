"""The features of `fairpromote features` in vectorised pandas: the peer for benchmarks/features.py.

It reads with Arrow's threads, works on integer codes, has no loop over rows or groups, and shares the
product's PageRank solver. Usage: features_pandas.py SOURCE AS_OF HORIZON OUT
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from fairpromote.bibliometrics.columns import FEATURES, KEY_FEATURES, TARGETS, VENUE_MEASURES
from fairpromote.bibliometrics.features.pagerank import pagerank

MAX_TEAM = 50


def read(source, name, columns=None):
    if (source / f"{name}.parquet").exists():
        return pd.read_parquet(source / f"{name}.parquet", columns=columns)
    return pd.read_csv(source / f"{name}.csv", usecols=columns, engine="pyarrow")


def positions(ids, *columns):
    """Where each cell is in `ids`. One Arrow hash table does it, where `get_indexer` would make Python strings."""
    codes = pd.factorize(pd.concat([ids, *columns], ignore_index=True))[0][len(ids) :]
    return np.split(np.where(codes < len(ids), codes, -1), len(columns))


def distinct_pairs(first, second):
    """Without repeats, and without a pair that has an unknown (negative) part."""
    known = (first >= 0) & (second >= 0)
    packed = pd.unique(first[known].astype(np.int64) << 32 | second[known])
    return packed >> 32, packed & 0xFFFFFFFF


def h_index(rows, by, column):
    cited = rows.loc[rows[column] > 0, [by, column]].sort_values(column, ascending=False)
    return (cited[column] > cited.groupby(by, sort=False).cumcount()).groupby(cited[by]).sum()


def record(rows, by):
    """What is measured of authors and venues alike."""
    out = rows.groupby(by).agg(
        papers=("now", "size"),
        recent_papers=("recent", "sum"),
        citations=("now", "sum"),
        max_citations=("now", "max"),
        before=("before", "sum"),
    )
    out["citations_per_paper"] = out.citations / out.papers
    earlier = out.pop("before") / (out.papers - out.recent_papers).clip(lower=1)
    out["citations_per_paper_change"] = out.citations_per_paper - earlier
    out["h_index"] = h_index(rows, by, "now").reindex(out.index, fill_value=0)
    out["h_index_change"] = out.h_index - h_index(rows, by, "before").reindex(out.index, fill_value=0)
    return out


def percent_rank(values):
    return (values.rank(method="min") - 1) / max(len(values) - 1, 1)


def counted_papers(source, as_of, end):
    papers = read(source, "papers", ["paper_id", "year", "venue"]).dropna(subset=["paper_id", "year"])
    papers = papers.sort_values("year", kind="stable").drop_duplicates("paper_id", ignore_index=True)
    ids = papers.pop("paper_id")
    links = read(source, "citations", ["citing_id", "cited_id"])
    citing, cited = distinct_pairs(*positions(ids, links.citing_id, links.cited_id))
    del links
    year = papers.year.to_numpy(np.int16)
    when = np.maximum(year[citing], year[cited])
    spans = {
        "before": when <= as_of - 2,
        "last_year": when == as_of - 1,
        "this_year": when == as_of,
        "now": when <= as_of,
        "end": when <= end,
    }
    counts = {
        name: np.bincount(cited[span], minlength=len(year)).astype(np.int32) for name, span in spans.items()
    }
    venue = pd.factorize(papers.venue)[0]
    return ids, pd.DataFrame({"year": year, "venue": venue, "recent": year > as_of - 2, **counts})


def network(past, size):
    teams = past.loc[
        past.groupby("paper").author.transform("size") <= MAX_TEAM, ["paper", "author", "recent"]
    ]
    pairs = teams.merge(teams[["paper", "author"]], on="paper", suffixes=("", "_other"))
    edges = pairs[pairs.author < pairs.author_other].groupby(["author", "author_other"], sort=False)
    edges = edges.recent.agg(["size", "max"]).reset_index()
    ends, recent = (edges.author, edges.author_other), edges[edges["max"]]
    return {
        "recent_coauthors": np.bincount(np.r_[recent.author, recent.author_other], minlength=size),
        "pagerank": pagerank(sparse.csr_array((np.ones(len(edges)), ends), (size, size))),
        "weighted_pagerank": pagerank(sparse.csr_array((edges["size"] * 1.0, ends), (size, size))),
    }


def features(source, as_of, horizon):
    ids, papers = counted_papers(source, as_of, as_of + horizon)
    signed = read(source, "authorships", ["paper_id", "author_id"])
    author, names = pd.factorize(signed.author_id, sort=True)
    paper, author = distinct_pairs(*positions(ids, signed.paper_id), author)
    del signed, ids
    works = papers.take(paper).reset_index(drop=True).assign(paper=paper, author=author)
    published = np.bincount(author[works.year <= as_of], minlength=len(names)) > 0
    works = works[published[author]].assign(author=lambda rows: (np.cumsum(published) - 1)[rows.author])
    past = works[works.year <= as_of]

    out = record(past, "author")
    sums = pd.DataFrame(
        {
            "citations_this_year": past.this_year,
            "citations_last_year": past.last_year,
            "papers_this_year": past.year == as_of,
            "papers_in_5_years": past.year > as_of - 5,
            "recent_paper_citations": past.now * past.recent,
            "papers_still_cited": past.now > past.before,
            "papers_above_h": past.now > out.h_index.to_numpy()[past.author],
        }
    )
    out = out.join(sums.groupby(past.author).sum())
    years = past.groupby("author").year.agg(["min", "max"])
    out["career_age"], out["idle_years"] = as_of - years["min"], as_of - years["max"]
    out["citations_per_year"] = out.citations / (out.career_age + 1)
    out["citations_per_year_rank"] = percent_rank(out.citations_per_year)
    projected = past.assign(projected=past.now + (past.now - past.before) * 5 // 2)
    out["projected_h_index"] = h_index(projected, "author", "projected").reindex(out.index, fill_value=0)
    out["future_h_index"] = h_index(works, "author", "end").reindex(out.index, fill_value=0)
    out["future_citations"] = works.groupby("author").end.sum()
    out = out.assign(**network(past, len(out)))

    venues = record(papers[(papers.year <= as_of) & (papers.venue >= 0)], "venue")
    venues = venues.assign(papers_change=venues.recent_papers, rank=percent_rank(venues.citations_per_paper))
    author, venue = distinct_pairs(past.author.to_numpy(), past.venue.to_numpy())
    summary = venues[list(VENUE_MEASURES)].reindex(venue).groupby(author).agg(["mean", "min", "max"])
    summary.columns = [f"venue_{measure}_{kind}" for measure, kind in summary.columns]
    out = out.join(summary).assign(venues=np.bincount(author, minlength=len(out)))

    out = out[[*(name for name in FEATURES if name not in KEY_FEATURES), *TARGETS]].round(6)
    out.insert(0, "author_id", names[published])
    return out.merge(read(source, "people"), on="author_id", how="left")


if __name__ == "__main__":
    table, path = features(Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3])), Path(sys.argv[4])
    (table.to_csv if path.suffix == ".csv" else table.to_parquet)(path, index=False)
