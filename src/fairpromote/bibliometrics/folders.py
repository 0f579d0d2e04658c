"""Output folders."""

from pathlib import Path

from fairpromote.errors import InputError


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except FileExistsError:
        raise InputError(f"{folder}: this is a file. Name a folder to write into.") from None
    except OSError as error:
        raise InputError(f"{folder}: cannot make this folder: {error.strerror}.") from None
