"""The record that `fairpromote openalex` keeps beside the pages that it saves."""

from datetime import date
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ValidationError

from fairpromote.errors import DataError
from fairpromote.files import atomic_write, read_utf8

MANIFEST = "fetch.json"


class Manifest(BaseModel):
    authors: list[str]
    institutions: list[str]
    """These two are what was asked for."""
    started: date
    complete: bool = False
    subjects: list[str] = []
    """The authors whose works and citations were all fetched. Anybody else's record is partial."""

    @classmethod
    def read(cls, folder: Path) -> Self | None:
        path = folder / MANIFEST
        try:
            return cls.model_validate_json(read_utf8(path)) if path.exists() else None
        except ValidationError:
            raise DataError(
                f"{path}: this is damaged. Delete it and run `fairpromote openalex` again."
            ) from None

    def write(self, folder: Path) -> None:
        with atomic_write(folder / MANIFEST) as scratch:
            scratch.write_text(self.model_dump_json(indent=1))
