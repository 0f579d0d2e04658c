"""Contract checks for plugins. Each raises ContractError, an AssertionError, listing every fault found."""

from fairpromote.testing.contract import ContractError
from fairpromote.testing.metrics import check_metric
from fairpromote.testing.mitigations import check_mitigation
from fairpromote.testing.predictors import check_predictor
from fairpromote.testing.synthetic import synthetic_staff

__all__ = ["ContractError", "check_metric", "check_mitigation", "check_predictor", "synthetic_staff"]
