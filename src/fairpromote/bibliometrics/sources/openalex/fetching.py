"""Whole careers and the works that cite them, saved a page at a time so that a fetch can be resumed."""

import hashlib
import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import count
from pathlib import Path
from typing import Any

from fairpromote.bibliometrics.sources.openalex.client import RESUME, OpenAlex
from fairpromote.bibliometrics.sources.openalex.manifest import MANIFEST, Manifest
from fairpromote.bibliometrics.sources.openalex.schema import (
    LIST_CAP,
    OPENALEX_PLACEHOLDERS,
    WORK_FIELDS,
    short_id,
)
from fairpromote.errors import DataError, InputError, listing
from fairpromote.files import atomic_write, check_outputs, make_folder, read_utf8

PAGE_SIZE = 100
IDS_PER_FILTER = 100

# The API gives no xpac work unless it is asked to.
_SELECT = ",".join(name for name in (*WORK_FIELDS, "title") if name != "is_xpac")
_COUNT_DRIFT = 0.02  # the index changes while a long list is read
Work = dict[str, Any]


@dataclass(frozen=True)
class Fetched:
    authors: int
    works: int
    citing_works: int
    without_works: list[str]


def checked_ids(texts: Iterable[str], letter: str, origin: str) -> list[str]:
    """Short ids, sorted. Nothing else may enter a filter, where a comma or a bar would change the query."""
    ids = sorted({short_id(text.strip()).upper() for text in texts})
    if faulty := [text for text in ids if not re.fullmatch(rf"{letter}[0-9]+", text)]:
        raise InputError(f"{origin}: {listing(faulty)} is not an OpenAlex id such as {letter}5023888391.")
    if faulty := [text for text in ids if text in OPENALEX_PLACEHOLDERS]:
        raise InputError(f"{origin}: {listing(faulty)} is OpenAlex's placeholder, not a person.")
    return ids


def fetch(
    service: OpenAlex,
    folder: Path,
    authors: list[str],
    institutions: list[str],
    progress: Callable[[str, int, int], None],
) -> Fetched:
    manifest = _start(folder, authors, institutions)
    pages = _Pages(service, folder, progress)
    # An institution's own works hold only the part of a career spent there, so they just name the people.
    wanted = set(authors)
    for work in pages.works("institution", "authorships.institutions.lineage", institutions):
        wanted |= {
            author for author, places in _authors_of(pages.whole(work)) if places.intersection(institutions)
        }
    found, own, cited = set(), set(), set()
    for work in pages.works("authors", "authorships.author.id", sorted(wanted)):
        found |= {author for author, _ in _authors_of(pages.whole(work))}
        own.add(short_id(work["id"]))
        if work.get("cited_by_count") != 0:
            cited.add(short_id(work["id"]))
    if not wanted & found:
        raise DataError(f"OpenAlex has no works for {listing([*authors, *institutions])}. Check the ids.")
    citing = {work["id"] for work in pages.works("citing", "cites", sorted(cited))}
    manifest.model_copy(update={"complete": True, "subjects": sorted(wanted & found)}).write(folder)
    return Fetched(len(wanted & found), len(own), len(citing), sorted(wanted - found))


def _start(folder: Path, authors: list[str], institutions: list[str]) -> Manifest:
    make_folder(folder)
    check_outputs([folder / MANIFEST])
    manifest = Manifest.read(folder)
    if manifest is None:
        manifest = Manifest(authors=authors, institutions=institutions, started=date.today())
        manifest.write(folder)
    elif (manifest.authors, manifest.institutions) != (authors, institutions):
        raise InputError(
            f"{folder}: this holds a fetch of other authors or institutions. Choose another --out."
        )
    return manifest


def _authors_of(work: Work) -> Iterator[tuple[str, set[str]]]:
    """Each real author, with their institutions on this work and those institutions' parents."""
    for authorship in work.get("authorships") or ():
        author = short_id((authorship.get("author") or {}).get("id") or "")
        if re.fullmatch(r"A[0-9]+", author) and author not in OPENALEX_PLACEHOLDERS:
            places = authorship.get("institutions") or ()
            ids = (id for place in places for id in (place.get("id"), *(place.get("lineage") or ())))
            yield author, {short_id(id) for id in ids if id}


@dataclass(frozen=True)
class _Pages:
    """Answers from the folder where it has them, and otherwise from the service. The files are the only state."""

    service: OpenAlex
    folder: Path
    progress: Callable[[str, int, int], None]

    def works(self, stage: str, field: str, ids: Sequence[str]) -> Iterator[Work]:
        starts = range(0, len(ids), IDS_PER_FILTER)
        for done, start in enumerate(starts):
            for page in self._list(stage, f"{field}:{'|'.join(ids[start : start + IDS_PER_FILTER])}"):
                self.progress(f"Fetching works by {stage}", done, len(starts))
                yield from page

    def whole(self, work: Work) -> Work:
        """The work with all of its authors, which only its own record has."""
        if len(work.get("authorships") or ()) < LIST_CAP:
            return work
        name = short_id(work["id"])
        path = self.folder / f"whole-{name}.json"
        if path.exists():
            return self._load(path)
        return self._save(path, self.service.get(f"works/{name}", {"select": _SELECT}) or work)

    def _list(self, stage: str, query: str) -> Iterator[list[Work]]:
        stem = f"{stage}-{hashlib.sha256(query.encode()).hexdigest()[:12]}"
        cursor, used, received = "*", set(), 0
        for number in count(1):
            path = self.folder / f"{stem}-{number:05}.json"
            page = self._load(path) if path.exists() else self._save(path, self._ask(query, cursor))
            used.add(cursor)
            yield page["results"]
            received += len(page["results"])
            cursor = page["meta"]["next_cursor"]
            if not cursor or not page["results"] or cursor in used:
                break
        if received < (promised := page["meta"]["count"]) * (1 - _COUNT_DRIFT):
            for stale in self.folder.glob(f"{stem}-*.json"):
                stale.unlink()
            raise DataError(f"OpenAlex ended a list of {promised:,} works after {received:,}. {RESUME}")

    def _ask(self, query: str, cursor: str) -> dict[str, Any]:
        parameters = {"filter": query, "select": _SELECT, "per_page": PAGE_SIZE, "cursor": cursor}
        page: Any = self.service.get("works", parameters)
        try:
            meta = {"count": int(page["meta"]["count"]), "next_cursor": page["meta"].get("next_cursor")}
            if all(re.fullmatch(r"W[0-9]+", short_id(work["id"])) for work in page["results"]):
                return {"meta": meta, "results": page["results"]}
        except (KeyError, TypeError, ValueError, AttributeError):
            pass
        raise DataError("The answer is not a page of OpenAlex works. Check --url.")

    def _load(self, path: Path) -> dict[str, Any]:
        try:
            return json.loads(read_utf8(path))
        except json.JSONDecodeError:
            raise DataError(f"{path}: this is damaged. Delete it and run the same command again.") from None

    def _save(self, path: Path, answer: dict[str, Any]) -> dict[str, Any]:
        with atomic_write(path) as scratch:
            scratch.write_text(json.dumps(answer, separators=(",", ":")))
        return answer
