"""What the C does with each input before the model sees it."""

from dataclasses import dataclass

import numpy as np

from shearcast.backends.c import floatbits, literals
from shearcast.backends.c.floatbits import LARGEST_KEY, key_of, last_key_at_most
from shearcast.backends.c.layers import Program
from shearcast.errors import UnsupportedError
from shearcast.model import Input, Model
from shearcast.model.sampling import domain

_ANY_NUMBER = (-LARGEST_KEY, LARGEST_KEY)


@dataclass(frozen=True)
class Limits:
    """Pairs of keys, ends included."""

    column: Input
    accepted: tuple[int, int]
    """Outside this the row is refused."""
    bounded: bool
    """Whether arithmetic reads the input, so that only its domain is accepted."""
    reach: tuple[int, int]
    """Moving an accepted value into this changes no result: it lies beyond every threshold."""

    @property
    def trained(self) -> tuple[int, int]:
        return int(key_of(self.column.low)), int(key_of(self.column.high))

    @property
    def is_open(self) -> bool:
        return self.accepted == _ANY_NUMBER

    @property
    def sentinel(self) -> tuple[int, int] | None:
        if self.column.missing_band is None:
            return None
        low, high = self.column.missing_band
        return -int(last_key_at_most(-low)[0]), int(last_key_at_most(high)[0])

    @property
    def sentinel_in_range(self) -> bool:
        band = self.column.missing_band
        return band is not None and band[0] <= self.column.high and band[1] >= self.column.low


def span(keys: tuple[int, int]) -> str:
    """A pair of keys in words."""
    low, high = (literals.real(value).removesuffix("f") for value in floatbits.value_of(keys))
    return f"{low} to {high}" if keys[0] <= keys[1] else "none"


def input_limits(model: Model, program: Program) -> list[Limits]:
    found = []
    for index, column in enumerate(model.inputs):
        ends = key_of([column.low, column.high, *domain(column)])
        if np.abs(ends).max() > LARGEST_KEY:
            raise UnsupportedError(
                f"The range of {column.name!r} is beyond what the C's float inputs can hold."
            )
        if column.categories:
            found.append(Limits(column, _ANY_NUMBER, False, _ANY_NUMBER))  # its own function checks the code
            continue
        if any(read.input == index for read in program.reads):
            found.append(Limits(column, (int(ends[2]), int(ends[3])), True, (int(ends[2]), int(ends[3]))))
            continue
        thresholds = [
            layer.forest.threshold[layer.forest.feature == feature]
            for layer in program.trees
            for feature, source in layer.inputs.items()
            if source == index
        ]
        cuts = last_key_at_most(np.concatenate([[], *thresholds]))
        cuts = cuts[np.abs(cuts) < LARGEST_KEY]
        reach = (int(cuts.min(initial=ends[0])), int((cuts + 1).max(initial=ends[1])))
        lowest = -LARGEST_KEY if column.floor is None else int(last_key_at_most(column.floor)[0]) + 1
        found.append(Limits(column, (lowest, LARGEST_KEY), False, reach))
    return found
