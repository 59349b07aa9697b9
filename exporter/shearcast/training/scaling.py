"""The ranges that estimators scale their columns by."""

import numpy as np

from shearcast.model import Array, Scale

_FENCE = 2.0


def far_out(X: Array) -> Array:
    """Which cells lie beyond the middle 90 % of their column by over twice that part's width."""
    low, high = np.quantile(X, [0.05, 0.95], axis=0)
    reach = np.where(high > low, _FENCE * (high - low), np.inf)
    return (low - reach > X) | (high + reach < X)


def range_scale(X: Array, low: float, high: float) -> Scale:
    """Maps each column's range onto [low, high].

    Far-out values do not count towards the range: one mistyped cell would squeeze all the others together.
    """
    usual = ~far_out(X)
    least, most = X.min(axis=0, where=usual, initial=np.inf), X.max(axis=0, where=usual, initial=-np.inf)
    # A constant column teaches nothing, so it is given no influence.
    gain = (high - low) / np.where(most > least, most - least, np.inf)
    return Scale(gain, (low + high) / 2 - gain * (least + most) / 2)
