"""Plain records in the shape of OpenAlex works."""

from tests.bibliometrics.naive import Records, random_records

HOME = "https://openalex.org/"


def numbered_records(seed, **size):
    """Random records with OpenAlex's kind of ids, and nothing that a work cannot express."""
    records = random_records(seed, **size)
    listed = {paper[0] for paper in records.papers}
    return Records(
        [(f"W{id[1:]}", year, venue and f"S{venue[1:]}", field) for id, year, venue, field in records.papers],
        [(f"W{paper[1:]}", f"A{author[1:]}") for paper, author in records.authorships if paper in listed],
        [
            (f"W{citing[1:]}", f"W{cited[1:]}", None)
            for citing, cited, _ in records.citations
            if citing in listed
        ],
    )


def authorship(author, institution="I1"):
    place = {"id": HOME + institution, "lineage": [HOME + institution, HOME + institution + "00"]}
    return {"author": {"id": author and HOME + author, "display_name": "Made Up"}, "institutions": [place]}


def as_works(records):
    return [
        {
            "id": HOME + id,
            "title": "Made up",
            "publication_year": year,
            "updated_date": "2026-01-01T00:00:00",
            "primary_location": {"is_oa": False, "source": venue and {"id": HOME + venue, "type": "journal"}},
            "primary_topic": field and {"field": {"display_name": field}},
            "authorships": [authorship(author) for paper, author in records.authorships if paper == id],
            "referenced_works": [HOME + cited for citing, cited, _ in records.citations if citing == id],
            "cited_by_count": sum(cited == id for _, cited, _ in records.citations),
        }
        for id, year, venue, field in records.papers
    ]
