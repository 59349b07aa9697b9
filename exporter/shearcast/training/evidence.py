"""What held-out predictions say about a model: its accuracy, its skill and its prediction interval."""

import math

import numpy as np

from shearcast.model import Accuracy, Array, Interval
from shearcast.training.metrics import mae, r2, rmse
from shearcast.training.splits import fold_rows

LEVEL = 0.9
LEAST_R2 = 0.05
_RESAMPLES = 400
_LEAST_WINS = 0.9


def accuracy(measured: Array, predicted: Array, folds: Array, groups: Array, method: str) -> Accuracy:
    baseline = np.empty(len(measured))
    for train, test in fold_rows(folds):
        baseline[test] = measured[train].mean()
    score = float(r2(measured, predicted))
    gains = np.bincount(groups, (measured - baseline) ** 2 - (measured - predicted) ** 2)
    return Accuracy(
        r2=score,
        rmse=float(rmse(measured, predicted)),
        mae=float(mae(measured, predicted)),
        baseline_rmse=float(rmse(measured, baseline)),
        rows=len(measured),
        method=method,
        has_skill=score >= LEAST_R2 and _share_of_wins(gains) >= _LEAST_WINS,
    )


def _share_of_wins(gains: Array) -> float:
    """How often the model beats the mean when the groups are drawn again with replacement."""
    rng = np.random.default_rng(0)
    return float(np.mean([rng.choice(gains, len(gains)).sum() > 0 for _ in range(_RESAMPLES)]))


def conformal_interval(measured: Array, predicted: Array, by_ratio: bool) -> Interval:
    """Leaves 5 % of the held-out residuals below it and 5 % above, so that the lower bound stands alone.

    `by_ratio` takes the residuals in log space, for a positive target.
    """
    rank = max(1, math.floor((len(measured) + 1) * (1 - LEVEL) / 2 + 1e-9))
    if by_ratio:
        # Some folds may have chosen a plain model, whose predictions can fall to zero or below.
        ratios = np.sort(measured / np.maximum(predicted, measured.min() / 2))
        return Interval(
            LEVEL, lower_gain=min(float(ratios[rank - 1]), 1.0), upper_gain=max(float(ratios[-rank]), 1.0)
        )
    residuals = np.sort(measured - predicted)
    return Interval(
        LEVEL,
        lower_offset=min(float(residuals[rank - 1]), 0.0),
        upper_offset=max(float(residuals[-rank]), 0.0),
    )


def held_out_bounds(measured: Array, predicted: Array, folds: Array, by_ratio: bool) -> Array:
    """[lower, upper] for each row, from the residuals of the other folds: a fair test of coverage."""
    bounds = np.empty((2, len(measured)))
    for train, test in fold_rows(folds):
        bounds[:, test] = conformal_interval(measured[train], predicted[train], by_ratio).bounds(
            predicted[test]
        )
    return np.sort(bounds, axis=0)
