"""Reading text, and writing a file whole or not at all."""

import hashlib
import os
import shutil
import signal
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from fairpromote.errors import InputError

_ENCODINGS = ["ascii", "utf_8", "utf_16", "cp1252"]
_STOPS = [stop for stop in signal.Signals if stop.name in ("SIGTERM", "SIGHUP", "SIGINT")]
_UNFINISHED: set[Path] = set()


def read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: cannot read it: {getattr(error, 'strerror', error)}.") from None


def read_utf8(path: Path) -> bytes:
    """The file's text as UTF-8, whichever of the usual encodings it was saved in."""
    if not (decoded := decode(read_bytes(path))):
        raise InputError(f"{path}: this is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")
    return decoded[0].encode()


def decode(raw: bytes) -> tuple[str, str] | None:
    """The text, and which of the usual encodings it is in."""
    from charset_normalizer import from_bytes

    # The first encoding that decodes it wins: judged by how its text looks, good UTF-8 can lose.
    readings = from_bytes(raw, cp_isolation=_ENCODINGS, threshold=100, preemptive_behaviour=False)
    best = min(readings, key=lambda reading: _ENCODINGS.index(reading.encoding), default=None)
    return None if best is None else (str(best), best.encoding)


def check_outputs(outputs: Iterable[Path], inputs: Iterable[Path] = ()) -> None:
    """Refuse, before any work starts, an output that cannot be written or would replace an input."""
    existing = [path for path in inputs if path.exists()]
    seen: set[Path] = set()
    for path in outputs:
        with _naming_faults(path):
            if path.is_dir():
                raise InputError(f"{path}: this is a folder. Name a file to write.")
            if path.exists() and any(path.samefile(source) for source in existing):
                raise InputError(f"{path}: this run reads that file. Choose another name for the output.")
            if path.exists() and not path.is_file():
                raise InputError(f"{path}: this is not a regular file. Name a file to write.")
            _new_file_mode(path.resolve())
        if path.resolve() in seen:
            raise InputError(f"{path}: named twice as an output.")
        seen.add(path.resolve())


@contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """Yield an empty scratch file, which only its owner can read. It replaces `path` if the block finishes."""
    target = path.resolve()
    with _naming_faults(path), _scratch_beside(target) as scratch:
        # A report that was private stays private.
        mode = target.stat().st_mode if target.exists() else _new_file_mode(target)
        scratch.touch(0o600, exist_ok=False)
        yield scratch
        scratch.chmod(mode)
        scratch.replace(target)


@contextmanager
def scratch_folder(beside: Path) -> Iterator[Path]:
    """Yield a private folder, which is removed with all that it holds however the block ends."""
    with _naming_faults(beside), _scratch_beside(beside.resolve()) as scratch:
        scratch.mkdir(0o700)
        yield scratch


def _new_file_mode(target: Path) -> int:
    """Found by making one, which also shows that the folder can be written to."""
    with _scratch_beside(target) as probe:
        probe.touch(exist_ok=False)
        return probe.stat().st_mode


@contextmanager
def _naming_faults(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: cannot write there: {error.strerror or error}.") from None


@contextmanager
def _scratch_beside(target: Path) -> Iterator[Path]:
    """An unused path with the same ending, removed when the block ends or a signal ends the process.

    Not from `tempfile`, which on Windows tries names almost for ever in a folder that it may not write to.
    """
    scratch = target.with_name(f".{os.urandom(6).hex()}.partial{target.suffix[:20]}")
    on_main_thread = threading.current_thread() is threading.main_thread()
    fatal = [stop for stop in _STOPS if on_main_thread and signal.getsignal(stop) is signal.SIG_DFL]
    _UNFINISHED.add(scratch)
    try:
        for stop in fatal:
            signal.signal(stop, _clean_up_and_stop)
        yield scratch
    finally:
        _remove(scratch)
        _UNFINISHED.discard(scratch)
        for stop in fatal:
            signal.signal(stop, signal.SIG_DFL)


def _clean_up_and_stop(stop: int, frame: object) -> None:
    for scratch in list(_UNFINISHED):
        _remove(scratch)
    signal.signal(stop, signal.SIG_DFL)
    signal.raise_signal(stop)


def _remove(scratch: Path) -> None:
    if os.path.isdir(scratch):
        shutil.rmtree(scratch, ignore_errors=True)
    with suppress(OSError):
        scratch.unlink()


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
