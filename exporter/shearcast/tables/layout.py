"""A Grid to a Table: its header, its samples and what each column is called."""

import re

import numpy as np
import polars as pl

from shearcast.errors import ShearcastError
from shearcast.tables import units
from shearcast.tables.body import find_samples
from shearcast.tables.grid import Grid
from shearcast.tables.header import find_header
from shearcast.tables.numbers import NUMBER_LIKE, WITH_UNIT
from shearcast.tables.roles import filled_down, place_rank
from shearcast.tables.table import Column, Table


def lay_out(grid: Grid) -> Table:
    grid = grid.without_empty_rows()
    if not len(grid):
        raise ShearcastError(f"{grid.source} is empty.")
    header = find_header(grid)
    if len(header.rows) > 1:
        grid.notes.append(
            f"Read {grid.place(header.rows[0])} to {grid.place(header.rows[-1])} as one header."
        )
    kept, subtitles = find_samples(grid, header)
    if not kept.any():
        raise ShearcastError(
            f"{grid.source} has no rows of data under its header, on {grid.place(header.main_row)}."
        )
    samples, notes, columns = grid.where(kept), grid.notes, []
    if subtitles:
        block = np.searchsorted(sorted(subtitles), np.flatnonzero(kept)) - 1
        columns.append(
            Column(name="Block", cells=pl.Series([subtitles[row] for row in sorted(subtitles)]).gather(block))
        )
        notes.append(f"Made a column, Block, of the {len(subtitles)} subtitles that divide the rows.")
    for index, heading in enumerate(header.headings):
        cells = samples.cells[:, index]
        stored = None if samples.stored is None else samples.stored[:, index]
        if not heading.name and (cells == "").all():
            continue
        if place_rank(heading, cells) is not None and not (filled := filled_down(cells)).equals(cells):
            cells, stored = filled, None
            notes.append(f"Repeated each {heading.name} on the rows below it that have none.")
        column = Column(
            name=heading.name or f"column {index + 1}",
            unit=heading.unit or ("" if heading.stated_unit else _unit_in_every_cell(cells)),
            aliases=heading.aliases,
            cells=cells,
            stored=stored,
            has_heading=bool(heading.name),
        )
        columns.append(column)
    return Table(grid.source, columns, samples.place, notes, points_are_usual=grid.separator == ",")


def _unit_in_every_cell(cells: pl.Series) -> str:
    """The unit that follows every number of a column, if one does."""
    first = next((cell for cell in cells.head(100) if re.match(NUMBER_LIKE, cell)), "")
    if not (match := re.match(WITH_UNIT, first)) or not units.is_unit(match[2]):
        return ""
    return match[2] if cells.filter(cells.str.contains(NUMBER_LIKE)).str.contains(r"\D$|/").all() else ""
