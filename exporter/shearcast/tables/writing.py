"""Named columns to CSV, in which users' text stays text."""

import codecs
import io
import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from shearcast.errors import ShearcastError
from shearcast.files import PathLike, write_whole

# A lone sign, a laboratory's mark for no result, is text to a spreadsheet as it stands.
_FORMULA = r"^(?:[=@\t\r]|\s*[=@+-].)"


def check_destination(path: PathLike, sources: Iterable[PathLike]) -> None:
    """Refuse to write a CSV over a file that it is made from, or under the name of another kind of file."""
    path = Path(path)
    if os.path.isdir(path):
        raise ShearcastError(f"{path} is a folder. Name the CSV file to write.")
    if path.suffix.lower() in (".xlsx", ".xlsm", ".xls", ".ods", ".ags", ".json", ".tsv"):
        raise ShearcastError(f"The output is CSV: name it {path.with_suffix('.csv')}, not {path}.")
    if os.path.exists(path) and any(os.path.exists(source) and path.samefile(source) for source in sources):
        raise ShearcastError(f"{path} is one of the files being read. Write to another.")


def write_csv(path: PathLike | None, columns: Any) -> None:
    """Write a DataFrame, a mapping of heading to values, or such pairs. No path means standard output.

    NaN is a blank. Text that a spreadsheet would run as a formula gets an apostrophe in front of it.
    """
    pairs = list(columns.items() if hasattr(columns, "items") else columns)
    headings = _inert(pl.Series([str(heading) for heading, _ in pairs]))
    body = pl.DataFrame({str(index): _cells(values) for index, (_, values) in enumerate(pairs)})
    buffer = io.BytesIO()
    headings.to_frame().transpose().write_csv(buffer, include_header=False)
    body.write_csv(buffer, include_header=False)
    content = buffer.getvalue()
    if path is None:
        sys.stdout.flush()
        sys.stdout.buffer.write(content)
        sys.stdout.buffer.flush()
    else:
        # Without a byte-order mark, Excel takes a CSV to be in the local code page.
        write_whole(path, content if content.isascii() else codecs.BOM_UTF8 + content)


def _cells(values: Iterable[Any]) -> pl.Series:
    if not isinstance(values, pl.Series):
        array = np.asarray(values, dtype=object if isinstance(values, list | tuple) else None)
        if array.dtype.kind in "iuf":
            values = pl.Series(array)
        else:
            values = pl.Series(map(_text, array.tolist()), dtype=pl.String)
    if values.dtype == pl.String:
        return _inert(values)
    return values.fill_nan(None) if values.dtype.is_float() else values


def _text(cell: Any) -> str:
    return "" if not isinstance(cell, str) and str(cell) in ("None", "nan", "<NA>", "NaT") else str(cell)


def _inert(text: pl.Series) -> pl.Series:
    cell = pl.first()
    is_formula = cell.str.contains(_FORMULA) & ~cell.cast(pl.Float64, strict=False).is_finite().fill_null(
        False
    )
    guarded = pl.when(is_formula).then("'" + cell).when(cell != "").then(cell)
    return text.to_frame().select(guarded).to_series()
