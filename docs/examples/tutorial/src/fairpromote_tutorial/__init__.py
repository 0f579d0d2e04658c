from fairpromote import hookimpl
from fairpromote_tutorial.metric import MISSED_RATE
from fairpromote_tutorial.mitigation import DropProxies
from fairpromote_tutorial.predictor import Scorecard


@hookimpl
def fairpromote_predictors():
    return [Scorecard]


@hookimpl
def fairpromote_mitigations():
    return [DropProxies]


@hookimpl
def fairpromote_metrics():
    return [MISSED_RATE]
