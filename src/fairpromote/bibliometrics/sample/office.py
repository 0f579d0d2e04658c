"""A synthetic community as a research office would hold it: a Scopus export and a staff list."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fairpromote.bibliometrics.sample.community import LAST_YEAR, Community

_FIRST_ID, _SECOND_PROFILE = 90_000_000_000, 5_000_000_000
_WITH_TWO_PROFILES, _WITH_NO_ID, _NEWCOMERS = 0.05, 0.1, 0.02


def office_tables(
    community: Community, tables: dict[str, pa.Table], random: np.random.Generator
) -> dict[str, pa.Table]:
    """`tables` are the same community's. The staff are those still at work; the others are only co-authors."""
    papers, size = community.papers, len(community.authors.field)
    number = random.permutation(size)
    names = pd.Series(number).map("Synthetic{:06}, Person".format)
    paper, author = papers.authorship_paper, papers.authorship_author
    kind = random.random(size)
    has_two, has_no_id = kind < _WITH_TWO_PROFILES, kind > 1 - _WITH_NO_ID
    first, second = (pd.Series(start + number).map(str) for start in (_FIRST_ID, _FIRST_ID + _SECOND_PROFILE))
    ids = np.where(has_two[author] & (random.random(len(author)) < 0.3), second[author], first[author])

    def listed(cells: np.ndarray) -> pa.Array:
        starts = np.searchsorted(paper, np.arange(len(papers.year) + 1))
        return pc.binary_join(pa.ListArray.from_arrays(starts, pa.array(cells, pa.string())), "; ")

    export = {
        "Author full names": listed(names.to_numpy(object)[author] + " (" + ids + ")"),
        "Author(s) ID": listed(ids),
        "Title": tables["papers"]["title"],
        "Year": papers.year,
        "Source title": tables["papers"]["venue"],
        "Cited by": np.bincount(community.cited, minlength=len(papers.year)),
        "EID": pd.Series(random.permutation(len(papers.year))).map("2-s2.0-9{:010}".format),
    }
    people = tables["people"].to_pydict()
    staff = pd.DataFrame(
        {
            "Name": names,
            "Gender": people["gender"],
            "Department": people["department"],
            "Scopus Author ID": first.mask(has_two, first + "; " + second).mask(has_no_id),
        }
    )
    if "career_breaks" in people:
        staff["Career breaks"] = people["career_breaks"]
    staff = staff[community.authors.end >= LAST_YEAR].sort_values("Name")
    newcomers = staff.sample(frac=_NEWCOMERS, random_state=random)[["Gender", "Department"]]
    newcomers["Name"] = [f"Newcomer{at:06}, Person" for at in range(len(newcomers))]
    staff = pd.concat([staff, newcomers])
    staff.insert(0, "Employee ID", [f"E{at + 1:05}" for at in range(len(staff))])
    return {"scopus": pa.table(export), "staff": pa.Table.from_pandas(staff, preserve_index=False)}
