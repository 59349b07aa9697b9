"""What held-out predictions say about a model: its accuracy, its skill and its prediction interval."""

import math

import numpy as np
from scipy.stats import rankdata

from shearcast.model import Accuracy, Array, Bound, Interval
from shearcast.training.metrics import mae, r2, rmse
from shearcast.training.splits import fold_rows

LEVEL = 0.9
LEAST_R2 = 0.05
_TAIL = (1 - LEVEL) / 2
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

    `by_ratio` takes the residuals in log space, for a positive target. Otherwise each bound takes the shape
    that suits them better: where scatter grows with strength, a fixed offset is unsafe for strong soil.
    """
    if by_ratio:
        lower, upper = _proportional(measured, predicted, groups, 0.0)
    else:
        low, high = _tails(measured - predicted, groups)
        lowers, uppers = [Bound("lower", 1.0, min(low, 0.0))], [Bound("upper", 1.0, max(high, 0.0))]
        if measured.min() >= 0 and measured.max() > 0:
            lowers.append(_proportional(measured, predicted, groups, 0.0)[0])
            # A plain model can predict nearly zero, which is no reason for the upper bound to vanish.
            uppers.append(_proportional(measured, predicted, groups, float(measured.mean()) / 2)[1])
        lower, upper = (
            min(bounds, key=lambda bound: _quantile_loss(bound, measured, predicted))
            for bounds in (lowers, uppers)
        )
    return Interval(LEVEL, lower.gain, lower.offset, upper.gain, upper.offset)


def _proportional(measured: Array, predicted: Array, groups: Array, shift: float) -> tuple[Bound, Bound]:
    """Bounds for a scatter that is proportional to the prediction plus `shift`."""
    # Even for a log target some folds may have chosen a plain model, which can predict zero or less.
    least = measured[measured > 0].min() / 2
    low, high = _tails((measured + shift) / np.maximum(predicted + shift, least), groups)
    low, high = min(low, 1.0), max(high, 1.0)
    return Bound("lower", low, low * shift - shift), Bound("upper", high, high * shift - shift)


def _quantile_loss(bound: Bound, measured: Array, predicted: Array) -> float:
    """Least for the true quantile: a row beyond the bound costs 19 times as much as one as far within."""
    within = (measured - bound.of(predicted)) * (1 if bound.side == "lower" else -1)
    return float(np.maximum(_TAIL * within, (_TAIL - 1) * within).sum())


def _tails(scores: Array, groups: Array) -> tuple[float, float]:
    """The scores at the conformal rank from each end: (n + 1) / 20 for independent rows.

    Rows that share a site's bias count as fewer, by the design effect, which moves the rank outwards.
    """
    ranks = rankdata(scores) - (len(scores) + 1) / 2
    site_totals = np.bincount(groups, ranks)
    design_effect = max(1.0, float(site_totals @ site_totals / (ranks @ ranks or 1)))
    rank = max(1, math.floor(len(scores) * _TAIL + 0.5 - (0.5 - _TAIL) * design_effect + 1e-9))
    ordered = np.sort(scores)
    return float(ordered[rank - 1]), float(ordered[-rank])


def held_out_bounds(measured: Array, predicted: Array, folds: Array, groups: Array, by_ratio: bool) -> Array:
    """[lower, upper] for each row, from the residuals of the other folds: a fair test of coverage."""
    bounds = np.empty((2, len(measured)))
    for train, test in fold_rows(folds):
        interval = conformal_interval(measured[train], predicted[train], groups[train], by_ratio)
        bounds[:, test] = interval.bounds(predicted[test])
    return bounds
