"""The `tabular` predictor: a classical model on columns of the table."""

from pydantic import Field

from fairpromote.errors import InputError
from fairpromote.host import EstimatorPredictor, Predictor, Training, hookimpl
from fairpromote.host.estimator import FeatureOptions, FittedEstimator
from fairpromote.plugins.predictors.estimators import Family, Settings, make_estimator


class TabularOptions(FeatureOptions):
    model: Family = "linear"
    settings: Settings = Field({}, description="Parameters of the model, by its library's names.")


class Tabular(EstimatorPredictor):
    """Fits a linear model, trees, an SVM or an MLP on columns of the table."""

    name = "tabular"
    Options = TabularOptions
    options: TabularOptions

    def fit(self, training: Training) -> FittedEstimator:
        options = self.options
        regression = training.outcome is not None and training.outcome.value is not None
        estimator = make_estimator(
            options.model, regression, len(training), self.setting.seed, options.settings
        )
        try:
            return self.fit_with(estimator, training)
        except (ValueError, TypeError) as error:
            if not options.settings or isinstance(error, InputError):
                raise
            reason = str(error).splitlines()[0]
            raise InputError(f"predictor.settings: {options.model} refused them: {reason}") from None


@hookimpl
def fairpromote_predictors() -> list[type[Predictor]]:
    return [Tabular]
