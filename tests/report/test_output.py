import os
import subprocess
import sys

import pytest

from tests.helpers import POLICIES

COMMANDS = [["evaluate", str(POLICIES / "ricci.yaml")], ["--help"]]


def run(arguments, **how):
    command = [sys.executable, "-m", "fairpromote", *arguments]
    ran = subprocess.run(command, stderr=subprocess.PIPE, text=True, **how)
    return ran.returncode, ran.stderr.splitlines()[-1]


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="there is no device that is always full")
@pytest.mark.parametrize("arguments", COMMANDS, ids=lambda words: words[0])
def test_a_full_standard_output_is_bad_usage(arguments):
    with open("/dev/full", "w") as full:
        assert run(arguments, stdout=full) == (
            2,
            "error: Cannot write to standard output: No space left on device.",
        )


@pytest.mark.skipif(os.name != "posix", reason="it closes a descriptor between fork and exec")
@pytest.mark.parametrize("arguments", COMMANDS, ids=lambda words: words[0])
def test_a_closed_standard_output_is_bad_usage(arguments):
    closed = run(arguments, preexec_fn=lambda: os.close(1))
    assert closed == (2, "error: Cannot write to standard output: it is closed.")
