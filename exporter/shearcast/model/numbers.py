"""The number types artifacts take, and where a float64 threshold falls among each type's values."""

from dataclasses import dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from typing import Protocol

import numpy as np

from shearcast.model.arrays import Array


class Grid(Protocol):
    """The values an input type can tell apart. All methods take and give float64 arrays."""

    def nearest(self, values: Array) -> Array: ...

    def around(self, thresholds: Array) -> tuple[Array, Array]:
        """For each t: the last value with x <= t, and the first with x > t."""


class _Float64:
    def nearest(self, values: Array) -> Array:
        return values

    def around(self, thresholds: Array) -> tuple[Array, Array]:
        with np.errstate(over="ignore"):
            return thresholds, np.nextafter(thresholds, np.inf)


class _Float32:
    """A float32 stands for the decimal it prints as: 0.1f is 0.1, not 0.100000001490116."""

    def nearest(self, values: Array) -> Array:
        with np.errstate(over="ignore"):
            distinct, places = np.unique(np.asarray(values).astype(np.float32), return_inverse=True)
        return distinct.astype(str).astype(float)[places].reshape(np.shape(values))

    def around(self, thresholds: Array) -> tuple[Array, Array]:
        up, down = np.float32(np.inf), np.float32(-np.inf)
        with np.errstate(over="ignore"):
            last = np.asarray(thresholds).astype(np.float32)
            last = np.where(self.nearest(last) > thresholds, np.nextafter(last, down), last)
            return self.nearest(last), self.nearest(np.nextafter(last, up))


@dataclass(frozen=True)
class Decimals:
    """Decimal numbers of so many significant digits."""

    digits: int

    def nearest(self, values: Array) -> Array:
        distinct, places = np.unique(values, return_inverse=True)
        rounded = np.array([float(f"{value:.{self.digits}g}") for value in distinct.tolist()])
        return rounded[places].reshape(np.shape(values))

    def down(self, value: float) -> float:
        return float(self._context(ROUND_FLOOR).plus(Decimal(repr(float(value)))))

    def up(self, value: float) -> float:
        return float(self._context(ROUND_CEILING).plus(Decimal(repr(float(value)))))

    def around(self, thresholds: Array) -> tuple[Array, Array]:
        distinct, places = np.unique(thresholds, return_inverse=True)
        context = self._context(ROUND_FLOOR)
        last = [context.plus(Decimal(repr(value))) for value in distinct.tolist()]
        first = [context.next_plus(value) for value in last]
        return np.array(last, dtype=float)[places], np.array(first, dtype=float)[places]

    def _context(self, rounding: str) -> Context:
        # The smallest exponent keeps the neighbours of zero clear of a spreadsheet's underflow.
        return Context(prec=self.digits, rounding=rounding, Emin=-280)


FLOAT64: Grid = _Float64()
FLOAT32: Grid = _Float32()
TYPED = Decimals(6)
"""What a person types. Every artifact tells these apart, and ranges are rounded outwards to them."""
SPREADSHEET = Decimals(14)
"""Spreadsheets compare to about 15 digits, so a cut halfway between two of these is safe in all of them."""
