"""Where a monotone function of a float64 crosses a level, to the last bit."""

from collections.abc import Callable

import numpy as np

from shearcast.errors import UnsupportedError
from shearcast.importers.signals import Curve, Signal
from shearcast.model import Array

LARGEST = float(np.finfo(float).max)


def _last_where(holds: Callable[[Array], Array], count: int, floor: float | None = None) -> Array:
    """For `count` conditions, each true up to some x and false after it, that x.

    Only numbers above `floor` are tried. A condition that holds for none of them gives -LARGEST.
    """
    start = _ordinal(np.full(count, -np.inf if floor is None else floor).view(np.int64))
    low, high = start, _ordinal(np.full(count, np.inf).view(np.int64))
    for _ in range(64):
        middle = (low & high) + ((low ^ high) >> 1)  # the mean, without overflow
        true = holds(_ordinal(middle).view(float))
        low, high = np.where(true, middle, low), np.where(true, high, middle)
    return np.where(low == start, -LARGEST, _ordinal(low).view(float)) + 0.0


def _ordinal(bits: Array) -> Array:
    """A float's bits to an integer that sorts as the float does, and back."""
    return bits ^ ((bits >> 63) & np.int64(2**63 - 1))


def floor_of(signal: Signal) -> float | None:
    """The last x whose logarithm the signal would need and cannot take."""
    logs = [n for n, op in enumerate(signal.operations) if isinstance(op, Curve) and "log" in op.parts]
    if not logs:
        return None
    if not all(signal.before(position).rises for position in logs):
        raise UnsupportedError("The model takes the logarithm of a column whose sign it has turned.")
    logarithm = signal.before(logs[-1] + 1)
    floor = float(_last_where(lambda x: ~(logarithm.curve(x) > -np.inf), 1)[0])
    return floor if floor > -LARGEST else None


def crossing(signal: Signal, levels: Array) -> Array:
    """The t for which `signal <= level` is `x <= t` if the signal rises, and `x > t` if it falls."""
    rises = signal.rises
    return _last_where(lambda x: (signal.curve(x) <= levels) == rises, len(levels), floor_of(signal))


def preimage(signal: Signal, level: float) -> tuple[float, float]:
    """The first and last x at which the signal is `level`. If there is none, the first is the greater."""
    with np.errstate(under="ignore"):
        before, last = np.sort(crossing(signal, np.array([np.nextafter(level, -np.inf), level])))
    return float(np.nextafter(before, LARGEST)) + 0.0, float(last)
