"""`fairpromote features` on an export of 200,000 papers, against the same records as tables.

Each export has the fields that its database gives by default, with filler of the usual length where nothing is read.
With --abstracts it also has 1,300 characters of abstract for each paper.
"""

import argparse
import csv
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from harness import FAIRPROMOTE, print_table, run_command

YEAR = 2024
OPENALEX = "https://openalex.org/"
SYLLABLES = np.array([start + vowel for start in "bdfghjklmnprstvz" for vowel in "aeiou"], dtype=object)


def made_up_names(random, size):
    def words(syllables):
        return pd.Series(random.choice(SYLLABLES, (size, syllables)).sum(axis=1)).str.capitalize()

    return words(4) + ", " + words(3)


def read_sample(folder):
    """A row for each paper with its total, and one for each authorship. A third of the authors have an ORCID."""
    papers, signed, citations, people = (
        pd.read_csv(folder / f"{name}.csv") for name in ("papers", "authorships", "citations", "people")
    )
    papers = papers.set_index("paper_id").assign(total=citations.cited_id.value_counts()).fillna({"total": 0})
    number = people.author_id.str[4:]
    people = people.assign(
        number=number,
        name=made_up_names(np.random.default_rng(0), len(people)),
        orcid=("0000-0002-" + number.str.zfill(8).str[:4] + "-" + number.str[-4:]).where(
            people.index % 3 == 0
        ),
    )
    return papers.astype({"total": int}), signed.merge(people, on="author_id"), people


def write_exports(folder, papers, signed, abstract):
    def listed(cells, separator="; "):
        return cells.dropna().groupby(signed.paper_id).agg(separator.join).reindex(papers.index)

    def batches(name, size, write):
        (folder / name).mkdir(exist_ok=True)
        for start in range(0, len(papers), size):
            write(folder / name / f"batch-{start}", slice(start, start + size))

    number, filler = papers.index.str[4:], {"Abstract": abstract} if abstract else {}
    scopus = pd.DataFrame(
        {
            "Authors": listed(signed.name.str.replace(r", (.).*", r" \1.", regex=True)),
            "Author full names": listed(signed.name + " (570000" + signed.number + ")"),
            "Author(s) ID": listed("570000" + signed.number),
            "Title": papers.title + " " + papers.title,
            "Year": papers.year,
            "Source title": papers.venue,
            "Cited by": papers.total,
            "DOI": "10.0000/synthetic." + number,
            "Link": "x" * 150,
            "Document Type": "Article",
            "EID": "2-s2.0-85000" + number,
        }
        | filler
    )
    batches(
        "scopus",
        20_000,
        lambda path, rows: scopus[rows].to_csv(f"{path}.csv", index=False, quoting=csv.QUOTE_ALL),
    )
    openalex = pd.DataFrame(
        {
            "id": f"{OPENALEX}W2000" + number,
            "authorships.author.display_name": listed(
                signed.name.str.replace(r"(.*), (.*)", r"\2 \1", regex=True), "|"
            ),
            "authorships.author.id": listed(f"{OPENALEX}A50000" + signed.number, "|"),
            "authorships.author.orcid": listed(("https://orcid.org/" + signed.orcid).fillna(""), "|"),
            "cited_by_count": papers.total,
            "display_name": scopus.Title,
            "is_retracted": False,
            "primary_location.source.id": papers.venue,
            "publication_year": papers.year,
        }
        | filler
    )
    batches("openalex", 100_000, lambda path, rows: openalex[rows].to_csv(f"{path}.csv", index=False))
    tags = {
        "PT": "J",
        "AU": scopus.Authors,
        "AF": listed(signed.name),
        "TI": scopus.Title,
        "SO": papers.venue,
    }
    tags |= {"DT": "Article", "OI": listed(signed.name + "/" + signed.orcid).fillna(""), "TC": papers.total}
    tags |= {"PY": papers.year, "DI": scopus.DOI, "UT": "WOS:000000000" + number, "DA": f"{YEAR}-12-31"}
    wos = pd.DataFrame(tags | ({"AB": abstract} if abstract else {})).astype(str)
    batches("wos-tabs", 1000, lambda path, rows: wos[rows].to_csv(f"{path}.txt", sep="\t", index=False))
    wos[["AU", "AF"]] = wos[["AU", "AF"]].replace("; ", "\n   ", regex=True)
    records = (
        pd.DataFrame({tag: f"{tag} " + wos[tag] + "\n" for tag in wos}, dtype=object).sum(axis=1) + "ER\n\n"
    )
    top = "FN Clarivate Analytics Web of Science\nVR 1.0\n"
    batches(
        "wos-tagged",
        1000,
        lambda path, rows: path.with_suffix(".txt").write_text(top + "".join(records[rows]) + "EF"),
    )


def write_rosters(folder, people, size):
    staff = people.sample(size, random_state=0).assign(employee_id=range(size))
    identified = {
        "tables": {"author_id": staff.author_id},
        "scopus": {"scopus_id": "570000" + staff.number},
        "openalex": {"openalex_id": "A50000" + staff.number},
        "wos-tabs": {"orcid": staff.orcid},
        "wos-tagged": {"orcid": staff.orcid},
    }
    for source, ids in identified.items():
        staff[["employee_id", "name", "gender"]].assign(**ids).to_csv(
            folder / f"{source}-staff.csv", index=False
        )


def timings(folder, repeats):
    def run(source):
        options = ["--people", folder / f"{source}-staff.csv", "--id", "employee_id", "--as-of", YEAR]
        return run_command(
            [FAIRPROMOTE, "features", folder / source, *options, "--out", folder / f"{source}.csv"], 1, [0]
        )

    sources = ("tables", "scopus", "openalex", "wos-tabs", "wos-tagged")
    rounds = [[run(source) for source in sources] for _ in range(repeats)]
    best = [min(runs, key=lambda run: run.seconds) for runs in zip(*rounds, strict=True)]
    expected = pd.read_csv(folder / "tables.csv")
    for source, own in zip(sources, best, strict=True):
        table = pd.read_csv(folder / f"{source}.csv").select_dtypes("number")
        shared = table.columns.intersection(expected.columns)
        pd.testing.assert_frame_equal(table[shared], expected[shared])
        files = list((folder / source).iterdir())
        megabytes = sum(file.stat().st_size for file in files) / 1e6
        yield source, len(files), megabytes, own.seconds, own.megabytes, own.seconds / best[0].seconds


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--papers", type=int, default=200_000)
    parser.add_argument("--staff", type=int, default=3000)
    parser.add_argument("--abstracts", action="store_true")
    parser.add_argument("--repeats", type=int, default=3)
    asked = parser.parse_args()
    folder = Path(
        tempfile.gettempdir(), f"fairpromote-benchmark-exports-{asked.papers}-{asked.staff}-{asked.abstracts}"
    )
    if not (folder / "wos-tagged-staff.csv").exists():
        run_command(
            [FAIRPROMOTE, "sample", "--out", folder / "tables", "--authors", asked.papers // 5],
            exit_codes=[0],
        )
        papers, signed, people = read_sample(folder / "tables")
        write_exports(folder, papers, signed, "word " * 260 * asked.abstracts)
        write_rosters(folder, people, asked.staff)
    print(f"Whole commands, with a roster of {asked.staff:,}. The outputs are checked to be equal.")
    if asked.repeats:
        columns = ("source", "files", "MB", "seconds", "peak MB", "time against tables")
        print_table(columns, timings(folder, asked.repeats))
