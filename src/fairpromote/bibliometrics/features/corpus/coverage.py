"""Whether the records reach the years asked for, and hold the citations. If not, counts would be quietly low."""

from collections.abc import Mapping
from datetime import date

from fairpromote.bibliometrics.database import one
from fairpromote.bibliometrics.features.corpus.model import Corpus
from fairpromote.errors import DataError, InputError

MOST_LOST = 0.1
_USUAL_OVER_YEARS = 3
_ENOUGH_TO_JUDGE = 40
_STRAY_SHARE, _THIN_SHARE = 0.15, 0.6
_YEARS_TO_FIRST_CITATION = 3
_HISTORY = "For an earlier year, or for targets, give a table of citations by paper and year as --citations."


def choose_year(corpus: Corpus, asked: int | None, horizon: int | None) -> int:
    """The as-of year. An export has one of its own, since its totals would leak the future into an earlier one."""
    source, path, last = corpus.source, corpus.source.files["papers"], max(corpus.papers_in)
    if not source.is_export:
        if asked is None:
            raise InputError(
                f"Give the year as --as-of. The papers run from {min(corpus.papers_in)} to {last}."
            )
        if asked > last:
            raise DataError(f"{path}: --as-of is {asked}, but the papers end in {last}.")
        return asked
    today = date.today().year
    own = source.collected or min(_last_year(corpus.papers_in), today)
    why = f"it was made in {own}" if source.collected else f"its papers reach {own}"
    if asked and asked > (source.collected or today):
        raise DataError(f"{path}: --as-of is {asked}, but {why}. Give the year in which it was made.")
    if not asked and not source.collected and own < today - 1:
        raise InputError(
            f"{path}: {why}, but it may have been made later. Give the year in which it was as --as-of."
        )
    if source.citations == "totals" and (horizon or (asked and asked < own)):
        leaked_into = "the features" if horizon else f"features as of {asked}"
        raise DataError(
            f"{path}: an export holds only the citation totals of its own day, and {why}. That would leak later "
            f"citations into {leaked_into}. {_HISTORY}"
        )
    return asked or own


def check_years(corpus: Corpus, horizon: int | None) -> list[str]:
    """Refuse a year that the data does not reach, and return notes on one that it may not finish."""
    as_of, source, papers_in = corpus.as_of, corpus.source, corpus.papers_in
    end, notes = as_of + (horizon or 0), []
    unfinished = date.today().year if source.collected is None else source.collected
    if horizon:
        last, why = min(
            (_last_year(papers_in), "the papers end in"),
            (_last_year(corpus.citations_in), "the citations end in"),
            (unfinished - 1, "the last year that can be complete is"),
            key=lambda limit: limit[0],
        )
        if end > last:
            reason = f"{why} {last}" if last else "there are no citations"
            fix = f"Use --horizon {last - as_of}, or an earlier" if last > as_of else "Use an earlier"
            raise DataError(
                f"{source.files['papers']}: {as_of} + {horizon} years is {end}, but {reason}, so the targets "
                f"would be too low. {fix} --as-of; or leave out --horizon for features alone."
            )
    elif end >= unfinished:
        notes.append(f"{end} was not over when the records were made, so this year's counts are low.")
    if end == max(papers_in) and (share := _share_of_usual(papers_in, end)) < _THIN_SHARE:
        notes.append(f"{end} has {share:.0%} of the usual number of papers. Check that it is complete.")
    if source.citations == "totals":
        later = sum(count for year, count in papers_in.items() if year > as_of)
        corpus.count(f"papers dated after {as_of}, left out", later)
        if source.collected is None:
            notes.append(f"The export has no date. Its citation totals are taken to be those of {as_of}.")
    if as_of > max(papers_in) + 1:
        notes.append(
            f"Its papers end in {max(papers_in)}, so everybody seems idle since. Check that it is complete."
        )
    return notes


def check_citations(corpus: Corpus, horizon: int | None, allow_loss: bool) -> list[str]:
    """Refuse a corpus that lacks many of its subjects' citations, or describe the loss if it is allowed."""
    if corpus.source.citations == "totals":
        return []
    end = corpus.as_of + (horizon or 0)
    losses = list(filter(None, [_lost_citations(corpus, end), _missing_years(corpus, end)]))
    if losses and not allow_loss:
        raise DataError(
            f"{corpus.source.files['citations']}: {losses[0]} To count only the citations that are there, "
            "use --allow-lost-citations."
        )
    return [f"Warning: {loss}" for loss in losses]


def _lost_citations(corpus: Corpus, end: int) -> str | None:
    database = corpus.database
    if not corpus.has_undated_citations and not one(database, "SELECT count(total) FROM papers")[0]:
        is_empty = corpus.source.ids_must_match and not corpus.citations_in
        return "there is no citation in it, so every h-index would be 0." if is_empty else None
    # Where a roster names the people of interest, strangers' records need not be whole.
    query = f"""
        WITH wanted AS (
            SELECT author FROM authors WHERE is_subject
            AND (person IS NOT NULL OR (SELECT count(person) FROM authors) = 0)
        ), own AS (
            SELECT paper, total FROM papers
            WHERE year <= {end:d} AND paper IN (SELECT paper FROM authorships SEMI JOIN wanted USING (author))
        )
        SELECT coalesce(sum(citations) FILTER (year > 0), 0), coalesce(sum(citations), 0),
            (SELECT coalesce(sum(total), 0) FROM own)
        FROM all_citations SEMI JOIN own USING (paper)
    """
    held, listed, known = one(database, query)
    if held < listed * (1 - MOST_LOST):
        return (
            f"{listed - held:,} of the {listed:,} citations of these authors' papers have no year, since the paper that "
            "cites is not listed or has none. Without them h-indexes are too low. Add a column `citing_year`."
        )
    if held < known * (1 - MOST_LOST):
        fix = "Check that the table covers every paper and year."
        if corpus.source.files["citations"] == corpus.source.files["papers"]:
            fix = "`fairpromote openalex` fetches the citing works."
        return (
            f"the source counts {known:,} citations of these authors' papers, and only {held:,} are here with their "
            f"years. Without the rest h-indexes are too low. {fix}"
        )
    return None


def _missing_years(corpus: Corpus, end: int) -> str | None:
    """A table of counts often covers only some years, such as the last ten. Totals, if known, are the better test."""
    if corpus.source.citations != "counts" or one(corpus.database, "SELECT count(total) FROM papers")[0]:
        return None
    first, last = one(corpus.database, "SELECT min(citing_year), max(citing_year) FROM all_citations")
    if first is None:
        return None
    papers = {year: count for year, count in corpus.papers_in.items() if year <= end}
    older = sum(count for year, count in papers.items() if year < first - _YEARS_TO_FIRST_CITATION)
    if older > MOST_LOST * sum(papers.values()):
        return f"the counts start in {first}, and {older:,} papers are years older, so their first citations are missing."
    if last < corpus.as_of - 1:
        return f"the counts end in {last}, so those up to {corpus.as_of} are missing."
    return None


def _last_year(counts: Mapping[int, int]) -> int:
    """The last year with records, not counting a trickle of forthcoming or misdated ones."""
    solid: dict[int, int] = {}
    for year, count in sorted(counts.items()):
        if _share_of_usual(solid | {year: count}, year) >= _STRAY_SHARE:
            solid[year] = count
    return max(solid, default=0)


def _share_of_usual(counts: Mapping[int, int], year: int) -> float:
    """A year's count against those just before it; 1 where they are too small to say."""
    earlier = [count for other, count in sorted(counts.items()) if other < year][-_USUAL_OVER_YEARS:]
    usual = sum(earlier) / max(len(earlier), 1)
    return counts[year] / usual if usual >= _ENOUGH_TO_JUDGE else 1
