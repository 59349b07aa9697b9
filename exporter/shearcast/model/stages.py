"""The smooth stages. Each maps a [rows, width_in] array to a [rows, width_out] array."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce

import numpy as np

from shearcast.model.arrays import Array, require, set_array
from shearcast.model.forest import Forest


@dataclass(frozen=True, eq=False)
class Scale:
    """x * gain + offset, column by column. A missing x is first replaced by its `fill`."""

    gain: Array
    offset: Array
    fill: Array | None = None

    def __post_init__(self) -> None:
        width = len(set_array(self, "gain", (None,)))
        set_array(self, "offset", (width,))
        if self.fill is not None:
            set_array(self, "fill", (width,))

    @property
    def width_in(self) -> int:
        return len(self.gain)

    width_out = width_in

    def apply(self, x: Array) -> Array:
        if self.fill is not None:
            x = np.where(np.isnan(x), self.fill, x)
        return x * self.gain + self.offset


FUNCTIONS: dict[str, Callable[[Array], Array]] = {
    "tanh": np.tanh,
    "logistic": lambda x: 1.0 / (1.0 + np.exp(-x)),
    "relu": lambda x: np.maximum(x, 0.0),
    "exp": np.exp,
    "log": lambda x: np.log(np.where(x > 0, x, np.nan)),
    "signed_square": lambda x: x * np.abs(x),
}


@dataclass(frozen=True, eq=False)
class Map:
    """One function on every column: one of FUNCTIONS, or "power" with a whole `degree`."""

    function: str
    width: int
    degree: int = 1

    def __post_init__(self) -> None:
        require(self.function in (*FUNCTIONS, "power"), f"Map has no function {self.function!r}")
        require(1 <= self.degree <= 32, f"Map has degree {self.degree}, outside 1 to 32")

    @property
    def width_in(self) -> int:
        return self.width

    width_out = width_in

    def apply(self, x: Array) -> Array:
        if self.function == "power":
            return reduce(np.multiply, [x] * self.degree)  # ten times as fast as x**degree
        return FUNCTIONS[self.function](x)


@dataclass(frozen=True, eq=False)
class Dense:
    """x @ weights + bias."""

    weights: Array
    bias: Array

    def __post_init__(self) -> None:
        set_array(self, "bias", (set_array(self, "weights", (None, None)).shape[1],))

    @property
    def width_in(self) -> int:
        return self.weights.shape[0]

    @property
    def width_out(self) -> int:
        return self.weights.shape[1]

    def apply(self, x: Array) -> Array:
        return x @ self.weights + self.bias


@dataclass(frozen=True, eq=False)
class Kernel:
    """exp(-gamma * |x - vector|^2) for each vector, @ weights + bias.

    Linear, polynomial and sigmoid kernels need no stage of their own: they are Dense, Map, Dense.
    """

    gamma: float
    vectors: Array
    weights: Array
    bias: Array

    def __post_init__(self) -> None:
        require(0 < self.gamma < np.inf, f"Kernel has gamma {self.gamma}")
        count = len(set_array(self, "vectors", (None, None)))
        require(count, "Kernel has no vectors")
        set_array(self, "bias", (set_array(self, "weights", (count, None)).shape[1],))

    @property
    def width_in(self) -> int:
        return self.vectors.shape[1]

    @property
    def width_out(self) -> int:
        return self.weights.shape[1]

    def apply(self, x: Array) -> Array:
        # Centring keeps the expanded square from cancelling on inputs far from zero.
        centre = self.vectors.mean(axis=0)
        x, vectors = x - centre, self.vectors - centre
        exponent = x @ (2 * self.gamma * vectors.T)
        exponent -= self.gamma * (x * x).sum(axis=1)[:, None]
        exponent -= self.gamma * (vectors * vectors).sum(axis=1)
        return np.exp(exponent, out=exponent) @ self.weights + self.bias


Stage = Scale | Map | Dense | Kernel | Forest
