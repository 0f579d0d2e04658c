"""Running fits here, in worker processes, or on a Dask cluster. The results are the same."""

import operator
import pickle
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

from fairpromote.errors import InputError, PluginError
from fairpromote.pipeline.options import RunOptions

CONNECT_SECONDS = 10
_FILE_PLUGINS = "fairpromote_plugin_"
_ONE_AT_A_TIME = threading.Lock()
_Fold = TypeVar("_Fold")
_Result = TypeVar("_Result")
_Sources = dict[str, tuple[str, bytes]]


def run_fits(
    task: str, gather: Callable[[_Fold], Callable[[], _Result]], folds: Sequence[_Fold], options: RunOptions
) -> list[_Result]:
    """`gather` collects one fold's inputs and returns the call that fits it, so few are in memory at once."""
    fits, jobs = map(gather, folds), options.jobs or 1
    if options.dask:
        done = map(pickle.loads, _on_cluster(map(_pack, fits), options.dask))
    elif jobs > 1 and len(folds) > 1:
        done = map(pickle.loads, _in_workers(map(_pack, fits), jobs))
    else:
        done = map(operator.call, fits)
    results: list[_Result] = []
    options.progress(task, 0, len(folds))
    for result in done:
        results.append(result)
        options.progress(task, len(results), len(folds))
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
