"""Partial least squares, with its components chosen by leave-one-out and Akaike's criterion."""

import warnings

import numpy as np
from sklearn.cross_decomposition import PLSRegression
from sklearn.preprocessing import scale

from shearcast.model import Array
from shearcast.training.recipes.base import Choice, Fit, Options, Recipe, Sample, Task, within_flash
from shearcast.training.result import Curve

_NEGLIGIBLE = 1e-5  # a direction with this share of the largest spread holds only rounding


class PartialLeastSquares(Recipe):
    name = learner = "plsr"
    title = "partial least squares regression"

    def defaults(self, effort: str, inputs: int) -> Options:
        return {"components": tuple(range(1, min(inputs, 20) + 1))}

    def starting_point(self, inputs: int) -> Options:
        return {}

    def search(self, task: Task) -> Choice:
        sample = task.sample
        within_flash((1,), sample.X.shape[1], sample.X.shape[1], task.flash)
        counts = np.unique(np.minimum(task.options["components"], _rank(sample.X)))
        predictions = left_out_predictions(sample.X, sample.y, sample.groups, counts[-1])[counts - 1]
        squares = np.maximum(((predictions - sample.y) ** 2).sum(axis=1), np.finfo(float).tiny)
        criterion = len(sample) * np.log(squares) + 2 * counts
        curve = Curve("candidate", "AIC", tuple(criterion.tolist()))
        return Choice({"components": int(counts[criterion.argmin()])}, None, curve)

    def fit(self, sample: Sample, settings: Options, seed: int, flash: int) -> Fit:
        components = min(settings["components"], _rank(sample.X))
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "y residual is constant")  # an exact fit, which is no fault
            return Fit(PLSRegression(components).fit(sample.X, sample.y), {"components": components})


def _rank(X: Array) -> int:
    """Inputs such as PI = LL - PL add no direction, and a component for one would have huge weights."""
    return max(1, int(np.linalg.matrix_rank(scale(X), rtol=_NEGLIGIBLE)))


def left_out_predictions(X: Array, y: Array, groups: Array, components: int) -> Array:
    """[components, rows]: each row's prediction by PLSRegression fitted without the row's group.

    With one target, k components are k conjugate-gradient steps on the normal equations of the scaled
    inputs. Each group's equations are the whole table's less its own share, so all are solved at once.
    """
    X, level = scale(X), y.mean()
    y = y - level

    def left_out_sums(values: Array) -> Array:
        return np.column_stack([column.sum() - np.bincount(groups, column) for column in values.T])

    rows = left_out_sums(np.ones((len(y), 1)))
    x_mean, y_mean = left_out_sums(X) / rows, left_out_sums(y[:, None]) / rows
    variance = left_out_sums(X**2) / rows - x_mean**2
    gain = np.where(variance > _NEGLIGIBLE**2, variance, np.inf) ** -0.5
    gram = X.T @ X

    def times_gram(vectors: Array) -> Array:
        raw = vectors * gain
        own = X * np.vecdot(X, raw[groups])[:, None]
        whole = raw @ gram + left_out_sums(own) - own.sum(axis=0)
        return gain * (whole - rows * x_mean * np.vecdot(x_mean, raw)[:, None])

    residual = gain * (left_out_sums(X * y[:, None]) - rows * x_mean * y_mean)
    weights, direction, predictions = np.zeros_like(residual), residual, []
    for _ in range(components):
        product, size = times_gram(direction), np.vecdot(residual, residual)
        curvature = np.vecdot(direction, product)
        alive = curvature > _NEGLIGIBLE**2 * rows[:, 0] * np.vecdot(direction, direction)
        step = (size / np.where(alive, curvature, np.inf))[:, None]
        weights, residual = weights + step * direction, residual - step * product
        direction = (
            residual + (np.vecdot(residual, residual) / np.where(alive, size, np.inf))[:, None] * direction
        )
        predictions.append(np.vecdot(X - x_mean[groups], (weights * gain)[groups]) + y_mean[groups, 0])
    return np.array(predictions) + level
