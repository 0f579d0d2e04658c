import os

import pytest

import fairpromote
from fairpromote import InputError, PluginError
from tests.helpers import model_policy, staff

PLUGIN = """
import os
from pathlib import Path
import numpy as np
import fairpromote

class Settings(fairpromote.Options):
    features: list[str]
    log: str

class Fitted:
    def __init__(self, slope):
        self.slope = slope

    def predict(self, people):
        return 1 / (1 + np.exp(-people.features.to_numpy() @ self.slope))

class Line(fairpromote.Predictor):
    name, Options = "line", Settings

    def fit(self, training):
        Path(self.options.log, str(os.getpid())).write_text(os.environ.get("OMP_NUM_THREADS", ""))
        return Fitted(np.linalg.lstsq(training.features, training.outcome.positive - 0.5)[0])

def fairpromote_predictors():
    return [Line]
"""


@pytest.fixture
def run(tmp_path):
    (plugin := tmp_path / "line.py").write_text(PLUGIN)
    (log := tmp_path / "log").mkdir()

    def evaluate(log=log, **options):
        line = {"name": "line", "features": ["skill", "effort"], "log": str(log)}
        policy = model_policy(
            predictor=line, alternatives=["threshold_optimization"], validation={"folds": 3}
        )
        systems = fairpromote.evaluate(policy, staff(), plugins=[plugin], **options).to_dict()["systems"]
        return systems, {int(file.name) for file in log.iterdir()}

    return evaluate


def test_workers_give_the_same_results_with_a_plugin_file(run, tmp_path):
    expected, processes = run()
    assert processes == {os.getpid()}
    found, processes = run(jobs=2)
    assert found == expected
    assert processes - {os.getpid()}
    with pytest.raises(PluginError, match="'line' crashed: FileNotFoundError"):
        run(tmp_path / "nowhere", jobs=2)


def test_a_local_dask_cluster_gives_the_same_results(run):
    distributed = pytest.importorskip("distributed")
    expected, _ = run()
    with distributed.LocalCluster(
        n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as cluster:
        found, processes = run(dask=cluster.scheduler_address)
    assert found == expected
    assert processes - {os.getpid()}


def test_bad_options_are_bad_input(run):
    with pytest.raises(InputError, match="1 or more"):
        run(jobs=0)
    pytest.importorskip("distributed")
    with pytest.raises(InputError, match="cannot reach a scheduler"):
        run(dask="no-such-scheme://nothing")
