"""A made-up research community: who wrote what, who cited it, and who was promoted and elected.

Gender is drawn independently of everything else, so at zero bias and with no breaks any gap between genders
is sampling noise.
"""

from dataclasses import dataclass, replace

import numpy as np

from fairpromote.arrays import Bools, Floats, Ints

FIRST_YEAR, LAST_YEAR = 1985, 2024
FIELDS = 8
PAPERS_PER_AUTHOR = 5
REFERENCES_PER_PAPER = 7.5
_SHARE_OF_WOMEN = 0.4
_WOMEN_ON_LEAVE, _MEN_ON_LEAVE = 0.6, 0.1
_AUTHORS_PER_EMPLOYER = 200
_MAX_TEAM = 8
_CITED_FOR_YEARS = 15


@dataclass(frozen=True)
class Authors:
    """In order of field and employer, so that neighbours are colleagues."""

    field: Ints
    employer: Ints
    woman: Bools
    talent: Floats
    start: Ints
    end: Ints
    leave_start: Ints
    leave_years: Ints
    """0 for no career break."""


@dataclass(frozen=True)
class Papers:
    """In order of year."""

    year: Ints
    field: Ints
    appeal: Floats
    authorship_paper: Ints
    authorship_author: Ints


@dataclass(frozen=True)
class Community:
    authors: Authors
    papers: Papers
    citing: Ints
    cited: Ints
    promotions: Ints
    """0, 1 or 2, by the last year."""
    elected_year: Ints
    """0 for never."""


def simulate(size: int, bias: float, seed: int, breaks: bool = False) -> Community:
    random = np.random.default_rng(seed)
    authors = _authors(size, random)
    if breaks:
        authors = _with_breaks(authors, np.random.default_rng([seed, 2]))
    papers = _papers(authors, bias, random)
    citing, cited = _citations(papers, random)
    return Community(authors, papers, citing, cited, *_honours(authors, papers, citing, cited, bias, random))


def _authors(size: int, random: np.random.Generator) -> Authors:
    field = random.integers(FIELDS, size=size)
    employer = random.integers(max(size // _AUTHORS_PER_EMPLOYER, 3), size=size)
    order = np.lexsort([employer, field])
    start = FIRST_YEAR + ((LAST_YEAR - FIRST_YEAR + 1) * random.random(size) ** 0.85).astype(np.int64)
    talent = random.normal(size=size)
    end = start + (random.gamma(3, 8, size) * np.exp(0.3 * talent)).astype(np.int64)
    # One founder outlasts everybody, so that even a tiny community has papers in every year.
    founder = random.integers(size)
    start[founder], end[founder] = FIRST_YEAR, LAST_YEAR
    woman, no_leave = random.random(size) < _SHARE_OF_WOMEN, np.zeros(size, dtype=np.int64)
    return Authors(field[order], employer[order], woman, talent, start, end, no_leave, no_leave)


def _with_breaks(authors: Authors, random: np.random.Generator) -> Authors:
    """A break comes early in a career, and only pauses it: talent and pace are as they would have been."""
    size = len(authors.field)
    chance = np.where(authors.woman, _WOMEN_ON_LEAVE, _MEN_ON_LEAVE)
    start = authors.start + random.integers(2, 12, size)
    is_founder = (authors.start == FIRST_YEAR) & (authors.end >= LAST_YEAR)
    takes_leave = (random.random(size) < chance) & (start <= np.minimum(authors.end, LAST_YEAR)) & ~is_founder
    years = takes_leave * np.minimum(random.integers(1, 4, size), LAST_YEAR + 1 - start)
    return replace(authors, leave_start=start, leave_years=years, end=authors.end + years)


def _papers(authors: Authors, bias: float, random: np.random.Generator) -> Papers:
    size, years = len(authors.field), range(FIRST_YEAR, LAST_YEAR + 1)
    pace = np.exp(0.45 * authors.talent + 0.35 * random.normal(size=size) - 0.6 * bias * authors.woman)

    def activity(year: int) -> Floats:
        into_leave = year - authors.leave_start
        at_work = (year <= authors.end) & ((into_leave < 0) | (into_leave >= authors.leave_years))
        age = year - authors.start - np.clip(into_leave, 0, authors.leave_years)
        return pace * np.clip((age + 1) / 5, 0, 1) * at_work

    totals = np.array([activity(year).sum() for year in years])
    extra = random.multinomial((PAPERS_PER_AUTHOR - 1) * size - len(years), totals / totals.sum()) + 1
    leads, teams, written = [], [], 0
    for year, count in zip(years, extra, strict=True):
        line = np.cumsum(activity(year))
        # Everybody's first paper is their own; the rest go to people in proportion to their activity.
        drawn = np.searchsorted(line, np.sort(random.random(count)) * line[-1], side="right")
        lead = random.permutation(np.concatenate([np.flatnonzero(authors.start == year), drawn]))
        paper = np.repeat(np.arange(len(lead)), np.minimum(random.poisson(2.2, len(lead)), _MAX_TEAM - 1))
        reach = np.where(random.random(len(paper)) < 0.85, 6 * line[-1] / size, line[-1] / FIELDS)
        place = (line[lead[paper]] + reach * random.normal(size=len(paper))) % line[-1]
        colleague = np.searchsorted(line, place, side="right").clip(max=size - 1)
        pairs = np.concatenate([np.arange(len(lead)) * size + lead, paper * size + colleague])
        teams.append(_distinct(pairs) + written * size)
        leads.append(lead)
        written += len(lead)
    paper, author = np.divmod(np.concatenate(teams), size)
    lead = np.concatenate(leads)
    talent = np.bincount(paper, authors.talent[author]) / np.bincount(paper)
    appeal = np.exp(0.6 * talent + 0.7 * random.normal(size=written) - 1.0 * bias * authors.woman[lead])
    field = np.where(
        random.random(written) < 0.85, authors.field[lead], random.integers(FIELDS, size=written)
    )
    return Papers(np.repeat(years, list(map(len, leads))), field, appeal, paper, author)


def _citations(papers: Papers, random: np.random.Generator) -> tuple[Ints, Ints]:
    total = len(papers.year)
    links = []
    for year in range(FIRST_YEAR + 1, LAST_YEAR + 1):
        oldest, first, last = np.searchsorted(papers.year, [year - _CITED_FOR_YEARS, year, year + 1])
        age = year - papers.year[oldest:first]
        pull = papers.appeal[oldest:first] * age * np.exp(-age / 2.5)
        # A few too many, since repeats are dropped.
        wanted = int((last - first) * REFERENCES_PER_PAPER * 1.02)
        cited = np.repeat(np.arange(oldest, first), random.multinomial(wanted, pull / pull.sum()))
        links.append(_distinct(random.integers(first, last, size=wanted) * total + cited))
    citing, cited = np.divmod(np.concatenate(links), total)
    return citing.astype(np.int32), cited.astype(np.int32)


def _honours(
    authors: Authors, papers: Papers, citing: Ints, cited: Ints, bias: float, random: np.random.Generator
) -> tuple[Ints, Ints]:
    """Year by year, committees look at each record so far, and electors also at who knows a Fellow."""
    size, total = len(authors.field), len(papers.year)
    paper, author = papers.authorship_paper, papers.authorship_author
    promotions, elected_year = np.zeros(size, dtype=np.int64), np.zeros(size, dtype=np.int64)
    received = np.zeros(total)
    for year in range(FIRST_YEAR, LAST_YEAR + 1):
        first, last = np.searchsorted(papers.year, [year, year + 1])
        start, stop = np.searchsorted(citing, np.array([first, last], dtype=citing.dtype))
        received += np.bincount(cited[start:stop], minlength=total)
        so_far = slice(0, np.searchsorted(paper, last))
        own, by = paper[so_far], author[so_far]
        citations = np.log1p(np.bincount(by, received[own], size))
        with_fellow = np.bincount(own, elected_year[by] > 0, total) > 0
        sponsors = np.log1p(np.bincount(by, with_fellow[own], size))
        age, active = year - authors.start, year <= authors.end
        handicap = 1.5 * bias * authors.woman
        due = active & (promotions < 2) & (age >= 5 + 6 * promotions)
        promotions += due & (random.logistic(size=size) < 1.3 * (citations - 4 - promotions) - 0.7 - handicap)
        eligible = active & (elected_year == 0) & (age >= 10)
        odds = 2.2 * (citations - 5.5) + 0.4 * sponsors - 4.2 - handicap
        elected_year[eligible & (random.logistic(size=size) < odds)] = year
    return promotions, elected_year


def _distinct(values: Ints) -> Ints:
    """As `np.unique`, which hashes first and is 80 times slower on a million integers."""
    values = np.sort(values)
    return values[np.diff(values, prepend=-1) > 0]
