"""The papers' measures of accuracy. Each takes (measured, predicted) and reduces the last axis."""

from collections.abc import Callable

import numpy as np

from shearcast.model import Array


def rmse(measured: Array, predicted: Array) -> Array:
    return np.sqrt(np.mean((measured - predicted) ** 2, axis=-1))


def mae(measured: Array, predicted: Array) -> Array:
    return np.mean(np.abs(measured - predicted), axis=-1)


def r2(measured: Array, predicted: Array) -> Array:
    """1 - SSE/SST: below zero for a model that is worse than the mean."""
    return 1 - _ratio(rmse(measured, predicted) ** 2, np.var(measured, axis=-1), 1.0)


def pearson_r(measured: Array, predicted: Array) -> Array:
    a, b = (values - np.mean(values, axis=-1, keepdims=True) for values in (measured, predicted))
    return _ratio(np.vecdot(a, b), np.sqrt(np.vecdot(a, a) * np.vecdot(b, b)), 0.0)


def pearson_r2(measured: Array, predicted: Array) -> Array:
    """What the penetrometer paper calls R². It is blind to a bias or a wrong slope."""
    return pearson_r(measured, predicted) ** 2


def vaf(measured: Array, predicted: Array) -> Array:
    """Variance accounted for, in percent."""
    return 100 * (1 - _ratio(np.var(measured - predicted, axis=-1), np.var(measured, axis=-1), 1.0))


def relative_error(measured: Array, predicted: Array) -> Array:
    """The mean of |error / measured| in percent, over the rows whose measured value is not zero."""
    shares = _ratio(np.abs(measured - predicted), np.abs(measured), 0.0)
    return 100 * _ratio(shares.sum(axis=-1), np.count_nonzero(measured, axis=-1), 0.0)


METRICS: dict[str, Callable[[Array, Array], Array]] = {
    metric.__name__: metric for metric in (r2, pearson_r, pearson_r2, rmse, mae, vaf, relative_error)
}


def all_metrics(measured: Array, predicted: Array) -> dict[str, float]:
    return {name: float(metric(measured, predicted)) for name, metric in METRICS.items()}


def _ratio(top: Array, bottom: Array, otherwise: float) -> Array:
    """A constant column has no variance to divide by, and gets the score of no skill."""
    return np.where(bottom > 0, top / np.where(bottom > 0, bottom, 1), otherwise)
