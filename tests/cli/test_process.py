import json
import signal
import subprocess
import sys

from tests.helpers import model_policy, staff

STUCK = """
import hashlib, fairpromote
class Stuck(fairpromote.Predictor):
    name = "stuck"
    def fit(self, training):
        print("fitting", flush=True)
        hashlib.pbkdf2_hmac("sha512", b"", b"", 2**31 - 1)  # native code that heeds no signal for many minutes
def fairpromote_predictors():
    return [Stuck]
"""


def test_ctrl_c_stops_a_fit_in_native_code_and_leaves_no_report(tmp_path):
    staff().to_csv(tmp_path / "staff.csv", index=False)
    (tmp_path / "policy.yaml").write_text(json.dumps(model_policy(predictor="stuck")))
    (tmp_path / "stuck.py").write_text(STUCK)
    arguments = ["evaluate", "policy.yaml", "--data=staff.csv", "--plugin=stuck.py", "--report=report.json"]
    with subprocess.Popen(
        [sys.executable, "-m", "fairpromote", *arguments],
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job ignores it
    ) as process:
        try:
            assert process.stdout.readline() == b"fitting\n"
            process.send_signal(signal.SIGINT)
            assert b"Traceback" not in process.communicate(timeout=60)[1]
        finally:
            process.kill()
    assert process.returncode == -signal.SIGINT
    assert {path.name for path in tmp_path.iterdir()} == {"staff.csv", "policy.yaml", "stuck.py"}
