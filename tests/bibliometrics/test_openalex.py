"""`fairpromote openalex` against a loopback server. No test can reach the real service."""

import json
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import pandas as pd
import pytest

from fairpromote.bibliometrics.sources.openalex import client, fetching
from tests.bibliometrics.openalex_records import HOME, as_works, authorship, numbered_records

KEY = "made-up-key-123"
RECORDS = numbered_records(5, papers=40, authors=25, citations=120)
OWN_RECORD = ["h_index", "citations", "papers", "recent_coauthors", "future_h_index", "future_citations"]
_FILTERS = {
    "cites": lambda work: work["referenced_works"],
    "authorships.author.id": lambda work: [a["author"]["id"] for a in work["authorships"]],
    "authorships.institutions.lineage": lambda work: [
        id for a in work["authorships"] for place in a["institutions"] for id in place["lineage"]
    ],
}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server, address = self.server, urlsplit(self.path)
        server.requests.append((self.path, self.headers["Authorization"]))
        mishap = server.mishaps.get(len(server.requests))
        if mishap == "silence":
            server.finished.wait()
            return
        status, headers, body = mishap or self.answer(address.path, dict(parse_qsl(address.query)))
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body.encode() if isinstance(body, str) else json.dumps(body).encode())

    def answer(self, path, query):
        if path != "/works":
            return (
                200,
                {},
                next(work for work in self.server.works if work["id"] == HOME + path.rpartition("/")[2]),
            )
        field, _, values = query["filter"].partition(":")
        wanted, size = {HOME + id for id in values.split("|")}, int(query["per_page"])
        if len(wanted) > 100 or size > 100:
            return 400, {}, {"message": "too many"}
        found = [work for work in self.server.works if wanted.intersection(_FILTERS[field](work))]
        start = 0 if query["cursor"] == "*" else int(query["cursor"].removeprefix("c+="))
        page = [
            {name: work.get(name) for name in query["select"].split(",")}
            for work in found[start : start + size]
        ]
        page = [work | {"authorships": work["authorships"][:100]} for work in page]
        meta = {"count": len(found), "next_cursor": f"c+={start + size}" if page else None}
        return 200, {}, {"meta": meta, "results": page}

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def server(monkeypatch):
    """Every test gets it, and its address replaces the default one."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.works, server.requests, server.mishaps, server.waits = as_works(RECORDS), [], {}, []
        server.finished, server.url = threading.Event(), f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("OPENALEX_URL", server.url)
        monkeypatch.setenv("OPENALEX_API_KEY", KEY)
        monkeypatch.setenv("no_proxy", "*")
        monkeypatch.setattr(client, "sleep", server.waits.append)
        monkeypatch.setattr(fetching, "PAGE_SIZE", 7)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.finished.set()
        server.shutdown()


@pytest.fixture
def fetch(cli, server, tmp_path):
    def run(*options):
        ran = cli(
            "openalex", "--url", server.url, "--out", tmp_path / "works", *(options or ("--author", "A1"))
        )
        saved = "".join(path.read_text() for path in tmp_path.glob("works/*"))
        assert KEY not in ran.out + ran.err + saved + "".join(path for path, _ in server.requests)
        return ran

    return run


def test_fetched_authors_have_their_true_records_and_nobody_else_gets_a_row(
    fetch, server, features, tmp_path
):
    (tmp_path / "staff.csv").write_text(f"Name;author_id\nx;{HOME}A1\ny;a2\nz;A404\n")
    ran = fetch("--authors", tmp_path / "staff.csv", "--author", "A0")
    assert (ran.code, "No works were found for 'A404'" in ran.err) == (0, True)
    assert {key for _, key in server.requests} == {f"Bearer {KEY}"}
    whole = features(RECORDS.write(tmp_path / "tables"), "--horizon", 2, as_of=2006)
    fetched = features(tmp_path / "works", "--horizon", 2, as_of=2006)
    pd.testing.assert_frame_equal(
        fetched[OWN_RECORD], whole.loc[whole.index.isin(["A0", "A1", "A2"]), OWN_RECORD]
    )


def test_an_institution_brings_its_people_with_their_work_elsewhere(fetch, server, features, tmp_path):
    server.works[0]["authorships"] = [authorship("A3", "I7"), authorship("A4")]
    assert fetch("--institution", "I700").code == 0
    expected = sum(
        HOME + "A3" in _FILTERS["authorships.author.id"](w) for w in server.works if w["publication_year"]
    )
    assert expected > 1
    assert features(tmp_path / "works", as_of=2008).papers.to_dict() == {"A3": expected}


def test_long_lists_of_authors_are_split_and_fetched_whole(fetch, server, features, tmp_path):
    team = [f"A{1000 + at}" for at in range(130)]
    server.works[0]["authorships"] = [authorship(author) for author in team]
    assert fetch(*(f"--author={author}" for author in team)).code == 0
    assert features(tmp_path / "works", as_of=2000).index.tolist() == team


def test_a_spent_budget_stops_clearly_and_resumes_without_repeats(fetch, server, refusal, tmp_path):
    server.mishaps = {4: (429, {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": "7500"}, {})}
    ran = fetch()
    assert (ran.code, server.waits) == (2, [])
    assert "budget is spent. It renews in 2 h 5 min" in ran.err
    assert "unfinished" in refusal(tmp_path / "works")
    assert fetch().code == fetch().code == 0
    asked = [path for path, _ in server.requests]
    assert asked[3] == asked[4]
    assert len(set(asked)) == len(asked) - 1
    assert "other authors" in fetch("--author", "A2").err


def test_passing_troubles_are_retried_with_backoff(fetch, server):
    server.mishaps = {
        1: (503, {}, "<html>"),
        2: (429, {"X-RateLimit-Remaining": "90", "X-RateLimit-Reset": "7500", "Retry-After": "9"}, {}),
        3: (200, {}, '{"meta": {"cou'),
        4: "silence",
    }
    assert fetch("--author", "A1", "--timeout", 1).code == 0
    assert server.waits[:4] == [1, 9, 4, 8]


def test_the_limit_on_speed_is_not_a_spent_day(fetch, server):
    server.mishaps = {
        1: (429, {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": "7500", "Retry-After": "1"}, {})
    }
    assert (fetch().code, server.waits) == (0, [1])


def test_a_retracted_work_is_known_after_a_fetch(fetch, server, features, tmp_path):
    for at, work in enumerate(server.works[:2]):
        work |= {"authorships": [authorship("A77")], "is_retracted": at == 0}
    (tmp_path / "staff.csv").write_text("Employee ID,Name,OpenAlex ID\nx,Ann Ames,A77; A78\ny,Bo Bell,\n")
    assert "no OpenAlex id for 'y'" in fetch("--authors", tmp_path / "staff.csv").err
    assert features(tmp_path / "works", as_of=2008).papers.to_dict() == {"A77": 1}


def test_a_service_that_stays_down_is_given_up_on(fetch, server):
    server.mishaps = dict.fromkeys(range(1, 20), (500, {}, {}))
    ran = fetch()
    assert (ran.code, len(server.requests), "HTTP 500" in ran.err) == (2, client.ATTEMPTS, True)


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ((401, {}, {"message": f"bad key {KEY}"}), "bad key [key]). Check OPENALEX_API_KEY"),
        ((403, {}, {}), "refused the request: HTTP 403"),
        ((200, {}, {"hello": 1}), "not a page of OpenAlex works"),
        ((200, {}, {"meta": {"count": 9, "next_cursor": None}, "results": []}), "of 9 works after 0"),
    ],
)
def test_bad_answers_stop_the_fetch_and_are_not_kept(answer, message, fetch, server):
    server.mishaps = {1: answer}
    ran = fetch()
    assert (ran.code, message in ran.err, server.waits) == (2, True, [])
    assert fetch().code == 0


def test_bad_requests_are_refused_before_any_is_sent(fetch, server, monkeypatch):
    for options in (("--author", "A1,is_oa:true"), ("--author", "A9999999999"), ("--timeout", 5)):
        assert fetch(*options).code == 2
    monkeypatch.setenv("OPENALEX_API_KEY", f"{KEY}\nx")
    assert (fetch().code, server.requests) == (2, [])


def test_a_stored_fetch_still_opens_and_resumes(fetch, server, features, tmp_path):
    """The folder and the table beside it were written by the first release."""
    stored = Path(__file__).with_name("stored")
    shutil.copytree(stored / "fetch-1", tmp_path / "works")
    expected = pd.read_csv(stored / "fetch-1-features.csv", index_col="author_id")
    pd.testing.assert_frame_equal(
        features(tmp_path / "works", "--horizon", 2, as_of=2006), expected, check_dtype=False
    )
    assert (fetch("--author=A0", "--author=A1", "--author=A2").code, server.requests) == (0, [])


def test_recorded_pages(fetch, server, features, validation_data, tmp_path):
    server.works = json.loads((validation_data / "openalex" / "works_page.json").read_text())["results"]
    assert fetch("--author", "A5061498750").code == 0
    assert features(tmp_path / "works", as_of=2015).papers.to_dict() == {"A5061498750": 1}
