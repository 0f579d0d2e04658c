"""Whether the records reach as far as the years asked for. If not, counts would be quietly low."""

from collections.abc import Mapping
from datetime import date

from fairpromote.bibliometrics.database import one
from fairpromote.bibliometrics.features.corpus import Corpus
from fairpromote.errors import DataError

_USUAL_OVER_YEARS = 3
_MOST_CITATIONS = 0.9
_ENOUGH_TO_JUDGE = 40
_STRAY_SHARE, _THIN_SHARE = 0.15, 0.6


def check_coverage(corpus: Corpus, horizon: int | None) -> list[str]:
    """Refuse a year that the data does not reach, and return notes on one that it may not finish."""
    as_of, source = corpus.as_of, corpus.source
    query = "SELECT year, count(*) FROM papers WHERE year IS NOT NULL GROUP BY year"
    papers_in = dict(corpus.database.execute(query).fetchall())
    if not one(corpus.database, "SELECT count(*) FROM authors WHERE is_subject")[0]:
        raise DataError(
            f"{source.files['papers']}: no named author had published by {as_of}. "
            f"The papers run from {min(papers_in)} to {max(papers_in)}."
        )
    if as_of > max(papers_in):
        raise DataError(
            f"{source.files['papers']}: --as-of is {as_of}, but the papers end in {max(papers_in)}."
        )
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
    held, known = sum(corpus.citations_in.values()), source.known_citations or 0
    if held < known * _MOST_CITATIONS:
        notes.append(
            f"Warning: OpenAlex counts {known:,} citations of these works, and only {held:,} come from works in "
            "the source. Citations and h-indexes count those alone. `fairpromote openalex` fetches the citing works."
        )
    return notes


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
