"""The two sheets that hold the calculation: Model for the constants, Working for the formulas."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from xlsxwriter.utility import xl_col_to_name

from shearcast.backends.excel import book as look
from shearcast.backends.excel import limits
from shearcast.backends.excel.book import CELL, LEFT, NOTE, RIGHT, Sheet, width_for

SAMPLE_ROW = 4
"""The row of Working that serves the Sample sheet."""
TABLE_ROW = SAMPLE_ROW + 1
"""The first sample's row, on the Table sheet and on Working alike."""

_MODEL_WIDTH = 15
_COLUMNS_PER_PAGE = 14


@dataclass(frozen=True)
class Column:
    """A column of Working. In an f-string it is its cell in the row being written."""

    index: int
    group: str
    label: str
    formula: str
    """With {row} for the row's number, and {source} for the cells where its sample is typed."""
    is_array: bool

    def __str__(self) -> str:
        return f"{xl_col_to_name(self.index)}{{row}}"

    def at(self, row: int) -> str:
        """Its cell in `row`, seen from another sheet."""
        return "Working!" + str(self).format(row=row + 1)


def span(columns: Sequence[Column]) -> str:
    return f"{columns[0]}:{columns[-1]}"


class Working:
    """A row per sample, all with the same formulas."""

    def __init__(self, sheet: Sheet) -> None:
        self.sheet = sheet
        self.columns: list[Column] = []

    def add(self, group: str, label: str, formula: str, *, is_array: bool = False) -> Column:
        self.columns.append(Column(len(self.columns) + 1, group, label, formula, is_array))
        limits.require_at_most(len(self.columns) + 1, limits.MAX_COLUMNS, "or more columns")
        return self.columns[-1]

    def write(self, samples: Sequence[tuple[str, str]]) -> None:
        """`samples` has each row's title and source."""
        sheet = self.sheet
        sheet.set_widths([13, *(width_for([column.label], 14) for column in self.columns)])
        sheet.put(0, 0, "Working", look.TITLE)
        sheet.put(1, 0, "A row for each sample. The constants are on the Model sheet.", NOTE)
        for group, members in groupby(self.columns, lambda column: column.group):
            sheet.put(SAMPLE_ROW - 2, next(members).index, group, look.GROUP)
        sheet.make_room(SAMPLE_ROW - 2, 2)
        sheet.header(SAMPLE_ROW - 1, 1, [column.label for column in self.columns])
        sheet.put(SAMPLE_ROW - 1, 0, "For", look.HEADER | LEFT)
        for row, (title, source) in enumerate(samples, start=SAMPLE_ROW):
            sheet.put(row, 0, title, NOTE | LEFT)
            for column in self.columns:
                formula = column.formula.format(row=row + 1, source=source)
                sheet.formula(row, column.index, f"{{{formula}}}" if column.is_array else formula, RIGHT)
        sheet.page.freeze_panes(SAMPLE_ROW, 1)
        # Printed, it is the calculation for the Sample sheet.
        sheet.page.print_area(0, 0, SAMPLE_ROW, len(self.columns))
        sheet.page.fit_to_pages(1 + len(self.columns) // _COLUMNS_PER_PAGE, 1)
        sheet.page.repeat_columns(0)


@dataclass(frozen=True)
class Table:
    """Where a table of constants is. Its rows and columns count from the first cell after the labels."""

    sheet: Sheet
    top: int
    rows: int
    columns: int

    def cell(self, row: int, column: int, columns: int = 1) -> str:
        return self.sheet.area(self.top + row, 1 + column, columns=columns)

    def label(self, row: int) -> str:
        return self.cell(row, -1)

    def column(self, column: int, columns: int = 1) -> str:
        return self.sheet.area(self.top, 1 + column, self.rows, columns)

    def show_sample(self, values: Sequence[Column]) -> None:
        """Beside each row, what it gives for the Sample sheet."""
        self.sheet.header(self.top - 1, 1 + self.columns, ["For Sample"])
        for row, value in enumerate(values, start=self.top):
            self.sheet.formula(
                row, 1 + self.columns, value.at(SAMPLE_ROW), CELL | RIGHT | NOTE | {"italic": True}
            )


class Constants:
    """The Model sheet: titled tables, one under another."""

    def __init__(self, sheet: Sheet, label_width: float, columns: int) -> None:
        limits.require_at_most(columns + 1, limits.MAX_COLUMNS, "columns")
        self.sheet, self._row = sheet, 3
        if columns > 6:
            sheet.page.set_landscape()
        sheet.set_widths([label_width] + [_MODEL_WIDTH] * columns)
        sheet.put(0, 0, "Model", look.TITLE)
        sheet.put(
            1,
            0,
            "The constants that Working refers to. They hold more digits than they show.",
            NOTE,
        )

    def table(
        self, title: str, note: str, headings: Sequence[str], rows: Sequence[Sequence[str | float | None]]
    ) -> Table:
        """The first heading, and the first cell of each row, are labels."""
        sheet, top = self.sheet, self._row + 3
        sheet.put(top - 3, 0, title, look.SECTION)
        sheet.put(top - 2, 0, note, NOTE)
        sheet.header(top - 1, 0, headings[:1], LEFT)
        sheet.header(top - 1, 1, headings[1:])
        for row, (label, *values) in enumerate(rows, start=top):
            sheet.put(row, 0, label, look.LABEL)
            for column, value in enumerate(values, start=1):
                sheet.put(row, column, value, CELL | RIGHT | look.shortened(value))
        self._row = top + len(rows) + 1
        return Table(sheet, top, len(rows), len(headings) - 1)
