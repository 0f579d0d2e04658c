"""Records relative to opportunity: for people with breaks or part-time work, time counts only as it was worked."""

from collections.abc import Mapping

import pyarrow as pa

from fairpromote.bibliometrics.features.corpus.model import Corpus
from fairpromote.bibliometrics.features.paper_counts import RECENT_YEARS
from fairpromote.bibliometrics.sources.roster.absences import Schedule

ADJUSTED = (
    "career_age",
    "idle_years",
    "papers_this_year",
    "recent_papers",
    "papers_in_5_years",
    "recent_paper_citations",
    "recent_coauthors",
)
_SCHEDULES = pa.schema({"person": pa.int64(), "fte": pa.float64(), "undated_years": pa.float64()})
_WORKED = pa.schema({"person": pa.int64(), "year": pa.int64(), "worked": pa.float64()})


def measure_effective(corpus: Corpus, schedules: Mapping[int, Schedule]) -> None:
    """Make effective(author, ...ADJUSTED) with cited(paper, by_now), for the people with a schedule.

    A window of k years reaches back until it holds k years of work. The year in which it ends counts in part.
    """
    database, now = corpus.database, corpus.as_of
    whole, yearly = [], []
    for person, schedule in schedules.items():
        whole.append({"person": person, "fte": schedule.fte, "undated_years": schedule.undated_years})
        by_year = schedule.worked_by_year(now).items()
        yearly += [{"person": person, "year": year, "worked": worked} for year, worked in by_year]
    database.register("schedules", pa.Table.from_pylist(whole, _SCHEDULES))
    database.register("years_worked", pa.Table.from_pylist(yearly, _WORKED))
    database.execute(f"""
        CREATE MACRO within(span, worked, later) AS
        CASE WHEN later >= span - 1e-9 THEN 0 WHEN later + worked <= span THEN 1 ELSE (span - later) / worked END;

        -- `later` is the time worked from the end of that year to the end of the as-of year.
        CREATE TABLE clock AS
        SELECT author, year, undated_years, worked,
            sum(worked) OVER (PARTITION BY author ORDER BY year DESC) - worked AS later
        FROM (
            SELECT author, year, undated_years, coalesce(worked, fte) AS worked FROM (
                SELECT author, person, fte, undated_years, unnest(generate_series(min(year), {now:d})) AS year
                FROM authorships JOIN (FROM authors JOIN schedules USING (person)) USING (author)
                GROUP BY author, person, fte, undated_years
            ) LEFT JOIN years_worked USING (person, year)
        );

        CREATE TABLE effective AS
        SELECT * REPLACE (coalesce(recent_coauthors, 0) AS recent_coauthors) FROM (
            SELECT author, greatest(max(later - undated_years), 0) AS career_age,
                least(min(later), career_age) AS idle_years,
                sum(within(1, worked, later)) AS papers_this_year,
                sum(within({RECENT_YEARS}, worked, later)) AS recent_papers,
                sum(within(5, worked, later)) AS papers_in_5_years,
                sum(by_now * within({RECENT_YEARS}, worked, later)) AS recent_paper_citations
            FROM cited JOIN (FROM authorships JOIN clock USING (author, year)) USING (paper) GROUP BY author
        ) LEFT JOIN (
            SELECT author, sum(share) AS recent_coauthors FROM (
                SELECT one.author, max(share) AS share FROM teams other JOIN (
                    SELECT author, paper, within({RECENT_YEARS}, worked, later) AS share
                    FROM teams JOIN clock USING (author, year) WHERE share > 0
                ) one ON one.paper = other.paper AND one.author <> other.author GROUP BY one.author, other.author
            ) GROUP BY author
        ) USING (author);
    """)
