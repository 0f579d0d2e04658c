"""Reading text, and writing a file whole or not at all."""

import hashlib
import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from fairpromote.errors import InputError

_ENCODINGS = ["ascii", "utf_8", "utf_16", "cp1252"]


def read_utf8(path: Path) -> bytes:
    """The file's text as UTF-8, whichever of the usual encodings it was saved in."""
    from charset_normalizer import from_bytes

    try:
        raw = path.read_bytes()
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: cannot read it: {getattr(error, 'strerror', error)}.") from None
    # The first encoding that decodes it wins: judged by how its text looks, good UTF-8 can lose.
    readings = from_bytes(raw, cp_isolation=_ENCODINGS, threshold=100, preemptive_behaviour=False)
    if not readings:
        raise InputError(f"{path}: this is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")
    return str(min(readings, key=lambda reading: _ENCODINGS.index(reading.encoding))).encode()


def check_outputs(outputs: Iterable[Path], inputs: Iterable[Path] = ()) -> None:
    """Refuse, before any work starts, an output that cannot be written or would replace an input."""
    existing = [path for path in inputs if path.exists()]
    seen: set[Path] = set()
    for path in outputs:
        try:
            if path.is_dir():
                raise InputError(f"{path}: this is a folder. Name a file to write.")
            if path.exists() and any(path.samefile(source) for source in existing):
                raise InputError(f"{path}: this run reads that file. Choose another name for the output.")
            if path.exists() and not path.is_file():
                raise InputError(f"{path}: this is not a regular file. Name a file to write.")
            with tempfile.TemporaryFile(dir=path.resolve().parent):
                pass
        except OSError as error:
            raise InputError(f"{path}: cannot write there: {error.strerror}.") from None
        if path.resolve() in seen:
            raise InputError(f"{path}: named twice as an output.")
        seen.add(path.resolve())


@contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """Yield a scratch path that replaces `path` only if the block finishes."""
    target = path.resolve()
    scratch = target.with_name(f".{os.getpid()}.partial.{target.name}")
    try:
        yield scratch
        if target.exists():
            scratch.chmod(target.stat().st_mode)  # a report that was private stays private
        scratch.replace(target)
    except OSError as error:
        raise InputError(f"{path}: cannot write there: {error.strerror or error}.") from None
    finally:
        scratch.unlink(missing_ok=True)


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except FileExistsError:
        raise InputError(f"{folder}: this is a file. Name a folder to write into.") from None
    except OSError as error:
        raise InputError(f"{folder}: cannot make this folder: {error.strerror}.") from None


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
