"""The base of shearcast's own estimators."""

from typing import Any

import numpy as np
from sklearn import get_config
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from shearcast.model import Array, Stage


class StagedRegressor(RegressorMixin, BaseEstimator):
    """A regressor whose fitted state is a chain of model stages, so that it exports as it predicts."""

    stages_: list[Stage]

    def predict(self, X: Any) -> Array:
        stages = self.shearcast_stages()
        values = X if _is_trusted(X, 2) else validate_data(self, X, reset=False, dtype=np.float64)
        with np.errstate(over="ignore"):  # a logistic far from its centre
            for stage in stages:
                values = stage.apply(values)
        return values[:, 0]

    def shearcast_stages(self) -> list[Stage]:
        check_is_fitted(self, "stages_")
        return self.stages_

    def _training_arrays(self, X: Any, y: Any) -> tuple[Array, Array]:
        if _is_trusted(X, 2) and _is_trusted(y, 1):
            self.n_features_in_ = X.shape[1]
            return X, y
        return validate_data(self, X, y, y_numeric=True, dtype=np.float64)


def _is_trusted(values: Any, dimensions: int) -> bool:
    """Whether the caller has turned scikit-learn's checks off. They take a quarter of a small fit's time."""
    config = get_config()
    plain = type(values) is np.ndarray and values.dtype == np.float64 and values.ndim == dimensions
    return plain and config["assume_finite"] and config["skip_parameter_validation"]


def generator(random_state: Any) -> np.random.Generator:
    """A Generator from anything that scikit-learn takes as `random_state`."""
    if isinstance(random_state, int):
        return np.random.default_rng(random_state)
    return np.random.default_rng(check_random_state(random_state).randint(2**31))
