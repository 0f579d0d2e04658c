import os
import signal
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from fairpromote.errors import InputError
from fairpromote.files import atomic_write, check_outputs

WRITING = """
import sys, time
from pathlib import Path
from fairpromote.files import atomic_write, scratch_folder
with scratch_folder(Path("spool")) as spool, atomic_write(Path("old.csv")) as one, atomic_write(Path("new.csv")) as two:
    for path in (spool / "rows", one, two):
        path.write_text("half")
    print("writing", flush=True)
    time.sleep(60)
"""


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGHUP, signal.SIGINT])
def test_a_signal_while_writing_keeps_the_old_file_and_leaves_no_other(tmp_path, stop):
    (tmp_path / "old.csv").write_text("whole")
    with subprocess.Popen(
        [sys.executable, "-c", WRITING],
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        preexec_fn=lambda: signal.signal(stop, signal.SIG_DFL),  # a background job ignores some
    ) as process:
        assert process.stdout.readline() == b"writing\n"
        process.send_signal(stop)
    assert process.returncode == -stop
    assert [path.read_text() for path in tmp_path.iterdir()] == ["whole"]


def test_a_scratch_file_is_private_and_the_result_has_the_usual_or_the_old_mode(tmp_path):
    (usual := tmp_path / "usual").touch()
    for wanted in (mode(usual), 0o640):
        with atomic_write(tmp_path / "out.csv") as scratch:
            assert mode(scratch) == 0o600
        assert mode(tmp_path / "out.csv") == wanted
        (tmp_path / "out.csv").chmod(0o640)
    assert signal.getsignal(signal.SIGTERM) is signal.SIG_DFL


def test_a_folder_that_refuses_a_file_is_tried_once(tmp_path, monkeypatch):
    tries = []

    def refuse(path, *arguments, **options):
        tries.append(path)
        raise PermissionError(13, "Permission denied")

    monkeypatch.setattr(os, "open", refuse)
    with pytest.raises(InputError, match="cannot write there: Permission denied"):
        check_outputs([tmp_path / "out.csv"])
    assert [Path(path).parent for path in tries] == [tmp_path]


def test_the_longest_name_can_be_written(tmp_path):
    with atomic_write(path := tmp_path / f"{'x' * 251}.csv") as scratch:
        scratch.write_text("whole")
    assert path.read_text() == "whole"
