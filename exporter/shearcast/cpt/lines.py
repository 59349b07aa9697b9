"""The straight line behind both a sensor's calibration and a failure envelope."""

from dataclasses import dataclass

import numpy as np

from shearcast.model import Array


@dataclass(frozen=True, eq=False)
class Line:
    slope: float
    intercept: float
    r2: float
    residuals: Array


def fit_line(x: Array, y: Array) -> Line:
    """Least squares. `x` must hold two different values."""
    dx, dy = x - x.mean(), y - y.mean()
    slope = float(dx @ dy / (dx @ dx))
    residuals = dy - slope * dx
    r2 = 1 - float(residuals @ residuals / (dy @ dy)) if np.ptp(y) else 1.0
    return Line(slope, float(y.mean() - slope * x.mean()), r2, residuals)
