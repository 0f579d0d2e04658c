from fairpromote import ModelFamily, ModelSettings, logistic_regression, make_estimator

Family, Settings = ModelFamily, ModelSettings
__all__ = ["Family", "Settings", "logistic_regression", "make_estimator"]
