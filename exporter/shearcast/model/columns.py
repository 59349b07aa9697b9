"""What a model takes and gives."""

import math
import re
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from shearcast.model.arrays import Array, require


class Status(IntEnum):
    OK = 0
    OUTSIDE = 1  # an input is outside its training range; the outputs are still the model's
    REFUSED = 2  # the outputs are NaN


def split_unit(heading: str) -> tuple[str, str]:
    """'Depth [m]' -> ('Depth', 'm')."""
    match = re.fullmatch(r"(.*\S)\s*\[([^\[\]]*)\]", heading.strip(), flags=re.DOTALL)
    return (match[1], match[2].strip()) if match else (heading.strip(), "")


@dataclass(frozen=True, kw_only=True)
class Column:
    name: str
    unit: str = ""

    @property
    def heading(self) -> str:
        return f"{self.name} [{self.unit}]" if self.unit else self.name


@dataclass(frozen=True, kw_only=True)
class Input(Column):
    low: float
    high: float
    """The training range, ends included."""
    quartiles: tuple[float, float, float] | None = None
    """Rounded. One wild value can stretch the range far from where the samples are."""
    allow_missing: bool = False
    """Whether NaN is accepted: only when the model was trained with this input missing."""
    missing_band: tuple[float, float] | None = None
    """Values in here, ends included, reach the steps as NaN: a sentinel such as -999."""
    floor: float | None = None
    """Values at or below this are refused: the model takes their logarithm."""
    categories: dict[str, int] = field(default_factory=dict)
    """Label -> the code that stands for it in a row of numbers. Other codes are refused."""

    def __post_init__(self) -> None:
        where = f"input {self.name!r}"
        limits = [self.low, self.high, *(self.missing_band or ()), *(self.quartiles or ()), self.floor or 0.0]
        require(all(map(math.isfinite, limits)), f"{where} has a limit that is not finite")
        require(self.low <= self.high, f"{where} has a range from {self.low} down to {self.high}")
        codes = list(self.categories.values())
        require(len(set(codes)) == len(codes), f"{where} gives two categories one code")
        require(all(0 <= code < 2**24 for code in codes), f"{where} has a code outside 0 to 2^24")

    @property
    def example(self) -> float:
        """A round value from among the samples, or a category's code."""
        if self.categories:
            return next(iter(self.categories.values()))
        return self.quartiles[1] if self.quartiles else self.rounded(self.low / 2 + self.high / 2)

    def rounded(self, value: float, spread: float | None = None) -> float:
        """In range, and to a tenth or less of `spread`, which is otherwise the range's width."""
        places = 1 - math.floor(math.log10(spread or self.high - self.low or 1.0))
        return min(max(float(f"{round(float(value), places):.6g}"), self.low), self.high)

    def is_sentinel(self, values: Array) -> Array:
        if self.missing_band is None:
            return np.zeros(values.shape, dtype=bool)
        return (values >= self.missing_band[0]) & (values <= self.missing_band[1])

    def status(self, values: Array) -> Array:
        if self.categories:
            refused = ~np.isin(values, list(self.categories.values()))
            outside = np.zeros(values.shape, dtype=bool)
        else:
            refused = ~np.isfinite(values)
            outside = (values < self.low) | (values > self.high)
        if self.floor is not None:
            refused |= values <= self.floor
        if self.allow_missing:
            given = ~(np.isnan(values) | self.is_sentinel(values))
            refused &= given
            outside &= given
        return np.maximum(refused * np.int8(Status.REFUSED), outside)


class Bound(NamedTuple):
    """gain * prediction + offset, but never on the wrong side of the prediction."""

    side: str
    gain: float
    offset: float

    @property
    def limit(self) -> str | None:
        """The function that keeps it on its side, where a gain could take it past a negative prediction."""
        return None if self.gain == 1 else "min" if self.side == "lower" else "max"

    def of(self, predictions: Array) -> Array:
        keep = np.minimum if self.side == "lower" else np.maximum
        return keep(predictions, predictions * self.gain + self.offset)


@dataclass(frozen=True)
class Interval:
    """A prediction interval. A log target's has only gains."""

    level: float
    lower_gain: float = 1.0
    lower_offset: float = 0.0
    upper_gain: float = 1.0
    upper_offset: float = 0.0

    def __post_init__(self) -> None:
        require(0 < self.level < 1, "an interval's level must lie between 0 and 1")
        require(all(map(math.isfinite, vars(self).values())), "an interval holds NaN or infinity")
        require(
            0 <= self.lower_gain <= 1 <= self.upper_gain and self.lower_offset <= 0 <= self.upper_offset,
            "an interval must hold its prediction",
        )

    @property
    def ends(self) -> tuple[Bound, Bound]:
        return (
            Bound("lower", self.lower_gain, self.lower_offset),
            Bound("upper", self.upper_gain, self.upper_offset),
        )

    def bounds(self, predictions: Array) -> tuple[Array, Array]:
        lower, upper = self.ends
        return lower.of(predictions), upper.of(predictions)


@dataclass(frozen=True)
class Accuracy:
    """Measured on rows that neither fitting nor selection saw, in the output's unit."""

    r2: float
    rmse: float
    mae: float
    baseline_rmse: float
    """The RMSE of predicting the training mean."""
    rows: int
    method: str
    """How the rows were held out, such as "5 folds grouped by project"."""
    has_skill: bool


@dataclass(frozen=True, kw_only=True)
class Output(Column):
    magnitude: float
    """The largest |prediction| on the training rows, which sets the tolerance."""
    interval: Interval | None = None
    accuracy: Accuracy | None = None

    def __post_init__(self) -> None:
        require(0 <= self.magnitude < math.inf, f"output {self.name!r} has no finite magnitude")
