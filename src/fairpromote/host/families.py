"""The classical model families, as unfitted scikit-learn estimators."""

from collections.abc import Mapping
from typing import Any, Literal

from fairpromote.errors import InputError, suggest

ModelFamily = Literal[
    "linear", "logistic", "ridge", "tree", "random_forest", "gradient_boosting", "xgboost", "svm", "mlp"
]
ModelSettings = dict[str, bool | int | float | str | list[int] | None]
"""Parameters of the estimator, under the names that its library gives them."""

EXACT_SVM_ROWS = 5000


def make_estimator(
    family: ModelFamily, regression: bool, rows: int, seed: int, settings: Mapping[str, Any]
) -> Any:
    """A seeded estimator to fit on this many rows. `logistic` is always a classifier."""
    estimator = _default(family, regression, rows)
    parameters = estimator.get_params()
    if "C" in settings and {"C", "alpha"} <= parameters.keys() and isinstance(settings["C"], int | float):
        # From version 1.10 scikit-learn's logistic regression takes the reciprocal, and warns of `C`.
        settings = dict(settings)
        settings["alpha"] = 1 / inverse if (inverse := settings.pop("C")) else -1
    # Where the model sits inside a wrapper, its settings still go by their own names.
    full_names = {name.rpartition("__")[2]: name for name in sorted(parameters, key=len, reverse=True)}
    for name in settings:
        if name not in full_names:
            raise InputError(
                f"predictor.settings: {family} has no setting {name!r}. {suggest(name, full_names)}"
            )
    seeds = {name: seed for name in parameters if name.endswith("random_state")}
    return estimator.set_params(**seeds | {full_names[name]: value for name, value in settings.items()})


def logistic_regression(**settings: Any) -> Any:
    return make_estimator("logistic", regression=False, rows=0, seed=0, settings=settings)


def _default(family: ModelFamily, regression: bool, rows: int) -> Any:
    if family == "xgboost":
        from xgboost import XGBClassifier, XGBRegressor

        return (XGBRegressor if regression else XGBClassifier)(
            n_estimators=150, learning_rate=0.1, max_depth=5
        )
    if family in ("linear", "logistic", "ridge"):
        from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge, RidgeClassifier

        if family == "ridge":
            return Ridge() if regression else RidgeClassifier()
        return LinearRegression() if regression and family == "linear" else LogisticRegression(max_iter=1000)
    if family == "tree":
        from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

        return (DecisionTreeRegressor if regression else DecisionTreeClassifier)(
            max_depth=6, min_samples_leaf=5
        )
    if family == "random_forest":
        from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

        forest = RandomForestRegressor if regression else RandomForestClassifier
        return forest(n_estimators=100, min_samples_leaf=5, max_features=0.33)
    if family == "gradient_boosting":
        from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

        boosting = HistGradientBoostingRegressor if regression else HistGradientBoostingClassifier
        return boosting(max_depth=5, min_samples_leaf=min(20, max(rows // 20, 1)))
    scaled = _svm(regression, rows) if family == "svm" else _mlp(regression, rows)
    if not regression:
        return scaled
    from sklearn.compose import TransformedTargetRegressor
    from sklearn.preprocessing import StandardScaler

    return TransformedTargetRegressor(scaled, transformer=StandardScaler())


def _svm(regression: bool, rows: int) -> Any:
    from sklearn.kernel_approximation import Nystroem
    from sklearn.pipeline import make_pipeline
    from sklearn.svm import SVC, SVR, LinearSVC, LinearSVR

    if rows <= EXACT_SVM_ROWS:
        return SVR() if regression else SVC()
    # The exact kernel's cost grows with the square of the rows.
    linear = LinearSVR(loss="squared_epsilon_insensitive", dual=False) if regression else LinearSVC(tol=1e-3)
    return make_pipeline(Nystroem(n_components=200), linear)


def _mlp(regression: bool, rows: int) -> Any:
    from sklearn.neural_network import MLPClassifier, MLPRegressor

    large = rows > 2000
    return (MLPRegressor if regression else MLPClassifier)(
        hidden_layer_sizes=(32,),
        alpha=1e-4 if large else 0.1,
        learning_rate_init=0.01,
        max_iter=300,
        tol=5e-4,
        n_iter_no_change=4 if large else 10,
    )
