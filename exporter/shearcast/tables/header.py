"""Finding the header among titles, export details and rows of units, and reading the headings from it."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import takewhile

from shearcast.errors import ShearcastError
from shearcast.tables import units
from shearcast.tables.grid import Grid
from shearcast.tables.names import Heading, split_heading, tidy
from shearcast.tables.numbers import MARK, MISSING, NUMBER_LIKE

ROWS_SEARCHED = 200
_BRACKETED = re.compile(r"[\[(](.*)[\])]")
_NO_UNIT = re.compile(r"(?i)-|units?:?")
# The second line of a heading that was typed over two rows.
_CONTINUATION = re.compile(r"(?i)content|limit|density|index|weight|ratio|strength|angle|gravity|no\.?|id")

Row = tuple[str, ...]


@dataclass(frozen=True)
class Header:
    rows: range
    main_row: int
    headings: list[Heading]
    """One for each column of the grid. The name is '' where there is no heading."""
    numeric: list[int]
    """The columns that hold mostly numbers."""


def is_number(cell: str) -> bool:
    return bool(re.match(NUMBER_LIKE, cell))


def is_word(cell: str) -> bool:
    return bool(cell) and not (is_number(cell) or re.match(MISSING, cell) or re.match(MARK, cell))


def find_header(grid: Grid) -> Header:
    """The grid has no empty rows."""
    rows = grid.cells.head(ROWS_SEARCHED).rows()
    numeric = [index for index, cells in enumerate(zip(*rows, strict=True)) if _mostly_numbers(cells)]
    numbers = [sum(is_number(row[column]) for column in numeric) for row in rows]
    words = [sum(is_word(row[column]) for column in numeric) for row in rows]
    is_data = [count >= max(words[index], 1) for index, count in enumerate(numbers)]
    main = _main_row(grid, rows, is_data, words)
    alike = [
        index for index in range(main) if sum(map(is_number, rows[index])) > max(1, _filled(rows[index]) / 2)
    ]
    if len(alike) >= 2:
        problem = f"this looks like data, but the header is on {grid.place(main)}. Keep one table in a sheet."
        raise grid.error(alike[0], problem)
    below = takewhile(lambda index: _continues_header(rows, index, numeric), range(main + 1, len(rows)))
    last = max(below, default=main)
    above = main and grid.lines[main - 1] + 1 == grid.lines[main] and not is_data[main - 1]
    first = main - 1 if above and _heads_columns(rows[main - 1], rows[main]) else main
    return Header(range(first, last + 1), main, _headings(rows[first : last + 1], main - first), numeric)


def _filled(row: Row) -> int:
    return sum(map(bool, row))


def _mostly_numbers(cells: Row) -> bool:
    """From the first number on, that is: whatever is above it may be titles and headings."""
    start = next((index for index, cell in enumerate(cells) if is_number(cell)), len(cells))
    return sum(map(is_number, cells[start:])) > max(sum(map(is_word, cells[start:])) - 1, 0)


def _main_row(grid: Grid, rows: list[Row], is_data: list[bool], words: list[int]) -> int:
    """The row above the data that has the most different names in it."""
    end = max((index for index, data in enumerate(is_data) if data), default=len(rows))
    score = {
        index: len({cell for cell in row if cell and not cell.endswith(":")})
        for index, row in enumerate(rows[:end])
        if not is_data[index] and (index == 0 or not _is_unit_row(row))
    }
    if max(score.values(), default=0) < min(2, _filled(rows[end - 1])) and words[0]:
        return 0  # its headings are mostly numbers, such as sieve sizes
    if not score:
        raise ShearcastError(f"{grid.source} has no header. Put a row of column names above the data.")
    best = max(score.values())
    main, *later = (index for index in score if score[index] == best)
    for index in later:
        # Details of the export may be as wide as a narrow table, but a gap follows them.
        if (
            grid.lines[index] > grid.lines[index - 1] + 1
            and sum(is_data[main:index]) < 3
            and words[index]
            and rows[index] != rows[main]
        ):
            main = index
    return main


def _unit_in(cell: str) -> str:
    match = _BRACKETED.fullmatch(cell)
    return tidy(match[1]) if match else tidy(cell) if units.is_unit(cell) or cell == "-" else ""


def _is_unit_row(row: Row) -> bool:
    found = [cell for cell in row if _unit_in(cell)]
    return any(cell != "-" for cell in found) and 2 * len(found) >= _filled(row)


def _continues_header(rows: list[Row], index: int, numeric: list[int]) -> bool:
    row = rows[index]
    if any(is_number(row[column]) for column in numeric):
        return False
    if _is_unit_row(row):
        return True
    # A sample with words for results is still a sample: its labels recur below.
    labels = [column for column, cell in enumerate(row) if cell and column not in numeric]
    recurs = any(other[column] == row[column] for other in rows[index + 1 :] for column in labels)
    return not recurs and len({row[column] for column in numeric if is_word(row[column])}) >= 2


def _heads_columns(above: Row, main: Row) -> bool:
    """Whether the row above the names belongs to them, and is not a title."""
    return _filled(above) >= 2 or any(
        cell and not name for cell, name in zip(above[1:], main[1:], strict=True)
    )


def _headings(rows: list[Row], main: int) -> list[Heading]:
    """A column goes by its lowest label. If another has the same, the labels above tell them apart."""
    unit_rows = [_is_unit_row(row) for row in rows]
    columns = [_labels_and_unit(cells, main, unit_rows) for cells in zip(*rows, strict=True)]
    uses = Counter(labels[-1] for labels, _ in columns)
    headings: list[Heading] = []
    over: list[str] = []
    for (*upper, name), unit in columns:
        over = upper or over  # a label over several columns is written over the first
        aliases = (*upper, name, " ".join([*upper, name])) if upper else ()
        if name and uses[name] > 1:
            name = " ".join([*over, name])
        headings.append(Heading(name=name, unit=unit, aliases=aliases))
    return headings


def _labels_and_unit(cells: Row, main: int, unit_rows: list[bool]) -> tuple[list[str], str]:
    labels: list[str] = []
    unit = ""
    for index, cell in enumerate(cells):
        if not cell or cell in cells[:index] or (index != main and _NO_UNIT.fullmatch(cell)):
            continue
        # Where the other columns have units, an unfamiliar word is a unit too.
        if index != main and (_unit_in(cell) or (unit_rows[index] and labels)):
            unit = _unit_in(cell) or tidy(cell)
            continue
        name, own_unit = split_heading(cell)
        unit = own_unit or unit
        labels.append(f"{labels.pop()} {name}" if labels and _CONTINUATION.fullmatch(name) else name)
    return labels or [""], unit
