"""Bibliometrics by the definitions, in plain Python: the reference that the SQL is tested against."""

from collections import Counter
from dataclasses import dataclass
from itertools import combinations
from statistics import mean

import numpy as np
import pandas as pd


def h_index(counts):
    return max(h for h in range(len(counts) + 1) if sum(count >= h for count in counts) >= h)


def percent_rank(value, values):
    return sum(other < value for other in values) / max(len(values) - 1, 1)


def power_pagerank(weights):
    """The random surfer, step by step, scaled to a mean of 1."""
    size, degree = len(weights), weights.sum(axis=1, keepdims=True)
    step = np.where(degree > 0, weights / np.maximum(degree, 1e-300), 1 / size)
    ranks = np.ones(size)
    for _ in range(200):
        ranks = 0.15 + 0.85 * ranks @ step
    return ranks


@dataclass
class Records:
    papers: list  # (paper_id, year or None, venue or None, field or None)
    authorships: list  # (paper_id, author_id)
    citations: list  # (citing_id, cited_id, is_key)

    def frames(self):
        papers = pd.DataFrame(self.papers, columns=["paper_id", "year", "venue", "field"])
        return {
            "papers": papers.astype({"year": "Int64", "venue": "string", "field": "string"}),
            "authorships": pd.DataFrame(self.authorships, columns=["paper_id", "author_id"]),
            "citations": pd.DataFrame(self.citations, columns=["citing_id", "cited_id", "is_key"]),
        }

    def write(self, folder):
        folder.mkdir(exist_ok=True)
        for name, frame in self.frames().items():
            frame.to_csv(folder / f"{name}.csv", index=False)
        return folder


class Naive:
    def __init__(self, records, max_team=50):
        self.papers = {paper[0]: paper for paper in records.papers if paper[1] is not None}
        self.year = {name: paper[1] for name, paper in self.papers.items()}
        self.signed = {(paper, author) for paper, author in records.authorships if paper in self.year}
        self.links = {(a, b) for a, b, _ in records.citations if a in self.year and b in self.year}
        self.key_links = {(a, b) for a, b, is_key in records.citations if is_key} & self.links
        self.max_team = max_team

    def cited(self, paper, year, links=None):
        links = self.links if links is None else links
        return sum(b == paper and self.year[a] <= year for a, b in links) * (self.year[paper] <= year)

    def own(self, author, year):
        return [paper for paper, by in self.signed if by == author and self.year[paper] <= year]

    def authors(self, year):
        return sorted({author for paper, author in self.signed if self.year[paper] <= year})

    def pairs(self, year):
        """Joint papers by (author, author, year)."""
        found = Counter()
        for paper, written in self.year.items():
            team = sorted(author for own, author in self.signed if own == paper)
            if written <= year and len(team) <= self.max_team:
                found.update((*pair, written) for pair in combinations(team, 2))
        return found

    def record(self, papers, year):
        now = [self.cited(paper, year) for paper in papers]
        before = [self.cited(paper, year - 2) for paper in papers if self.year[paper] <= year - 2]
        return {
            "h_index": h_index(now),
            "h_index_change": h_index(now) - h_index(before),
            "citations_per_paper": mean(now),
            "citations_per_paper_change": mean(now) - mean(before or [0]),
            "papers": len(now),
            "papers_change": len(now) - len(before),
            "max_citations": max(now),
        }

    def venues(self, year):
        shelves = {}
        for paper, written, venue, _ in self.papers.values():
            if venue and written <= year:
                shelves.setdefault(venue, []).append(paper)
        venues = {venue: self.record(papers, year) for venue, papers in shelves.items()}
        means = [venue["citations_per_paper"] for venue in venues.values()]
        return {
            name: v | {"rank": percent_rank(v["citations_per_paper"], means)} for name, v in venues.items()
        }

    def author(self, author, year, horizon):
        papers = self.own(author, year)
        row = self.record(papers, year)
        row["recent_papers"] = row.pop("papers_change")
        for name, links in (("citations", self.links), ("key_citations", self.key_links)):
            now, last, before = (sum(self.cited(p, year - ago, links) for p in papers) for ago in range(3))
            row |= {name: now, f"{name}_this_year": now - last, f"{name}_last_year": last - before}
        ages = [year - self.year[paper] for paper in papers]
        counts = [(self.cited(paper, year), self.cited(paper, year - 2)) for paper in papers]
        later = [self.cited(paper, year + horizon) for paper in self.own(author, year + horizon)]
        return row | {
            "career_age": max(ages),
            "idle_years": min(ages),
            "citations_per_year": row["citations"] / (max(ages) + 1),
            "papers_this_year": ages.count(0),
            "papers_in_5_years": sum(age < 5 for age in ages),
            "recent_paper_citations": sum(now for (now, _), age in zip(counts, ages, strict=True) if age < 2),
            "papers_still_cited": sum(now > before for now, before in counts),
            "papers_above_h": sum(now > row["h_index"] for now, _ in counts),
            "projected_h_index": h_index([now + 2.5 * (now - before) for now, before in counts]),
            "future_h_index": h_index(later),
            "future_citations": sum(later),
        }

    def features(self, year, horizon):
        authors, venues, pairs = self.authors(year), self.venues(year), self.pairs(year)
        rows = {author: self.author(author, year, horizon) for author in authors}
        paces = [row["citations_per_year"] for row in rows.values()]
        for author, row in rows.items():
            row["citations_per_year_rank"] = percent_rank(row["citations_per_year"], paces)
            row["recent_coauthors"] = len({(a, b) for a, b, y in pairs if author in (a, b) and y > year - 2})
            own = [venues[name] for name in {self.papers[p][2] for p in self.own(author, year)} - {None}]
            row["venues"] = len(own)
            for measure in own[0] if own else ():
                for summary in (mean, min, max):
                    row[f"venue_{measure}_{summary.__name__}"] = summary(venue[measure] for venue in own)
        weights = np.zeros((len(authors), len(authors)))
        for (a, b, _), papers in pairs.items():
            weights[authors.index(a), authors.index(b)] += papers
        weights += weights.T
        table = pd.DataFrame.from_dict(rows, orient="index").loc[authors]
        return table.assign(
            pagerank=power_pagerank(np.sign(weights)), weighted_pagerank=power_pagerank(weights)
        )

    def careers(self, as_of):
        rows = set()
        for author in self.authors(as_of):
            for year in range(min(self.year.values()), as_of + 1):
                papers = self.own(author, year)
                counts = [self.cited(paper, year) for paper in papers]
                for field in {self.papers[paper][3] for paper in papers}:
                    own = [paper for paper in papers if self.papers[paper][3] == field]
                    written = sum(self.year[paper] == year for paper in own)
                    cited = sum(self.cited(paper, year) - self.cited(paper, year - 1) for paper in own)
                    if written or cited:
                        i10 = sum(count >= 10 for count in counts)
                        rows.add((author, year, field or "", written, cited, h_index(counts), i10))
        return sorted(rows)


def random_records(seed, papers=30, authors=10, citations=260):
    """A small, untidy corpus from 2000 to 2008: repeats, gaps, strays and citations from the past."""
    random = np.random.default_rng(seed)

    def pick(*choices):
        return choices[random.integers(len(choices))]

    def paper(skew=1):
        return f"p{int((papers + 2) * random.random() ** skew)}"  # the last two are not listed

    years = [2000, 2008, *(pick(None, *range(2000, 2009)) for _ in range(papers - 2))]
    return Records(
        [
            (f"p{at}", year, pick("v1", "v2", "v3", None), pick("f", "g", None))
            for at, year in enumerate(years)
        ],
        [("p0", "a0"), *((paper(), f"a{random.integers(authors)}") for _ in range(2 * papers))],
        [
            ("p0", "p0", True),
            ("p1", "p0", False),
            *((paper(), paper(3), pick(True, False)) for _ in range(citations)),
        ],
    )
