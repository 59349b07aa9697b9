"""Short codes for thresholds that lie on a laboratory's decimal grid.

A tree's thresholds are measured values, or halfway between two, give or take a float32 step or so. An
input's code is then its number of grid steps, with a few low bits that say where it lies around a grid point.
It orders inputs exactly as the thresholds need, with no table of 32-bit keys.
"""

from dataclasses import dataclass

import numpy as np

from shearcast.backends.c.floatbits import LARGEST_KEY
from shearcast.model import Array

MAX_FINE_BITS = 4
_SATURATED = 1 << 29
_BINADE_STARTS = np.arange(1, 255, dtype=np.int64) << 23


@dataclass(frozen=True, eq=False)
class Code:
    fives: int
    twos: int
    """There are fives * 2^twos grid steps to a unit. With no fives there is no grid: the code is the key."""
    fine_bits: int
    cuts: Array
    """For each threshold, the last code that goes left."""


def encode(keys: Array, fives: int, twos: int, fine_bits: int) -> Array:
    """decimal_code() of the generated C."""
    size = np.abs(keys)
    shift = 150 - twos - (size >> 23)
    scaled = (size & 0x7FFFFF | 0x800000) * fives + fives * (2**fine_bits - 1) // 2
    steps = scaled >> shift.clip(0, 31)
    fine = np.minimum((scaled - (steps << shift.clip(0, 31))) // fives, 2**fine_bits - 1)
    return np.where(keys < 0, -1, 1) * np.where(shift < 8, _SATURATED, (steps << fine_bits) + fine)


def find_code(cuts: Array, fine_bits: int) -> Code | None:
    """The coarsest grid whose code separates the two sides of every cut, for every float."""
    if np.abs(cuts).max() >= LARGEST_KEY:
        return None
    # The code rises with the key between powers of two, so checking there and at the cuts proves it for all.
    edges = np.concatenate([_BINADE_STARTS, _BINADE_STARTS - 1, [0, 1, LARGEST_KEY]])
    keys = np.unique(np.concatenate([cuts, cuts + 1, edges, -edges]))
    at = np.searchsorted(keys, cuts)
    grids = [(5**places, places + halves) for places in range(4) for halves in (0, 1)]
    for fives, twos in grids:
        codes = encode(keys, fives, twos, fine_bits)
        last_left, first_right = np.maximum.accumulate(codes), np.minimum.accumulate(codes[::-1])[::-1]
        if (last_left[at] < first_right[at + 1]).all():
            return Code(fives, twos, fine_bits, last_left[at])
    return None
