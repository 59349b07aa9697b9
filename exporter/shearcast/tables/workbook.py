"""Workbooks (xlsx, xls, ods): a sheet to a Grid."""

import io
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from decimal import Decimal
from typing import Any
from zipfile import ZipFile

import numpy as np
import polars as pl
from python_calamine import CellError, PasswordError, SheetTypeEnum, SheetVisibleEnum, load_workbook

from shearcast.errors import ShearcastError
from shearcast.tables.grid import PADDING, Grid, check_size
from shearcast.tables.numbers import as_text
from shearcast.tables.percentages import percent_cells
from shearcast.tables.phrases import counted

ZIP, OLE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


class Workbook:
    def __init__(self, content: bytes, source: str) -> None:
        self._content, self._source, self._can_merge = content, source, True
        with self._reading():
            if content.startswith(ZIP):
                parts = {part.filename: part.file_size for part in ZipFile(io.BytesIO(content)).infolist()}
                check_size(f"{source}, unpacked,", size=sum(parts.values()))
                if "xl/workbook.bin" in parts:
                    raise ShearcastError(f"{source} is a binary workbook. Save it as xlsx.")
                self._can_merge = "content.xml" not in parts
            self._book = load_workbook(io.BytesIO(content))
        sheets = [sheet for sheet in self._book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        self.names = [sheet.name for sheet in sheets]
        self.visible = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]

    def preview(self, name: str, rows: int) -> Grid:
        """The top of a sheet as it is stored, which is enough to tell what the sheet is about."""
        with self._reading():
            sheet = self._book.get_sheet_by_name(name, load_merged_cells=False)
            return _grid(self._source, sheet.to_python(nrows=rows), 0, [])

    def grid(self, name: str) -> Grid:
        """A sheet as a person sees it: a merged cell stands in each of its rows, and 35 % is 35."""
        with self._reading():
            sheet = self._book.get_sheet_by_name(name, load_merged_cells=self._can_merge)
            check_size(self._source, rows=sheet.height, columns=sheet.width)
            rows: list[list[Any]] = sheet.to_python(preserve_errors=True)
            top, left = sheet.start or (0, 0)
            scaled = [(row - top, column - left) for row, column in percent_cells(self._content, name)]
            merged = sheet.merged_cell_ranges if self._can_merge else []

        def holds(row: int, column: int) -> bool:
            return 0 <= row < sheet.height and 0 <= column < sheet.width and rows[row][column] != ""

        notes = []
        if scaled := [(r, c) for r, c in scaled if holds(r, c) and type(rows[r][c]) in (int, float)]:
            notes.append(f"Read {counted(len(scaled), 'percent-formatted cell')} as shown: 35% is 35.")
        for row, column in scaled:
            rows[row][column] = _Percent(Decimal(repr(rows[row][column])).scaleb(2))
        tall = [
            (r - top, c - left, end - top)
            for (r, c), (end, _) in merged
            if end > r and holds(r - top, c - left)
        ]
        for row, column, end in tall:
            for below in rows[row + 1 : end + 1]:
                below[column] = rows[row][column]
        if tall:
            notes.append(f"Repeated {counted(len(tall), 'merged cell')} on each row covered.")
        return _grid(self._source, rows, top, notes)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except ShearcastError:
            raise
        except PasswordError as error:
            raise ShearcastError(f"{self._source} has a password. Save a copy without one.") from error
        except Exception as error:  # four parsers, each with its own errors for a damaged file
            problem = f"it is damaged, cut short or not a workbook ({error})"
            raise ShearcastError(f"Cannot read {self._source}: {problem}.") from error


class _Percent(float):
    """A number that is shown with a percent sign."""


def _grid(source: str, rows: Sequence[Sequence[Any]], top: int, notes: list[str]) -> Grid:
    cells, stored = {}, {}
    for index, column in enumerate(zip(*(rows or [[""]]), strict=True)):
        numbers = [cell if type(cell) in (float, int, _Percent) else None for cell in column]
        stored[str(index)] = pl.Series(numbers, dtype=pl.Float64)
        others = pl.Series([None if type(cell) is float else _text(cell) for cell in column], dtype=pl.String)
        cells[str(index)] = others.fill_null(as_text(stored[str(index)]))
    lines = np.arange(max(len(rows), 1)) + top + 1
    return Grid(source, pl.DataFrame(cells), lines, stored=pl.DataFrame(stored), notes=notes)


def _text(cell: Any) -> str:
    if isinstance(cell, _Percent):
        return repr(cell).removesuffix(".0") + "%"
    return unicodedata.normalize("NFC", cell.value if isinstance(cell, CellError) else str(cell)).strip(
        PADDING
    )
