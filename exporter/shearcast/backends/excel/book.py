"""Cells, styles and references over XlsxWriter. Rows and columns count from 0."""

import io
from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import cache
from textwrap import wrap
from typing import Any

import xlsxwriter
from xlsxwriter.utility import xl_col_to_name, xl_range_abs

from shearcast.backends.excel import limits, package
from shearcast.backends.text import one_line

Style = dict[str, Any]

FIRST_LISTED_ROW = 3

_NAVY, _RULE = "#1F3A5F", "#C5CCD6"
TITLE: Style = {"bold": True, "font_size": 15, "font_color": _NAVY}
SECTION: Style = {"bold": True, "font_size": 11, "font_color": _NAVY}
WRAP: Style = {"text_wrap": True}
NOTE: Style = {"font_color": "#555F6D"}
LEFT: Style = {"align": "left", "indent": 1}
RIGHT: Style = {"align": "right"}
CENTRE: Style = {"align": "center"}
HEADER: Style = {"bold": True, "font_color": "#FFFFFF", "bg_color": _NAVY} | WRAP
GROUP: Style = {"bold": True, "font_color": _NAVY, "left": 1, "valign": "bottom"} | WRAP
CELL: Style = {"bottom": 1, "bottom_color": _RULE}
LABEL: Style = CELL | LEFT | WRAP | {"bold": True}
ENTRY: Style = {"locked": False, "bg_color": "#EAF3FC", "border": 1, "border_color": _RULE}
GOOD: Style = {"bg_color": "#DDF0DD", "font_color": "#14591D"}
WARNING: Style = {"bg_color": "#FFE9A8", "font_color": "#6B4A00"}
BAD: Style = {"bg_color": "#FBD5D5", "font_color": "#9C0006"}
CAUTION: Style = {"bold": True, "font_size": 11, "font_color": "#FFFFFF", "bg_color": "#B3261E"} | LEFT

_BASE: Style = {"font_name": "Arial", "font_size": 10, "valign": "vcenter"}
_A4 = 9
_LEAST_LIST_WIDTH = 90
_TALLEST_ROW = 409


class Book:
    def __init__(self, footer: str) -> None:
        self._file = io.BytesIO()
        self._writer = xlsxwriter.Workbook(
            self._file, {"in_memory": True, "default_format_properties": _BASE}
        )
        self._writer.set_properties({"created": datetime(2000, 1, 1)})  # the same bytes every time
        self._footer = footer
        self._listed_cells = 0
        self._sheets: list[Sheet] = []
        self._format = cache(lambda items: self._writer.add_format(dict(items)))

    def add_sheet(self, stem: str, *, landscape: bool = False) -> "Sheet":
        """A sheet named `stem`, or `stem`_2 and so on if that is taken."""
        twins = sum(sheet.name.split("_")[0] == stem for sheet in self._sheets)
        page = self._writer.add_worksheet(f"{stem}_{twins + 1}" if twins else stem)
        page.protect(options={"format_columns": True, "format_rows": True})
        page.hide_gridlines(2)
        page.set_paper(_A4)
        page.set_margins(left=0.6, right=0.6)
        page.fit_to_pages(1, 0)
        page.set_footer(f"&L&8{self._footer}&R&8&A, page &P of &N")
        if landscape:
            page.set_landscape()
        self._sheets.append(Sheet(self, page))
        return self._sheets[-1]

    def format(self, style: Style) -> Any:
        return self._format(tuple(style.items()))

    def define(self, name: str, area: str) -> None:
        self._writer.define_name(name, f"={area}")

    def reserve_list(self, rows: int, columns: int, what: str) -> None:
        """Refuse a list that is too large, before the work of making it."""
        self._listed_cells += rows * columns
        limits.require_at_most(rows, limits.MAX_LISTED_ROWS, what)
        limits.require_at_most(columns, limits.MAX_COLUMNS, "columns")
        limits.require_at_most(self._listed_cells, limits.MAX_LISTED_CELLS, f"cells for its {what}")

    def to_bytes(self) -> bytes:
        self._writer.close()
        return package.finish(self._file.getvalue(), {sheet.name: sheet.listed for sheet in self._sheets})


class Sheet:
    def __init__(self, book: Book, page: Any) -> None:
        self.book, self.page, self.name = book, page, page.name
        self.listed: package.Numbers | None = None
        self._widths: Sequence[float] = ()
        self._heights: dict[int, float] = {}

    def area(self, row: int, column: int, rows: int = 1, columns: int = 1) -> str:
        """An absolute reference, with the sheet's name."""
        return f"{self.name}!{xl_range_abs(row, column, row + rows - 1, column + columns - 1)}"

    def line(self, row: int, columns: int) -> str:
        """The start of a row, in a reference that can be filled down."""
        return f"{self.name}!$A{row + 1}:${xl_col_to_name(columns - 1)}{row + 1}"

    def set_widths(self, widths: Sequence[float]) -> None:
        self._widths = widths
        for column, width in enumerate(widths):
            self.page.set_column(column, column, width)

    def put(self, row: int, column: int, value: str | float | None, style: Style) -> str:
        """Write a constant and give its reference. Text stays text, whatever it starts with."""
        cell_format = self.book.format(style)
        if value is None or value == "":
            self.page.write_blank(row, column, None, cell_format)
        elif not isinstance(value, str):
            self.page.write_number(row, column, value, cell_format)
        elif value.startswith("<r>"):  # XlsxWriter would copy this into the file as markup
            self.page.write_rich_string(row, column, *value[:2], value[2:], cell_format)
        else:
            self.page.write_string(row, column, value, cell_format)
        return self.area(row, column)

    def put_row(self, row: int, column: int, values: Iterable[str | float | None], style: Style) -> None:
        for place, value in enumerate(values, start=column):
            self.put(row, place, value, style)

    def header(self, row: int, column: int, texts: Sequence[str], align: Style = RIGHT) -> None:
        """Column headings, in a row tall enough for them. Set the widths first."""
        self.put_row(row, column, texts, HEADER | align)
        lines = max(map(_line_count, texts, self._widths[column:]), default=1)
        self.make_room(row, lines)

    def formula(self, row: int, column: int, formula: str, style: Style) -> None:
        """`formula` has no "=". In braces, it is an array formula."""
        limits.require_at_most(len(formula) + 1, limits.MAX_FORMULA_LENGTH, "characters in one formula")
        text = "{=" + formula[1:] if formula.startswith("{") else f"={formula}"
        self.page.write_formula(row, column, text, self.book.format(style))

    def merge(self, row: int, first: int, last: int, style: Style) -> None:
        if last > first:
            self.page.merge_range(row, first, row, last, "", self.book.format(style))

    def paragraph(self, row: int, text: str, style: Style, first: int = 0, last: int | None = None) -> None:
        """Wrapped text across columns: by default, all that have a width."""
        last = len(self._widths) - 1 if last is None else last
        self.merge(row, first, last, style | WRAP)
        self.put(row, first, one_line(text), style | WRAP)
        size = style.get("font_size", 10) / 10
        self.make_room(row, _line_count(text, sum(self._widths[first : last + 1]) / size) * size)

    def make_room(self, row: int, lines: float) -> None:
        """No spreadsheet fits the height of a merged cell by itself."""
        self._heights[row] = max(13.0 * lines + 6, self._heights.get(row, 0))
        self.page.set_row(row, min(self._heights[row], _TALLEST_ROW))

    def highlight(self, row: int, column: int, rows: int, columns: int, test: str, style: Style) -> None:
        """Colour the cells of an area where `test`, written for its first cell, holds."""
        rule = {"type": "formula", "criteria": f"={test}", "format": self.book.format(style)}
        self.page.conditional_format(row, column, row + rows - 1, column + columns - 1, rule)

    def start_list(self, title: str, note: str, headings: Sequence[str], least_width: float = 13) -> None:
        """The top of a sheet that is one long list, from FIRST_LISTED_ROW on."""
        widths = [width_for([heading], least_width) for heading in headings]
        self.set_widths([*widths, max(1, _LEAST_LIST_WIDTH - sum(widths))])
        self.put(0, 0, title, TITLE)
        self.paragraph(1, note, NOTE, last=min(len(widths), 7))
        self.header(FIRST_LISTED_ROW - 1, 0, [one_line(heading) for heading in headings])
        self.page.freeze_panes(FIRST_LISTED_ROW, 0)
        self.page.repeat_rows(FIRST_LISTED_ROW - 1)

    def finish_with_numbers(self, columns: Sequence[Sequence[float]]) -> None:
        """Fill a list, which may have millions of cells. XlsxWriter gets the last row, to know its size."""
        *rows, last = zip(*columns, strict=True)
        self.listed = package.Numbers(FIRST_LISTED_ROW, rows) if rows else None
        self.page.write_row(FIRST_LISTED_ROW + len(rows), 0, last)


def _line_count(text: str, width: float) -> int:
    return len(wrap(text, max(1, int(width) - 1))) or 1


def shortened(value: object) -> Style:
    """A number format for a long fraction, which would otherwise fill its cell."""
    if not isinstance(value, float) or float(f"{value:.7g}") == value:
        return {}
    return {"num_format": "0.0000000" if 0.01 <= abs(value) < 1000 else "0.000000E+00"}


def width_for(texts: Iterable[str], least: float = 11, most: float = 26) -> float:
    return min(most, max([least, *(len(text) + 4 for text in texts)]))
