"""Taking logarithms of the inputs or the target around a recipe."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.compose import ColumnTransformer, TransformedTargetRegressor
from sklearn.dummy import DummyRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from shearcast.model import Array
from shearcast.training.recipes.base import Sample


@dataclass(frozen=True)
class Form:
    log_target: bool = False
    log_inputs: tuple[int, ...] = ()
    """The numbers of the columns whose logarithm is taken."""

    @property
    def name(self) -> str:
        if self.log_target:
            return "log-log" if self.log_inputs else "log target"
        return "log inputs" if self.log_inputs else "plain"

    def apply(self, sample: Sample, gain: float = 1.0) -> Sample:
        """What the recipe sees. `gain` multiplies a log target, and so the predictions."""
        X = self._input_step(sample.X).transform(sample.X) if self.log_inputs else sample.X
        return Sample(X, np.log(gain * sample.y) if self.log_target else sample.y, sample.groups)

    def restore(self, predictions: Array, measured: Array) -> tuple[Array, float]:
        """Out-of-fold predictions in the target's unit, and the gain that was applied to them.

        The exponential of a mean logarithm falls short of the mean. The gain makes that up, so that
        every form predicts the same quantity.
        """
        if not self.log_target:
            return predictions, 1.0
        medians = np.exp(predictions.clip(-300, 300))
        gain = float(np.clip(measured.sum() / medians.clip(max=measured.max()).sum(), 1, 2))
        return gain * medians, gain

    def wrap(self, fitted: Any, sample: Sample) -> Any:
        """An estimator fitted to `apply(sample)`, as one that takes and gives the table's own units."""
        if self.log_inputs:
            fitted = make_pipeline(self._input_step(sample.X), fitted)
        if not self.log_target:
            return fitted
        # scikit-learn cannot wrap a regressor without refitting it, so a stand-in is fitted and replaced.
        wrapper = TransformedTargetRegressor(DummyRegressor(), func=np.log, inverse_func=np.exp)
        wrapper.fit(sample.X, sample.y)
        wrapper.regressor = wrapper.regressor_ = fitted
        return wrapper

    def _input_step(self, X: Array) -> Any:
        step = FunctionTransformer(np.log)
        if len(self.log_inputs) < X.shape[1]:
            step = ColumnTransformer([("log", step, list(self.log_inputs))], remainder="passthrough")
        return step.fit(X)
