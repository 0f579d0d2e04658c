"""The Python entry points."""

import os
from collections.abc import Iterable
from pathlib import Path

from fairpromote.cohort.reading import TableLike
from fairpromote.evaluation.options import RunOptions
from fairpromote.evaluation.plan import load_plan
from fairpromote.evaluation.run import run
from fairpromote.host.registry import PluginLike
from fairpromote.policy.source import PolicyLike
from fairpromote.report.report import Report

__all__ = ["Report", "evaluate"]


def evaluate(
    policy: PolicyLike,
    data: TableLike | None = None,
    *,
    plugins: Iterable[PluginLike] = (),
    explain: bool = False,
    all_mitigations: bool = False,
    baseline: str | os.PathLike[str] | None = None,
    jobs: int | None = None,
    dask: str | None = None,
) -> Report:
    """Judge the policy's systems on its data, or on `data`: a path or a data frame.

    `plugins` takes files, modules, predictor and mitigation classes, and metrics. The other keywords are
    the command's options of the same names.
    """
    earlier = None if baseline is None else Path(baseline)
    options = RunOptions(
        explain=explain, all_mitigations=all_mitigations, baseline=earlier, jobs=jobs, dask=dask
    )
    return Report(run(load_plan(policy, plugins), data, options))
