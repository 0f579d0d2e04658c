"""`init --example`: a policy with synthetic data to run it on."""

import os
from collections.abc import Callable
from pathlib import Path

from fairpromote.errors import InputError, suggest
from fairpromote.files import scratch_folder

_POLICIES = Path(__file__).with_name("example_policies")
EXAMPLES = sorted(path.stem for path in _POLICIES.glob("*.yaml"))
_AUTHORS, _BIAS, _SEED = 2500, 0.5, 0


def _staff(folder: Path) -> None:
    from fairpromote.tables.writing import write_table
    from fairpromote.testing.synthetic import synthetic_staff

    write_table(synthetic_staff(1200), folder / "synthetic-staff.csv")


def _community(folder: Path) -> Path:
    from fairpromote.bibliometrics.sample import write_sample

    write_sample(folder / "synthetic-records", _AUTHORS, _BIAS, _SEED)
    return folder / "synthetic-records"


def _authors(folder: Path) -> None:
    from fairpromote.bibliometrics.features import Request, write_features

    write_features(Request(_community(folder), as_of=2019, horizon=5), folder / "synthetic-authors.csv")


def _careers(folder: Path) -> None:
    from fairpromote.bibliometrics.features import Request, write_yearly

    write_yearly(Request(_community(folder), as_of=2024), folder / "synthetic-careers")


# What makes each `data.path` that an example names.
_MAKERS: dict[str, Callable[[Path], None]] = {
    "synthetic-staff.csv": _staff,
    "synthetic-authors.csv": _authors,
    "synthetic-careers/people.csv": _careers,
}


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
        _MAKERS[read_document(policy, [])["data"]["path"]](made)
        (made / "policy.yaml").write_bytes(policy.read_bytes())
        made.rename(folder)
    return folder / "policy.yaml"
