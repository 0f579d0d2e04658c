"""Running fits here, in worker processes, or on a Dask cluster. The results are the same."""

import pickle
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

from fairpromote.errors import InputError, PluginError
from fairpromote.pipeline.options import RunOptions

WORTH_WORKERS = 6.0
"""Seconds of work left, below which starting workers and importing libraries in them would not pay."""
LARGE_CELLS = 2_000_000
"""A table this large goes to the workers without timing a fit first."""
CONNECT_SECONDS = 10
_FILE_PLUGINS = "fairpromote_plugin_"
_ONE_AT_A_TIME = threading.Lock()
_Result = TypeVar("_Result")
_Sources = dict[str, tuple[str, bytes]]


def run_fits(
    task: str, fits: Sequence[Callable[[], Callable[[], _Result]]], options: RunOptions, cells: int = 0
) -> list[_Result]:
    """Each of `fits` gathers one fit's inputs and returns the call that makes it, so few are in memory at once."""
    if options.jobs is not None and options.jobs < 1:
        raise InputError(f"`jobs` is {options.jobs}, and must be 1 or more.")
    results: list[_Result] = []
    jobs, worth_it = options.jobs or 1, cells >= LARGE_CELLS
    while len(results) < len(fits):
        left = fits[len(results) :]
        options.progress(task, len(results), len(fits))
        if options.dask or (worth_it and jobs > 1 and len(left) > 1):
            parcels = (_pack(gather()) for gather in left)
            for packed in _on_cluster(parcels, options.dask) if options.dask else _in_workers(parcels, jobs):
                results.append(pickle.loads(packed))
                options.progress(task, len(results), len(fits))
            break
        start, modules = time.perf_counter(), len(sys.modules)
        results.append(left[0]()())
        # A fit that imported its libraries says little about the next, unless it was very long.
        seconds = time.perf_counter() - start - (WORTH_WORKERS if len(sys.modules) > modules + 50 else 0)
        worth_it = seconds * (len(left) - 1) >= WORTH_WORKERS
    return results


def _in_workers(parcels: Iterator[tuple[_Sources, bytes]], jobs: int) -> Iterator[bytes]:
    from joblib import Parallel, cpu_count, delayed, parallel_config

    with parallel_config("loky", inner_max_num_threads=max(cpu_count() // jobs, 1)):
        yield from Parallel(jobs, return_as="generator", pre_dispatch="n_jobs")(
            delayed(_work)(parcel) for parcel in parcels
        )


def _on_cluster(parcels: Iterator[tuple[_Sources, bytes]], address: str) -> Iterator[bytes]:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--dask needs Dask. Install fairpromote[dask].") from None
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"--dask: cannot reach a scheduler at {address!r}: {error}") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=6 * CONNECT_SECONDS)
        except TimeoutError:
            raise InputError(f"--dask: the scheduler at {address!r} has no workers. Start some.") from None
        sent = (client.scatter([parcel], hash=False)[0] for parcel in parcels)
        for future in [client.submit(_work, parcel, pure=False) for parcel in sent]:
            yield future.result()


def _pack(call: Callable[[], Any]) -> tuple[_Sources, bytes]:
    """Plugins given as files travel as source, since a worker cannot import them by name."""
    loaded = {name: module for name, module in list(sys.modules.items()) if name.startswith(_FILE_PLUGINS)}
    packed = _dumps(call)
    files = {name: str(module.__file__) for name, module in loaded.items() if name.encode() in packed}
    return {name: (file, Path(file).read_bytes()) for name, file in files.items()}, packed


def _dumps(value: Any) -> bytes:
    import cloudpickle

    try:
        return cloudpickle.dumps(value)
    except (TypeError, pickle.PicklingError) as error:
        raise PluginError(
            f"A plugin cannot be sent between processes: {error}. Run without --jobs and --dask."
        ) from None


def _work(parcel: tuple[_Sources, bytes]) -> bytes:
    sources, call = parcel
    # Libraries keep seeds and warning filters in globals, which a Dask worker's threads would share.
    with _ONE_AT_A_TIME:
        for name, (file, source) in sources.items():
            if getattr(sys.modules.get(name), "__source__", None) != source:
                module = sys.modules[name] = ModuleType(name)
                vars(module).update(__file__=file, __source__=source)
                exec(compile(source, file, "exec", dont_inherit=True), vars(module))
        return _dumps(pickle.loads(call)())
