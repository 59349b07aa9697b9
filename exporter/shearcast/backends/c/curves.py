"""tanh, 2^x and log2 as tables of short polynomials in 32-bit integers."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np

from shearcast.model import Array

ONE = 1 << 30
_FAST_TABLE_BYTES = 1536
_MAX_DEGREE = 9
_BYTES_OF_INDEXING = 16


def tanh_limit(error: float) -> float:
    """Beyond this, tanh is 1 to within the error."""
    return float(np.ceil(2 * np.log(2 / error)) / 4)


_SHAPES: dict[str, Callable[[Array, float], Array]] = {
    "tanh": lambda u, error: np.tanh(u * tanh_limit(error)),
    "exp2": lambda u, error: np.exp2(u - 1),
    "log2": lambda u, error: np.log2(1 + u),
}


@dataclass(frozen=True, eq=False)
class Curve:
    """A function of u / 2^32 in [0, 1), times 2^30. The top bits of u choose a polynomial."""

    index_bits: int
    rows: Array
    """Coefficients, highest power first, about the middle of the segment."""
    error: float

    @property
    def limit(self) -> float:
        return tanh_limit(self.error)

    def __call__(self, u: Array) -> Array:
        segment = u >> (32 - self.index_bits)
        offset = ((u << self.index_bits) & 0xFFFFFFFF) - (1 << 31)
        y = self.rows[:, 0][segment]
        for coefficients in self.rows.T[1:]:
            y = (y * offset >> 32) + coefficients[segment]
        return y


@cache
def curve(shape: str, error: float, fast: bool) -> Curve:
    """The fewest multiplications in a modest table if `fast`, else the fewest bytes."""
    found = []
    for degree in range(2, _MAX_DEGREE + 1):
        fits = (_fit(shape, error, index_bits, degree) for index_bits in range(10))
        if best := next(filter(None, fits), None):
            found.append(best)
            if fast and 4 * best.rows.size <= _FAST_TABLE_BYTES:
                return best
    return min(found, key=lambda option: 4 * option.rows.size + _BYTES_OF_INDEXING * bool(option.index_bits))


def _fit(shape: str, error: float, index_bits: int, degree: int) -> Curve | None:
    segments = 1 << index_bits
    nodes = np.cos((np.arange(degree + 1) + 0.5) * np.pi / (degree + 1)) / 2  # Chebyshev: nearly the best fit
    values = _SHAPES[shape]((np.arange(segments) + 0.5 + nodes[:, None]) / segments, error)
    rows = np.rint(np.linalg.solve(np.vander(nodes), values).T * ONE)
    # No step of Horner's rule may overflow, for any argument in [-1/2, 1/2].
    bound = np.zeros(segments)
    for coefficients in np.abs(rows.T):
        bound = bound / 2 + coefficients + 1
        if bound.max() >= 2**31:
            return None
    fitted = Curve(index_bits, rows.astype(np.int64), error)
    u = np.linspace(0, 2**32 - 1, 64 * segments + 1).astype(np.int64)
    return fitted if np.abs(fitted(u) / ONE - _SHAPES[shape](u / 2**32, error)).max() <= error else None
