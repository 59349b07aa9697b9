"""Finding the header among titles, export details and rows of units, and reading the headings from it."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import takewhile

import numpy as np

from shearcast.errors import ShearcastError
from shearcast.tables import units
from shearcast.tables.grid import Grid
from shearcast.tables.names import Heading, split_heading, tidy
from shearcast.tables.numbers import MARK, MISSING, NUMBER_LIKE

ROWS_SEARCHED = 200
_LONGEST_HEADING = 1000
_NUMBER_LIKE = re.compile(NUMBER_LIKE)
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
    return _NUMBER_LIKE.match(cell) is not None


def is_word(cell: str) -> bool:
    return bool(cell) and not (is_number(cell) or re.match(MISSING, cell) or re.match(MARK, cell))


def find_header(grid: Grid) -> Header:
    """The grid has no empty rows."""
    rows = grid.cells.head(ROWS_SEARCHED).rows()
    cells = np.array(rows, dtype=object)
    numbers = np.vectorize(is_number, otypes=[bool])(cells)
    words = np.zeros_like(numbers)
    words[~numbers] = [is_word(cell) for cell in cells[~numbers]]
    # Above a column's first number there may be titles and headings, so only the words below it count.
    words_below = (words & (numbers.cumsum(axis=0) > 0)).sum(axis=0)
    numeric = np.flatnonzero(numbers.sum(axis=0) >= np.maximum(words_below, 1)).tolist()
    word_counts = words[:, numeric].sum(axis=1)
    is_data = (numbers[:, numeric].sum(axis=1) >= np.maximum(word_counts, 1)).tolist()
    main = _main_row(grid, rows, is_data, word_counts.tolist())
    if max(map(len, rows[main])) > _LONGEST_HEADING:
        raise grid.error(main, f"a heading is longer than {_LONGEST_HEADING:,} characters.")
    alike = [index for index in range(main) if numbers[index].sum() > max(1, _filled(rows[index]) / 2)]
    if len(alike) >= 2:
        problem = f"this looks like data, but the header is on {grid.place(main)}. Keep one table in a sheet."
        raise grid.error(alike[0], problem)
    below = takewhile(lambda index: _continues_header(rows, index, numeric), range(main + 1, len(rows)))
    last = max(below, default=main)
    above = main and not grid.follows_gap(main) and not is_data[main - 1]
    first = main - 1 if above and _heads_columns(rows[main - 1], rows[main]) else main
    return Header(range(first, last + 1), main, _headings(rows[first : last + 1], main - first), numeric)


def _filled(row: Row) -> int:
    return sum(map(bool, row))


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
            grid.follows_gap(index)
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
    """A label over several columns is written over the first. It tells apart those with the same name."""
    unit_rows = [_is_unit_row(row) for row in rows]
    columns = [_labels_and_unit(cells, main, unit_rows) for cells in zip(*rows, strict=True)]
    chosen = []
    for index, (labels, _) in enumerate(columns):
        beside = columns[index + 1][0] if index + 1 < len(columns) else {}
        spans = main not in labels or (beside and main not in beside)
        chosen.append(max(labels, default=main) if spans else main)
    uses = Counter(labels.get(row) for row, (labels, _) in zip(chosen, columns, strict=True))
    headings: list[Heading] = []
    over: list[str] = []
    for row, (labels, unit) in zip(chosen, columns, strict=True):
        over = [label for index, label in labels.items() if index < row] or over
        name = labels.get(row, "")
        if name and uses[name] > 1:
            name = " ".join([*over, *(label for index, label in labels.items() if index >= row)])
        aliases = (*labels.values(), " ".join(labels.values())) if len(labels) > 1 else ()
        headings.append(Heading(name=name, unit=unit, aliases=aliases))
    return headings


def _labels_and_unit(cells: Row, main: int, unit_rows: list[bool]) -> tuple[dict[int, str], str]:
    """A column's labels, each under its row of the header."""
    labels: dict[int, str] = {}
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
        if index - 1 in labels and _CONTINUATION.fullmatch(name):
            name = f"{labels.pop(index - 1)} {name}"
        labels[index] = name
    return labels, unit
