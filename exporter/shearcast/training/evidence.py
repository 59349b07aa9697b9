"""What held-out predictions say about a model: its accuracy, its skill and its prediction interval."""

import math

import numpy as np
from scipy.stats import rankdata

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


def conformal_interval(measured: Array, predicted: Array, groups: Array, by_ratio: bool) -> Interval:
    """Leaves 5 % of the held-out residuals below it and 5 % above, so that the lower bound stands alone.

    `by_ratio` takes the residuals in log space, for a positive target.
    """
    if by_ratio:
        # Some folds may have chosen a plain model, whose predictions can fall to zero or below.
        low, high = _tails(measured / np.maximum(predicted, measured.min() / 2), groups)
        return Interval(LEVEL, lower_gain=min(low, 1.0), upper_gain=max(high, 1.0))
    low, high = _tails(measured - predicted, groups)
    return Interval(LEVEL, lower_offset=min(low, 0.0), upper_offset=max(high, 0.0))


def _tails(scores: Array, groups: Array) -> tuple[float, float]:
    """The scores at the conformal rank from each end: (n + 1) / 20 for independent rows.

    Rows that share a site's bias count as fewer, by the design effect, which moves the rank outwards.
    """
    ranks = rankdata(scores) - (len(scores) + 1) / 2
    site_totals = np.bincount(groups, ranks)
    design_effect = max(1.0, float(site_totals @ site_totals / (ranks @ ranks or 1)))
    tail = (1 - LEVEL) / 2
    rank = max(1, math.floor(len(scores) * tail + 0.5 - (0.5 - tail) * design_effect + 1e-9))
    ordered = np.sort(scores)
    return float(ordered[rank - 1]), float(ordered[-rank])


def held_out_bounds(measured: Array, predicted: Array, folds: Array, groups: Array, by_ratio: bool) -> Array:
    """[lower, upper] for each row, from the residuals of the other folds: a fair test of coverage."""
    bounds = np.empty((2, len(measured)))
    for train, test in fold_rows(folds):
        interval = conformal_interval(measured[train], predicted[train], groups[train], by_ratio)
        bounds[:, test] = interval.bounds(predicted[test])
    return np.sort(bounds, axis=0)
