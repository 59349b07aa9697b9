"""Numbers and tables as C text."""

import textwrap
from collections.abc import Sequence

import numpy as np

from shearcast.model import Array


def real(value: float, type_: str = "float") -> str:
    """The shortest literal that reads back as the same float or double."""
    # Adding zero turns -0.0, whose bits order differently, into 0.0.
    return f"{np.float32(value) + 0!s}f" if type_ == "float" else repr(float(value) + 0)


def hexadecimal(value: int) -> str:
    return f"{'-' if value < 0 else ''}0x{abs(int(value)):08X}"


def array(name: str, items: Sequence[object], type_: str) -> str:
    return f"static const {type_} {name}[{len(items)}] = {{\n{_wrapped(items)}\n}};"


def keys(name: str, values: Array) -> str:
    return array(name, [hexadecimal(value) for value in values.tolist()], "int32_t")


def table(name: str, values: Array, type_: str) -> str:
    """The definition of a constant array of one or two dimensions."""
    is_real = type_ in ("float", "double")
    rows = [[real(v, type_) if is_real else v for v in row] for row in np.atleast_2d(values).tolist()]
    if values.ndim == 1:
        return array(name, rows[0], type_)
    body = "\n".join("    {" + _wrapped(row).replace("\n", "\n ").lstrip() + "}," for row in rows)
    return f"static const {type_} {name}[{len(rows)}][{len(rows[0])}] = {{\n{body}\n}};"


def _wrapped(items: Sequence[object]) -> str:
    return textwrap.fill(", ".join(map(str, items)), 104, initial_indent="    ", subsequent_indent="    ")


def narrowest(values: Array) -> tuple[str, int]:
    """The smallest integer type that holds `values`, and its size."""
    for dtype in (np.uint8, np.int8, np.uint16, np.int16):
        if np.iinfo(dtype).min <= np.min(values) and np.max(values) <= np.iinfo(dtype).max:
            return f"{np.dtype(dtype).name}_t", np.dtype(dtype).itemsize
    return "int32_t", 4
