"""The Python entry points."""

import os
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from fairpromote.host.registry import PluginLike
from fairpromote.pipeline.options import RunOptions
from fairpromote.pipeline.planning.plan import load_plan
from fairpromote.pipeline.run import run
from fairpromote.policy.source import PolicyLike
from fairpromote.report import Report
from fairpromote.tables.reading import TableLike


def evaluate(
    policy: PolicyLike,
    data: TableLike | None = None,
    *,
    model: Any = None,
    plugins: Iterable[PluginLike] = (),
    explain: bool = False,
    all_mitigations: bool = False,
    baseline: str | os.PathLike[str] | None = None,
    jobs: int | None = None,
    dask: str | None = None,
) -> Report:
    """Judge the policy's systems on its data, or on `data`: a path or a data frame.

    `model` is a trained model or its file, for the predictor that audits one. `plugins` takes files,
    modules, predictor and mitigation classes, and metrics. The other keywords are
    the command's options of the same names.
    """
    earlier = None if baseline is None else Path(baseline)
    options = RunOptions(
        explain=explain, all_mitigations=all_mitigations, baseline=earlier, jobs=jobs, dask=dask
    )
    return Report(run(load_plan(policy, plugins, model), data, options))


def decide(
    policy: PolicyLike,
    candidates: TableLike,
    data: TableLike | None = None,
    force: bool = False,
    *,
    seats: int | None = None,
    reasons: bool = True,
    model: Any = None,
    plugins: Iterable[PluginLike] = (),
    jobs: int | None = None,
    dask: str | None = None,
) -> pd.DataFrame:
    """The candidates in their own order, with `score`, `selected`, `reasons` and more beside them.

    Raises PolicyNotMet unless the gated system meets its policy; `force` skips that evaluation. The audit
    of the new selection rates is in the frame's `attrs["audit"]`, shaped as the JSON report, and a
    warning is given if they do not pass.
    """
    from fairpromote.pipeline.deciding import decide as deciding

    options = RunOptions(reasons=reasons, jobs=jobs, dask=dask)
    frame, results = deciding.decide(
        load_plan(policy, plugins, model), candidates, data, force, seats, options
    )
    frame.attrs["audit"] = Report(results).to_dict()
    if results.verdict != "pass":
        message = f"The audit of the new selection rates says {results.verdict}: see attrs['audit']."
        warnings.warn(message, stacklevel=2)
    return frame
