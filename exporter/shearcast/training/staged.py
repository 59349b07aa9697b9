"""The base of shearcast's own estimators."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from shearcast.model import Array, Stage


class StagedRegressor(RegressorMixin, BaseEstimator):
    """A regressor whose fitted state is a chain of model stages, so that it exports as it predicts."""

    stages_: list[Stage]

    def predict(self, X: Any) -> Array:
        stages = self.shearcast_stages()
        values = validate_data(self, X, reset=False, dtype=np.float64)
        with np.errstate(over="ignore"):  # a logistic far from its centre
            for stage in stages:
                values = stage.apply(values)
        return values[:, 0]

    def shearcast_stages(self) -> list[Stage]:
        check_is_fitted(self)
        return self.stages_


def generator(random_state: Any) -> np.random.Generator:
    """A Generator from anything that scikit-learn takes as `random_state`."""
    if isinstance(random_state, int):
        return np.random.default_rng(random_state)
    return np.random.default_rng(check_random_state(random_state).randint(2**31))
