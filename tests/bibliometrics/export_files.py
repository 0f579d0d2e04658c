"""Papers written out as each database exports them."""

import csv
import io
from dataclasses import dataclass, field

from tests.bibliometrics.naive import Naive, random_records

HOME = "https://openalex.org/"


@dataclass(frozen=True)
class Author:
    number: int
    name: str
    orcid: str = ""
    profile_name: str = ""
    """The name on the ORCID record, if it is another."""


@dataclass
class Paper:
    number: int
    year: int
    authors: list[Author]
    cited: int = 0
    venue: str = "Journal"
    retracted: bool = False
    title: str = field(default='"Quoted" words, and more', repr=False)


def _csv(rows):
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), quoting=csv.QUOTE_NONNUMERIC)
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def scopus(papers):
    return _csv(
        [
            {
                "Authors": "; ".join(a.name.replace(",", "") for a in paper.authors),
                "Author full names": "; ".join(f"{a.name} ({57000000000 + a.number})" for a in paper.authors),
                "Author(s) ID": "; ".join(str(57000000000 + a.number) for a in paper.authors),
                "Title": paper.title,
                "Year": paper.year,
                "Source title": paper.venue or "",
                "Cited by": paper.cited or "",
                "Document Type": "Retracted" if paper.retracted else "Article",
                "EID": f"2-s2.0-{paper.number}",
            }
            for paper in papers
        ]
    )


def openalex(papers):
    return _csv(
        [
            {
                "id": f"{HOME}W{paper.number}",
                "authorships.author.display_name": "|".join(
                    " ".join(a.name.split(", ")[::-1]) for a in paper.authors
                ),
                "authorships.author.id": "|".join(f"{HOME}A{a.number}" for a in paper.authors),
                "authorships.author.orcid": "|".join(
                    a.orcid and f"https://orcid.org/{a.orcid}" for a in paper.authors
                ),
                "cited_by_count": paper.cited,
                "display_name": paper.title,
                "is_retracted": str(paper.retracted),
                "primary_location.source.id": paper.venue or "",
                "publication_year": paper.year,
            }
            for paper in papers
        ]
    )


def _tags(paper, made):
    orcids = [f"{a.profile_name or a.name}/{a.orcid}" for a in reversed(paper.authors) if a.orcid]
    return {
        "PT": "J",
        "AF": "; ".join(a.name for a in paper.authors),
        "TI": paper.title,
        "SO": paper.venue or "",
        "DT": "Article; Retracted Publication" if paper.retracted else "Article",
        "OI": "; ".join(orcids),
        "TC": str(paper.cited),
        "PY": str(paper.year),
        "UT": f"WOS:{paper.number:015}",
        "DA": f"{made}-12-31",
    }


def wos_tagged(papers, made=2008):
    lines = ["FN Clarivate Analytics Web of Science", "VR 1.0"]
    for paper in papers:
        for tag, value in _tags(paper, made).items():
            wrapped = value.replace("; ", "\n   ") if tag == "AF" else value.replace(", ", ",\n   ")
            lines += [f"{tag} {wrapped}"] if value else []
        lines += ["ER", ""]
    return "\n".join([*lines, "EF"])


def wos_tabs(papers, made=2008):
    rows = [_tags(paper, made) for paper in papers]
    return "".join(["\t".join(rows[0]) + "\r\n", *("\t".join(row.values()) + "\t\r\n" for row in rows)])


def random_papers(seed):
    """Papers with their totals at the end of 2008, and the reference that knows every citation."""
    naive = Naive(random_records(seed, papers=40, authors=12))
    return naive, [
        Paper(
            int(id[1:]),
            year,
            [Author(int(by[1:]), f"Family{by[1:]}, Given") for own, by in sorted(naive.signed) if own == id],
            naive.cited(id, 2008),
            venue,
        )
        for id, year, venue, _ in naive.papers.values()
    ]
