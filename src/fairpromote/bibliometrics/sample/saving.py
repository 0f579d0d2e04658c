"""A synthetic community as files that `features` reads."""

from contextlib import ExitStack
from itertools import product
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fairpromote.arrays import Ints
from fairpromote.bibliometrics.sample.community import FIELDS, FIRST_YEAR, LAST_YEAR, Community, simulate
from fairpromote.bibliometrics.sample.office import office_tables
from fairpromote.errors import InputError
from fairpromote.files import atomic_write, check_outputs, make_folder
from fairpromote.tables.writing import write_rows

Kind = Literal["csv", "parquet", "scopus"]
LABEL = "SYNTHETIC.txt"
_TABLES = ("papers", "authorships", "citations", "people")
_OFFICE = ("scopus", "staff")
_RANKS = ("assistant", "associate", "full")
_TOPICS = {
    "algorithms": ("graph colouring", "lower bounds", "approximation schemes", "online matching"),
    "databases": ("query optimisation", "transaction logs", "column stores", "join ordering"),
    "graphics": ("ray tracing", "mesh smoothing", "texture mapping", "character animation"),
    "interaction": ("touch interfaces", "user studies", "screen readers", "gesture input"),
    "learning": ("neural networks", "kernel methods", "policy gradients", "topic models"),
    "networks": ("congestion control", "packet routing", "wireless links", "traffic shaping"),
    "security": ("key exchange", "malware detection", "side channels", "access control"),
    "software": ("type inference", "regression testing", "static analysis", "code review"),
}
# Of each field above.
_DEPARTMENTS = ("Foundations", "Systems", "Media", "Media", "Foundations", "Systems", *["Engineering"] * 2)
_ANGLES = ("Scalable", "Robust", "Adaptive", "Rethinking", "Practical", "Measuring")
_PAPERS_PER_VENUE = 500
_ROWS_AT_ONCE = 1_000_000


def write_sample(
    folder: Path, authors: int, bias: float, seed: int, kind: Kind = "csv", breaks: bool = False
) -> dict[str, int]:
    """Write the tables and their label, and return how many rows each has."""
    if not 0 <= bias <= 1:
        raise InputError("--bias runs from 0 to 1.")
    make_folder(folder)
    existing = [
        path for path in folder.iterdir() if path.stem.lower() in (*_TABLES, *_OFFICE) and path.is_file()
    ]
    if existing and not (folder / LABEL).exists():
        raise InputError(f"{existing[0]}: this may be real data, and stays as it is. Choose another --out.")
    names, suffix = (_OFFICE, "csv") if kind == "scopus" else (_TABLES, kind)
    paths = {name: folder / f"{name}.{suffix}" for name in names}
    if others := sorted(set(existing) - set(paths.values())):
        raise InputError(
            f"{others[0]}: an earlier sample in another format. Remove it, or choose another --out."
        )
    check_outputs([*paths.values(), folder / LABEL])
    community, random = simulate(authors, bias, seed, breaks), np.random.default_rng([seed, 1])
    tables = _tables(community, random)
    if kind == "scopus":
        tables = office_tables(community, tables, random)
    else:
        tables["people"] = tables["people"].sort_by("author_id")
    with ExitStack() as stack:  # the files change together or not at all
        for name, table in tables.items():
            write_rows(_spelt_out(table), stack.enter_context(atomic_write(paths[name])))
        stack.enter_context(atomic_write(folder / LABEL)).write_text(
            f"SYNTHETIC DATA, {FIRST_YEAR} to {LAST_YEAR}. No person, paper or institution here is real.\n"
            f"Made by: fairpromote sample --authors {authors} --bias {bias:g} --seed {seed}{' --breaks' * breaks}\n"
        )
    return {name: len(table) for name, table in tables.items()}


def _tables(community: Community, random: np.random.Generator) -> dict[str, pa.Table]:
    authors, papers = community.authors, community.papers
    total, size = len(papers.year), len(authors.field)
    # Ids are shuffled, so that they say nothing about a person or a paper.
    paper_ids, author_ids = _ids("SYNP", random.permutation(total)), _ids("SYNA", random.permutation(size))
    tiers = max(total // (_PAPERS_PER_VENUE * FIELDS), 2)
    refereed = np.log(papers.appeal) + random.normal(size=total)
    place = np.argsort(np.argsort(-refereed))
    standing = place * tiers // total
    venues = [f"Synthetic {field} {tier + 1}" for field, tier in product(_TOPICS, range(tiers))]
    titles = [
        f"{angle} {topic} (synthetic)" for topics in _TOPICS.values() for topic in topics for angle in _ANGLES
    ]
    per_field = len(titles) // FIELDS
    employers = [f"Synthetic University {number + 1}" for number in range(authors.employer.max() + 1)]
    columns = {
        "papers": {
            "paper_id": paper_ids,
            "year": papers.year,
            "venue": _named(papers.field * tiers + standing, venues),
            "title": _named(papers.field * per_field + random.integers(per_field, size=total), titles),
            "field": _named(papers.field, list(_TOPICS)),
        },
        "authorships": {
            "paper_id": _named(papers.authorship_paper, paper_ids),
            "author_id": _named(papers.authorship_author, author_ids),
        },
        "citations": {
            "citing_id": _named(community.citing, paper_ids),
            "cited_id": _named(community.cited, paper_ids),
        },
        "people": {
            "author_id": author_ids,
            "gender": _named(authors.woman, ["male", "female"]),
            "employer": _named(authors.employer, employers),
            "department": _named(authors.field, _DEPARTMENTS),
            "rank": _named(community.promotions, _RANKS),
            "elected_year": pa.array(community.elected_year, mask=community.elected_year == 0),
        },
    }
    if authors.leave_years.any():
        last = authors.leave_start + authors.leave_years - 1
        spells = [f"{start} to {end}" for start, end in zip(authors.leave_start, last, strict=True)]
        columns["people"]["career_breaks"] = pa.array(spells, mask=authors.leave_years == 0)
    return {name: pa.table(table) for name, table in columns.items()}


def _ids(prefix: str, numbers: Ints) -> pa.Array:
    digits = pc.utf8_lpad(pa.array(numbers).cast(pa.string()), len(str(len(numbers))), "0")
    return pc.binary_join_element_wise(prefix, digits, "")


def _named(codes: Any, names: Any) -> pa.Array:
    return pa.DictionaryArray.from_arrays(codes.astype(np.int32, copy=False), names)


def _spelt_out(table: pa.Table) -> pa.RecordBatchReader:
    """A slice at a time, since the ids spelt out are many times larger than their codes."""
    plain = pa.schema((field.name, getattr(field.type, "value_type", field.type)) for field in table.schema)
    return pa.RecordBatchReader.from_batches(
        plain, (rows.cast(plain) for rows in table.to_batches(_ROWS_AT_ONCE))
    )
