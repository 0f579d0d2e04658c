"""The `tabular` predictor: a classical model on columns of the table."""

from pydantic import Field

from fairpromote import (
    FeatureOptions,
    FittedEstimator,
    ModelFamily,
    ModelSettings,
    Predictor,
    Training,
    fit_family,
    hookimpl,
)


class TabularOptions(FeatureOptions):
    model: ModelFamily = "linear"
    settings: ModelSettings = Field({}, description="Parameters of the model, by its library's names.")


class Tabular(Predictor):
    """Fits a linear model, trees, an SVM or an MLP on columns of the table."""

    name = "tabular"
    Options = TabularOptions
    options: TabularOptions

    def fit(self, training: Training) -> FittedEstimator:
        return fit_family(self.options.model, self.options.settings, training, self.setting.seed)


@hookimpl
def fairpromote_predictors() -> list[type[Predictor]]:
    return [Tabular]
