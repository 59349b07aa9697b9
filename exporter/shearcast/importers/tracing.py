"""Finds the function that knows an estimator. Supporting another costs one registered function."""

import sys
from functools import singledispatch
from importlib import import_module
from typing import Any, NoReturn

from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted

from shearcast.errors import ShearcastError, UnsupportedError
from shearcast.importers.signals import Signals, through


def refuse(what: str) -> NoReturn:
    raise UnsupportedError(f"shearcast cannot convert {what}. docs/supported-models.md lists what it can.")


@singledispatch
def regressor(estimator: Any, signals: Signals) -> Signals:
    """The estimator's `predict`."""
    refuse(type(estimator).__name__)


@singledispatch
def transformer(estimator: Any, signals: Signals) -> Signals:
    """The estimator's `transform`."""
    refuse(f"the step {type(estimator).__name__}")


@singledispatch
def target_transformer(estimator: Any, signals: Signals) -> Signals:
    """The estimator's `inverse_transform`."""
    refuse(f"{type(estimator).__name__} as a transformer of the target")


def predict(estimator: Any, signals: Signals) -> Signals:
    if isinstance(estimator, ClassifierMixin):
        refuse(f"{type(estimator).__name__}, which is a classifier")
    return _trace(regressor, estimator, signals)


def transform(estimator: Any, signals: Signals) -> Signals:
    return signals if estimator in (None, "passthrough") else _trace(transformer, estimator, signals)


def inverse_transform(estimator: Any, signals: Signals) -> Signals:
    return signals if estimator in (None, "passthrough") else _trace(target_transformer, estimator, signals)


def _trace(method: Any, estimator: Any, signals: Signals) -> Signals:
    _register_libraries()
    if isinstance(estimator, BaseEstimator):
        try:
            check_is_fitted(estimator)
        except NotFittedError:
            raise ShearcastError(
                f"{type(estimator).__name__} is not fitted: call its fit method first. "
                "docs/supported-models.md lists what shearcast converts."
            ) from None
    if hasattr(estimator, "shearcast_stages") and method is not target_transformer:
        return through(signals, *estimator.shearcast_stages())
    if hasattr(estimator, "best_estimator_") and method is regressor:
        return predict(estimator.best_estimator_, signals)
    traced: Signals = method(estimator, signals)
    return traced


def _register_libraries() -> None:
    """An estimator's library is loaded by now, so the optional ones are never imported for nothing."""
    optional = [name for name in ("xgboost", "lightgbm") if name in sys.modules]
    for name in ("composites", "regressors", "transformers", *optional):
        import_module(f"shearcast.importers.{name}")
