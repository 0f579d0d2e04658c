"""Reading a trained model from a file. A format that can run code is read only when the user vouches for it."""

import os
import warnings
from pathlib import Path
from typing import Any

from fairpromote.errors import InputError, listing

_ALSO_TRUSTED = {
    "numpy.dtype",
    "sklearn.compose._column_transformer._RemainderColsList",
    "xgboost.core.Booster",
    *(f"xgboost.sklearn.XGB{kind}" for kind in ("Classifier", "Regressor", "RFClassifier", "RFRegressor")),
}
"""Beyond skops's own list: two plain holders of data, and what XGBoost's own files would load anyway."""
_TRUST = "If you trust the file, pass --trust-model; in Python, load it yourself and pass the model."


def load_model(path: str | os.PathLike[str], trusted: bool = False) -> Any:
    path = Path(path)
    readers = dict.fromkeys((".json", ".ubj"), _xgboost) | {".skops": _skops}
    readers |= dict.fromkeys((".pkl", ".pickle", ".joblib"), _pickle)
    if not os.path.isfile(path):
        raise InputError(f"{path}: there is no model file here. Check the path.")
    if path.suffix.lower() not in readers:
        raise InputError(f"{path}: a model file ends in one of {', '.join(readers)}.")
    try:
        return readers[path.suffix.lower()](path, trusted)
    except InputError:
        raise
    except (
        Exception,
        SystemExit,
    ) as error:  # a damaged file can raise anything, and must not pass for a verdict
        reason = str(error).partition("\n")[0][:300]
        raise InputError(f"{path}: cannot read the model: {type(error).__name__}: {reason}") from None


def _pickle(path: Path, trusted: bool) -> Any:
    if not trusted:
        raise InputError(f"{path}: loading a pickle runs whatever code it holds. {_TRUST}")
    import joblib

    return joblib.load(path)


def _skops(path: Path, trusted: bool) -> Any:
    from skops import io

    unknown = io.get_untrusted_types(file=path)
    if not trusted and (unvouched := set(unknown) - _ALSO_TRUSTED):
        raise InputError(f"{path}: skops cannot vouch for {listing(sorted(unvouched))} in it. {_TRUST}")
    return io.load(path, trusted=unknown)


def _xgboost(path: Path, trusted: bool) -> Any:
    import xgboost

    with warnings.catch_warnings(action="ignore", category=UserWarning):
        booster = xgboost.Booster(model_file=path)
    # A model saved from the scikit-learn interface predicts with its best round, not its last.
    best = booster.attr("best_iteration") if booster.attr("scikit_learn") else None
    return booster if best is None else booster[: int(best) + 1]
