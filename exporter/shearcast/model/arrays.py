"""Checks shared by the parts of a model."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from shearcast.errors import ShearcastError

Array = NDArray[Any]


def require(condition: object, problem: str) -> None:
    if not condition:
        raise ShearcastError(problem)


def set_array(
    owner: object, field: str, shape: tuple[int | None, ...], dtype: type = float, *, gaps: bool = False
) -> Array:
    """Store a field of a frozen dataclass as a checked array. None in `shape` is any length."""
    where = f"{type(owner).__name__}.{field}"
    try:
        given = np.asarray(getattr(owner, field), dtype=float)
    except (TypeError, ValueError, OverflowError) as error:
        raise ShearcastError(f"{where} is not an array of numbers") from error
    fits = given.ndim == len(shape) and all(n in (None, m) for n, m in zip(shape, given.shape, strict=True))
    require(fits, f"{where} has shape {given.shape}, not {str(shape).replace('None', 'n')}")
    require((np.isfinite(given) | (gaps & np.isnan(given))).all(), f"{where} holds NaN or infinity")
    with np.errstate(invalid="ignore"):
        array: Array = np.array(given, dtype=dtype, order="C")
    require(dtype is float or (array == given).all(), f"{where} holds a value that is no {dtype.__name__}")
    object.__setattr__(owner, field, array)
    return array
