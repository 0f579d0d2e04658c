import os
from dataclasses import dataclass
from pathlib import Path

# The suite runs in several processes, whose thread pools would otherwise fight for the same cores.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import pytest
from hypothesis import settings

from fairpromote.cli.app import main

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def validation_data():
    """The folder of real data, which is not in the repository."""
    folder = os.environ.get("FAIRPROMOTE_DATA")
    if not folder:
        pytest.skip("set FAIRPROMOTE_DATA to the folder of validation data")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def acceptance(validation_data):
    """The folder of policies with known answers, which sits beside the data."""
    return validation_data.parent / "acceptance"


@dataclass
class Ran:
    code: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    """Run the command in this process."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        return Ran(stopped.value.code, *capsys.readouterr())

    return run
