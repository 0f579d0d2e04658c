"""What the benchmarks share: timing, peak memory, peers in their own environments, and tables."""

import os
import subprocess
import sys
import time
import venv
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

FAIRPROMOTE = str(Path(sys.executable).with_name("fairpromote"))
_PEER_HOME = Path(os.environ.get("FAIRPROMOTE_PEERS", Path(__file__).with_name(".peers")))
_PEERS = {
    "aequitas": ["aequitas", "pandas<3"],
    "error-parity": ["error-parity", "numpy<2"],
    "oxonfair": ["oxonfair"],
}


def peer_python(name: str) -> str:
    """The interpreter of a peer's own environment, which is made on first use."""
    home = _PEER_HOME / name
    python = str(home / "bin" / "python")
    if not (home / ".ready").exists():
        venv.create(home, with_pip=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", *_PEERS[name]], check=True)
        (home / ".ready").touch()
    return python


def validation_data() -> Path:
    if "FAIRPROMOTE_DATA" not in os.environ:
        sys.exit("Set FAIRPROMOTE_DATA to the folder of validation data.")
    return Path(os.environ["FAIRPROMOTE_DATA"])


def best_seconds(work: Callable[[], object], repeats: int = 5) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


@dataclass(frozen=True)
class Run:
    seconds: float
    megabytes: float
    output: str


# A child inherits its parent's peak memory, so commands are started from a parent that has next to none.
_LAUNCHER = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
print("\\n", time.perf_counter() - start, usage.ru_maxrss, os.waitstatus_to_exitcode(status), end="")
"""


def run_command(command: Sequence[object], repeats: int = 1, exit_codes: Iterable[int] = (0, 1, 3)) -> Run:
    """The fastest of some runs of a whole command, with its peak resident memory and its standard output."""
    runs = []
    for _ in range(repeats):
        done = subprocess.run(
            [sys.executable, "-S", "-c", _LAUNCHER, *map(str, command)], capture_output=True, text=True
        )
        output, _, last = done.stdout.rpartition("\n")
        seconds, peak, code = last.split()
        if int(code) not in exit_codes:
            raise RuntimeError(f"{command} exited {code}:\n{done.stderr[-3000:]}")
        runs.append(Run(float(seconds), int(peak) / (2**20 if sys.platform == "darwin" else 2**10), output))
    return min(runs, key=lambda run: run.seconds)


def print_table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Markdown, a row at a time as the rows come."""
    print(f"\n| {' | '.join(columns)} |\n|{'---|' * len(columns)}", flush=True)
    for row in rows:
        cells = (
            f"{cell:.3g}"
            if isinstance(cell, float) and abs(cell) < 1000
            else f"{cell:,.0f}"
            if isinstance(cell, float)
            else str(cell)
            for cell in row
        )
        print(f"| {' | '.join(cells)} |", flush=True)
