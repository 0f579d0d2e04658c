"""`init --example`: a policy with synthetic data to run it on."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from fairpromote.errors import InputError, suggest
from fairpromote.files import scratch_folder

_POLICIES = Path(__file__).with_name("example_policies")
EXAMPLES = sorted(path.stem for path in _POLICIES.glob("*.yaml"))
_AUTHORS, _BIAS, _SEED = 2500, 0.5, 0


def _write_data(path: str, folder: Path) -> None:
    """Make the `data.path` that an example names."""
    from fairpromote.starting.synthetic import synthetic_round, synthetic_years
    from fairpromote.tables.writing import write_table
    from fairpromote.testing.synthetic import synthetic_staff

    tables: dict[str, Callable[[], Any]] = {
        "synthetic-staff.csv": lambda: synthetic_staff(1200),
        "synthetic-round.csv": synthetic_round,
        "synthetic-years.csv": synthetic_years,
    }
    if path in tables:
        write_table(tables[path](), folder / path)
        return

    from fairpromote.bibliometrics.features import Request, write_features, write_yearly
    from fairpromote.bibliometrics.sample import write_sample

    write_sample(records := folder / "synthetic-records", _AUTHORS, _BIAS, _SEED)
    if path == "synthetic-authors.csv":
        write_features(Request(records, as_of=2019, horizon=5), folder / path)
    else:
        write_yearly(Request(records, as_of=2024), (folder / path).parent)


def write_example(name: str, folder: Path) -> Path:
    """Make the folder, whole or not at all, and return its policy."""
    from fairpromote.policy.document import read_document

    if name not in EXAMPLES:
        raise InputError(f"There is no example {name[:60]!r}. {suggest(name, EXAMPLES)}")
    if os.path.lexists(folder):
        raise InputError(f"{folder}: this exists, and stays as it is. Name a new folder with --out.")
    policy = _POLICIES / f"{name}.yaml"
    with scratch_folder(folder) as scratch:
        (made := scratch / "example").mkdir()
        _write_data(read_document(policy, [])["data"]["path"], made)
        (made / "policy.yaml").write_bytes(policy.read_bytes())
        made.rename(folder)
    return folder / "policy.yaml"
