"""An embedded DuckDB that keeps within a memory budget by spilling to a private scratch folder."""

import re
import signal
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeAlias

import duckdb
import numpy as np
import pyarrow as pa

from fairpromote.errors import DataError, InputError
from fairpromote.files import scratch_folder

Database: TypeAlias = duckdb.DuckDBPyConnection
Relation: TypeAlias = duckdb.DuckDBPyRelation

_DATABASE_SHARE = 0.55  # the rest is for Python, the co-author graph and what DuckDB does not count
_MEGABYTES_PER_THREAD = 250
_NOT_A_CAUSE = re.compile(r"\s*(Possible (fixes|Solution)|LINE \d+:|Try ).*", re.DOTALL)
_REFUSED = "Refused cell at "
_REFUSE = f"""
    CREATE MACRO refuse(place, cell, why) AS error(concat('{_REFUSED}', place, ': ''', cell[:60], ''' ', why))
"""
_KEYS_AT_ONCE = 16_000_000


@contextmanager
def open_database(gigabytes: float) -> Iterator[Database]:
    megabytes = int(gigabytes * 1000 * _DATABASE_SHARE)
    with scratch_folder(Path(tempfile.gettempdir(), "fairpromote")) as scratch:
        settings: dict[str, Any] = {
            "memory_limit": f"{megabytes}MB",
            "temp_directory": str(scratch),
            "preserve_insertion_order": False,
            "autoinstall_known_extensions": False,
        }
        try:
            with duckdb.connect(config=settings) as database:
                cores = one(database, "SELECT current_setting('threads')")[0]
                database.execute("SET threads = ?", [max(min(cores, megabytes // _MEGABYTES_PER_THREAD), 1)])
                database.execute("SET enable_progress_bar = false")
                # The planner takes any unread file for tiny, and would hold 30 million citations in a hash
                # table. With these off it joins as written, so every query has its smaller side on the right.
                database.execute("SET disabled_optimizers = 'join_order,build_side_probe_side'")
                database.execute(_REFUSE)
                with _stopping_on_ctrl_c(database):
                    yield database
        except duckdb.OutOfMemoryException:
            raise InputError(
                f"This corpus does not fit in {gigabytes:g} GB of memory and the free disk in "
                f"{scratch.parent}. Raise --memory, or set TMPDIR to a larger disk."
            ) from None
        except RuntimeError as error:
            if str(error) == "Query interrupted":  # how DuckDB reports Ctrl-C
                raise KeyboardInterrupt from None
            raise


@contextmanager
def _stopping_on_ctrl_c(database: Database) -> Iterator[None]:
    """Left to itself, DuckDB notices Ctrl-C and then waits for its threads to finish their tasks."""

    def stop(*_: object) -> None:
        database.interrupt()
        raise KeyboardInterrupt

    previous = signal.getsignal(signal.SIGINT)
    is_ours = previous is signal.default_int_handler and threading.current_thread() is threading.main_thread()
    if is_ours:
        signal.signal(signal.SIGINT, stop)
    try:
        yield
    finally:
        if is_ours:
            signal.signal(signal.SIGINT, previous)


def one(database: Database, query: str, **parameters: Any) -> tuple[Any, ...]:
    """The single row that a query gives."""
    (row,) = database.execute(query, parameters).fetchall()
    return row


def fetch_arrays(database: Database, query: str) -> dict[str, Any]:
    """A query's columns, which must hold no NULL, as numpy arrays."""
    return dict(database.sql(query).fetchnumpy())


def fetch_table(database: Database, query: str) -> pa.Table:
    return database.sql(query).to_arrow_table()


def stream_rows(database: Database, query: str) -> pa.RecordBatchReader:
    return pa.RecordBatchReader.from_stream(database.sql(query))


def merge_repeats(database: Database, table: str, key: str, merged: str) -> int:
    """Replace the rows that share a key, a 64-bit number or NULL, by the aggregates `merged`. Returns how many went.

    Repeats are few. Sorting the keys finds them in a fraction of the time that grouping every row takes.
    """
    (rows,) = one(database, f"SELECT count(*) FROM {table}")
    parts, repeated = rows // _KEYS_AT_ONCE + 1, []
    for part in range(parts):
        chosen = f"key % {parts} = {part}" if parts > 1 else "key IS NOT NULL"
        keys = fetch_arrays(database, f"FROM (SELECT {key} AS key FROM {table}) WHERE {chosen}")["key"]
        keys.sort()
        repeated.append(keys[1:][keys[1:] == keys[:-1]])
    repeats = np.concatenate(repeated)
    if len(repeats):
        database.register("repeated", pa.table({"key": repeats}))
        database.execute(f"""
            CREATE TABLE merged AS SELECT {merged} FROM {table} WHERE {key} IN (FROM repeated) GROUP BY {key};
            DELETE FROM {table} WHERE {key} IN (FROM repeated);
            INSERT INTO {table} FROM merged;
            DROP TABLE merged;
        """)
    return len(repeats)


@contextmanager
def reading(source: object, advice: str = "") -> Iterator[None]:
    """Blame a user's file for what DuckDB cannot parse. Views are lazy, so this goes round their use."""
    try:
        yield
    except (duckdb.OutOfMemoryException, duckdb.InterruptException, duckdb.InternalException):
        raise
    except duckdb.Error as error:
        if refusal := str(error).partition(_REFUSED)[2]:
            raise DataError(f"{source}, {refusal}") from None
        cause = " ".join(_NOT_A_CAUSE.sub("", str(error)).partition("Error: ")[2].split())
        raise DataError(f"{source}: cannot be read: {cause[:500]} {advice}".strip()) from None
