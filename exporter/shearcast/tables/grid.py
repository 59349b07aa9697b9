"""A file's cells before anything is known about their meaning, and the limits on how many there may be."""

from dataclasses import dataclass, field, replace

import polars as pl

from shearcast.errors import ShearcastError
from shearcast.model import Array

MAX_BYTES = 300_000_000
MAX_ROWS = 5_000_000
MAX_COLUMNS = 1_000
MAX_CELLS = 30_000_000
PADDING = " \t\r\n\xa0\u2007\u2009\u202f\u3000\u200b\ufeff\0"


def check_size(source: str, *, size: int = 0, rows: int = 0, columns: int = 0) -> None:
    for count, limit, what in [
        (size, MAX_BYTES, "bytes"),
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, MAX_CELLS, "cells"),
    ]:
        if count > limit:
            raise ShearcastError(f"{source} has {count:,} {what}, and the limit is {limit:,}. Split it.")


@dataclass(frozen=True, eq=False)
class Grid:
    source: str
    cells: pl.DataFrame
    """Text without padding; a blank is ''."""
    lines: Array
    """Each row's number in the file."""
    stored: pl.DataFrame | None = None
    """In a workbook, the cells that are numbers already, and null elsewhere."""
    widths: Array | None = None
    """In a text file, how many cells each row has."""
    separator: str = ""
    notes: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.lines)

    def place(self, row: int) -> str:
        return f"{'line' if self.separator else 'row'} {self.lines[row]}"

    def follows_gap(self, row: int) -> bool:
        return bool(self.lines[row] > self.lines[row - 1] + 1)

    def error(self, row: int, problem: str) -> ShearcastError:
        return ShearcastError(f"{self.source}, {self.place(row)}: {problem}")

    def where(self, kept: Array) -> "Grid":
        """The rows for which `kept` is true."""
        if kept.all():
            return self
        return replace(
            self,
            cells=self.cells.filter(kept),
            lines=self.lines[kept],
            stored=None if self.stored is None else self.stored.filter(kept),
            widths=None if self.widths is None else self.widths[kept],
        )

    def without_empty_rows(self) -> "Grid":
        return self.where(self.cells.select(pl.any_horizontal(pl.all() != "")).to_series().to_numpy())
