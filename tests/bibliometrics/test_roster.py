import json
from dataclasses import replace

import pandas as pd
import pytest

from fairpromote.bibliometrics.columns import FEATURES
from fairpromote.bibliometrics.sources.roster.names import fits, parse_name, spellings
from tests.bibliometrics.export_files import Author, Paper, openalex, scopus, wos_tagged
from tests.bibliometrics.naive import Naive, random_records
from tests.bibliometrics.openalex_records import as_works, numbered_records

ORCID, OTHER_ORCID = "0000-0002-1825-0097", "0000-0001-5109-370X"


@pytest.fixture
def office(tmp_path):
    """Write an export, with one paper for each team, and a roster. Gives the command's arguments."""

    def write(export, teams, roster):
        path = tmp_path / ("export.txt" if export is wos_tagged else "export.csv")
        path.write_text(export([Paper(at + 1, 2008, team, 2**at) for at, team in enumerate(teams)]), "utf-8")
        (tmp_path / "staff.csv").write_text(roster, "utf-8")
        return path, "--people", tmp_path / "staff.csv"

    return write


@pytest.fixture
def papers_of(features, office):
    """Each person's papers, by position. They are cited 1, 2, 4... times, so a total says which they are."""

    def run(export, teams, roster, *options):
        table = features(*office(export, teams, roster), *options, as_of=2008)
        return {
            id: [at for at in range(len(teams)) if total >> at & 1] for id, total in table.citations.items()
        }

    return run


@pytest.mark.parametrize(
    ("roster", "options"),
    [
        ("author_id,gender\na1; a2,f\na3,m\n", ()),
        ('author_id,gender\n"a1, a2",f\na3,m\n', ()),
        ("Employee ID,author_id,gender\nx,a1,f\nx,a2,F\ny,a3,m\ny,a3,\n", ()),
        ("Key,Theirs,gender\nx,a1|a2,f\ny,a3,m\n", ("--id", "key", "--profiles", "theirs")),
    ],
)
def test_profiles_merge_as_if_they_were_one_author(roster, options, features, tmp_path):
    records = random_records(4)
    records.authorships += [("p0", "a1"), ("p0", "a2")]
    (tmp_path / "staff.csv").write_text(roster)
    table = features(records.write(tmp_path / "in"), "--people", tmp_path / "staff.csv", *options, as_of=2008)
    table = table.rename({"x": "a1", "y": "a3"})
    merged = [(paper, "a1" if author == "a2" else author) for paper, author in records.authorships]
    expected = Naive(replace(records, authorships=merged)).features(2008, 0)
    columns = [name for name in FEATURES if name != "citations_per_year_rank"]
    assert table.loc["a1", columns].to_dict() == pytest.approx(
        expected.loc["a1", columns].to_dict(), abs=1e-6
    )
    assert table.gender.dropna().to_dict() == {"a1": "f", "a3": "m"}


def test_a_staff_id_is_not_taken_for_a_strangers_author_id(features, cli, tmp_path):
    source = random_records(4).write(tmp_path / "in")
    (tmp_path / "staff.csv").write_text("Staff No,author_id\na2,a1\n")
    options = ("--people", tmp_path / "staff.csv", "--id", "Staff No")
    everybody = features(source, as_of=2008)
    assert features(source, *options, as_of=2008).papers.to_dict() == {"a2": everybody.papers["a1"]}
    cli(
        "features",
        source,
        *options,
        "--as-of",
        2008,
        "--yearly",
        "--allow-lost-citations",
        "--out",
        tmp_path / "y",
    )
    pairs = pd.read_csv(tmp_path / "y" / "coauthors.csv")
    assert len(pairs) > 0
    assert (pairs.author_id != pairs.coauthor_id).all()


def test_ids_as_people_paste_them(papers_of):
    teams = [[Author(at, f"Family{at}, Given")] for at in range(4)]
    roster = (
        "Staff number;Scopus ID\nw;https://www.scopus.com/authid/detail.uri?authorId=57000000000&origin=x\n"
        'x; 57000000001 \ny;"57000000002;57000000003;"\n'
    )
    assert papers_of(scopus, teams, roster) == {"w": [0], "x": [1], "y": [2, 3]}


def test_an_orcid_gathers_every_profile_that_bears_it(papers_of, features, tmp_path):
    teams = [
        [Author(1, "Ames, Ann", ORCID)],
        [Author(2, "Bell, Ann", ORCID)],
        [Author(3, "Ames, Ann", OTHER_ORCID)],
    ]
    roster = f"id,name,ORCID iD\nx,Ann Ames,https://orcid.org/{ORCID}\ny,Ann Ames,{OTHER_ORCID.lower()}\n"
    assert papers_of(openalex, teams, roster) == {"x": [0, 1], "y": [2]}
    works = as_works(numbered_records(4))
    for signed in (signed for work in works for signed in work["authorships"]):
        signed["author"]["orcid"] = (
            f"https://orcid.org/{ORCID}" if signed["author"]["id"].endswith("A1") else None
        )
    (tmp_path / "works.json").write_text(json.dumps(works))
    found = features(tmp_path / "works.json", "--people", tmp_path / "staff.csv")
    assert found.papers.to_dict() == {"x": features(tmp_path / "works.json").papers["A1"]}


@pytest.mark.parametrize(
    ("typed", "published", "same"),
    [
        ("Ming Liang Toh", "Toh, ML", True),
        ("Toh, Mingliang", "Toh, Ming-Liang", True),
        ("Prof. Dr. Jürgen Müller", "Mueller, Juergen", True),
        ("Jürgen Müller", "MULLER, J", True),
        ("Serap BÜYÜKKIDIK", "Buyukkidik, Serap", True),
        ("WANG Wei", "Wang, Wei", True),
        ("Siobhán O’Neill", "O'Neill S.", True),
        ("van der Berg, Eva", "Eva van der Berg", True),
        ("Łukasz Nowak", "Nowak, Lukasz", True),
        ("Ivan I. Ivanov", "Ivanov, II", True),
        ("Jane A. Smith", "Smith, Jane B.", False),
        ("Jane Smith", "Smith, John", False),
        ("Yu Li", "Li, Yue", False),
        ("Wang, Yi", "WANG, YANG", False),
        ("WANG, YI", "Wang, Yang", False),
        ("James Scott", "James, Scott", False),
    ],
)
def test_names_that_can_be_one_persons(typed, published, same):
    assert fits(spellings(typed), parse_name(published)) == same


def teams_of(*names):
    return [[Author(at, *name.split("/"))] for at, name in enumerate(names)]


def test_names_are_matched_where_nobody_else_fits(papers_of):
    teams = teams_of("Smith, Jane", "Smith, J", "Smith, Jane A.", "Jones, Jane", "Smith, Kim", "Berg, Eva")
    roster = "id,First name,Surname,Former surname\nx,Jane,Smith,Jones\ny,Eva,Berg,\n"
    assert papers_of(wos_tagged, teams, roster) == {"x": [0, 1, 2, 3], "y": [5]}


@pytest.mark.parametrize(
    ("names", "staff", "doubted"),
    [
        (["Smith, Jane", "Smith, J", "Smith, John"], ["Jane Smith"], "Smith, J ("),
        (["Smith, J"], ["Jane Smith", "John Smith"], "Smith, J ("),
        (["Smith, Jane A.", "Smith, Jane B."], ["Jane Smith"], "Smith, Jane B. ("),
        (["Wang, Wei"], ["Wei Wang", "Wei Wang"], "Wang, Wei ("),
        ([f"Wang, Wei/{ORCID}", f"Wang, Wei/{OTHER_ORCID}"], ["Wei Wang"], OTHER_ORCID),
        (["Garcia Lopez, Maria", "Garcia, Maria"], ["Maria Garcia Lopez"], "Garcia, Maria ("),
    ],
)
def test_a_name_that_fits_two_people_is_never_guessed(
    names, staff, doubted, office, refusal, papers_of, tmp_path
):
    teams = teams_of(*names, "Berg, Eva")
    roster = "id,name\nsure,Eva Berg\n" + "".join(f"p{at},{name}\n" for at, name in enumerate(staff))
    said = refusal(*office(wos_tagged, teams, roster), "--matches", tmp_path / "matches.csv", as_of=2008)
    assert f"{staff[0]} (p0) may be" in said
    assert doubted in said
    statuses = pd.read_csv(tmp_path / "matches.csv").status.tolist()
    assert statuses == ["found by name", *["to settle"] * len(staff)]
    assert papers_of(wos_tagged, teams, roster, "--skip-unsettled") == {"sure": [len(names)]}


def test_doubts_are_settled_by_spelling_paper_or_orcid(papers_of):
    teams = teams_of(
        "Smith, Jane",
        "Smith, J",
        "Smith, John",
        "Wang, Wei",
        "Wang, Wei",
        f"Wang, Wei/{ORCID}",
        "Wang, W",
        "Berg, Eva",
    )
    roster = (
        'id,name,orcid,author_id\njane,Jane Smith,,"Smith, J"\n'
        f"wei,Wei Wang,{ORCID},WOS:{4:015}\nother,Wei Wang,,WOS:{5:015}; wos:{7:015}\neva,Eva Berg,,none\n"
    )
    assert papers_of(wos_tagged, teams, roster) == {"jane": [0, 1], "other": [4, 6], "wei": [3, 5]}


def test_an_orcid_alone_also_finds_the_papers_that_lack_it(papers_of):
    teams = teams_of(f"Ames, Ann/{ORCID}", "Ames, Ann", f"Bell, A/{ORCID}", "Bell, Adam")
    assert papers_of(wos_tagged, teams, f"id,orcid\nx,{ORCID}\n") == {"x": [0, 1, 2]}


def test_an_orcid_follows_a_change_of_name(features, office):
    colleague = Author(2, "Cole, Cy")
    teams = [
        [colleague, Author(1, "Ames, A", ORCID, "Bell, Ann")],
        [colleague, Author(1, "Bell, Ann Marie", ORCID, "Bell, Ann")],
    ]
    table = features(*office(wos_tagged, teams, f"id,name,orcid\nx,,{ORCID}\ny,Cy Cole,\n"), as_of=2008)
    assert table.papers.to_dict() == {"x": 2, "y": 2}


def test_a_name_stands_in_for_a_missing_id_only_if_one_profile_fits(papers_of, office, refusal):
    teams = teams_of("Ames, Ann", "Wang, Wei", "Wang, Wei", "Berg, Eva")
    roster = (
        "id,name,scopus id\nbo,Bo Bell,pending\nann,Ann Ames,pending\nwei,Wei Wang,\neva,Eva Berg,123456\n"
    )
    assert "may be 57000000001 (Wang, Wei: 1 paper, 2008); 57000000002" in refusal(
        *office(scopus, teams, roster), as_of=2008
    )
    assert papers_of(scopus, teams, roster.replace("Wang,", "Wang,57000000002")) == {"ann": [0], "wei": [2]}


def test_those_not_found_are_reported_by_group(features, office):
    roster = "Name,Gender\nAnn Ames,Female\nEva Berg,Female\nIda Cole,female\nTom Dunn,Male\n"
    said = features(*office(scopus, teams_of("Ames, Ann", "Dunn, Tom"), roster), as_of=2008).attrs["said"]
    assert "No row for 'Eva Berg', 'Ida Cole'." in said
    assert "by Gender: Female 2 of 3 (67%), Male 0 of 1 (0%)" in said


@pytest.mark.parametrize(
    ("roster", "message"),
    [
        ("id,scopus id\nx,57000000000\ny,57000000000\n", "would be each of 'x', 'y'"),
        ("id,scopus id\nx,5.7E+10\n", "has lost digits"),
        ("id,orcid\nx,0000-0002\n", "is not an ORCID"),
        ("id,scopus id,gender\nx,1,f\nx,2,m\n", "different details in 'gender'"),
        ("code,gender\nx,f\n", "no column of author ids, ORCIDs or names"),
        ("name,gender\nAnn Ames,f\n,m\n", "needs an id or a name"),
    ],
)
def test_a_faulty_roster_is_refused(roster, message, office, refusal):
    assert message in refusal(*office(scopus, teams_of("Ames, Ann"), roster), as_of=2008)
