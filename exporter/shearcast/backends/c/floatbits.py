"""The generated C's helpers on the bits of a float, in numpy. Tests hold the two to the same bits."""

import numpy as np
from numpy.typing import ArrayLike

from shearcast.model import Array
from shearcast.model.numbers import FLOAT32

LARGEST_KEY = 0x7F7FFFFF


def key_of(values: ArrayLike) -> Array:
    """An integer that orders as the float32 does; both zeros are 0."""
    with np.errstate(over="ignore"):
        bits = np.asarray(values, dtype=np.float32).view(np.int32).astype(np.int64)
    return np.where(bits < 0, -(bits & 0x7FFFFFFF), bits)


def value_of(keys: ArrayLike) -> Array:
    return np.sign(keys) * np.abs(keys).astype(np.int32).view(np.float32).astype(float)


def last_key_at_most(limits: ArrayLike) -> Array:
    """The key of the last float32 whose printed decimal is <= each float64 limit."""
    return key_of(FLOAT32.around(np.atleast_1d(np.asarray(limits, dtype=float)))[0])


def top_exponent(largest_key: int) -> int:
    """The `top` for to_fixed that uses all 31 bits: its unit is then 2^(top - 158)."""
    return (int(largest_key) >> 23) + 1


def to_fixed(keys: Array, top: int | Array) -> Array:
    magnitude = np.abs(keys)
    fixed = ((magnitude << 8) & 0xFFFFFFFF | 0x80000000) >> np.minimum(top - (magnitude >> 23), 31)
    return np.where(keys < 0, ~fixed, fixed)


def to_float(values: Array, exponent: int | Array) -> Array:
    """values * 2^exponent, cut to a float32's 24 bits."""
    spare = np.maximum(np.frexp(np.abs(values))[1] - 24, 0)
    return np.ldexp((np.sign(values) * (np.abs(values) >> spare << spare)).astype(float), exponent)


def split(value: float) -> tuple[int, int]:
    """A constant as mantissa * 2^exponent, the mantissa at most 2^30 in size."""
    fraction, exponent = np.frexp(value)
    return (round(float(fraction) * 2**30), int(exponent) - 30) if value else (0, -999)


def sum_to_float(a: Array, a_exponent: Array, b: int, b_exponent: int) -> Array:
    exponent = np.maximum(a_exponent, b_exponent) + 1
    total = (a >> np.minimum(exponent - a_exponent, 31)) + (b >> np.minimum(exponent - b_exponent, 31))
    return to_float(total, exponent)


def affine(keys: Array, gain: float, offset: float) -> Array:
    (mantissa, exponent), size = split(gain), np.abs(keys)
    product = ((size << 8) & 0xFFFFFFFF | 0x80000000) * mantissa >> 32
    return sum_to_float(np.where(keys < 0, -product, product), (size >> 23) - 126 + exponent, *split(offset))


def affine_arguments(gain: float, offset: float) -> str:
    return ", ".join(map(str, (*split(gain), *split(offset))))
