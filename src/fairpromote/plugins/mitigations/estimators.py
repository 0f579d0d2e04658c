from fairpromote.estimators import SingleCutoffOptimizer, ThresholdOptimizer  # noqa: F401
