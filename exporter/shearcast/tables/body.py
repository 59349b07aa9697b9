"""Telling the samples under a header from the summaries, notes and repeated headers among them."""

import re
from collections.abc import Iterator
from enum import StrEnum

import numpy as np

from shearcast.model import Array
from shearcast.tables import summaries, units
from shearcast.tables.grid import Grid
from shearcast.tables.header import Header, is_number, is_word
from shearcast.tables.names import key, split_heading
from shearcast.tables.numbers import NUMBER_LIKE
from shearcast.tables.phrases import listed, quoted

_CAPTION = re.compile(r"(?i):( |$)|^\w+ by$")
_SENTENCE = re.compile(r"^[*#†`]|:( |$)|(\s\S+){3}")
_FOOTER_ROWS = 30


class _LeftOut(StrEnum):
    TITLE = "what is above the header"
    HEADER = "the header where it is repeated"
    COLUMN_NUMBERS = "the row that numbers the columns"
    SUMMARY = "as a summary of other rows"
    NOTE = "as a note"
    SUBTITLE = "as a subtitle"


def find_samples(grid: Grid, header: Header) -> tuple[Array, dict[int, str]]:
    """Which rows are samples, and the subtitles that divide them into blocks. Notes every row left out."""
    kept = np.arange(len(grid)) >= header.rows.stop
    measured = kept & _has_results(grid, header)
    left_out = dict.fromkeys(range(header.rows.start), _LeftOut.TITLE)
    if header.numeric:
        last_sample = int(max(np.flatnonzero(measured)[-1:], default=len(grid)))
        left_out.update(_not_samples(grid, header, np.flatnonzero(kept & ~measured), last_sample))
        left_out.update(dict.fromkeys(summaries.labelled(grid, header), _LeftOut.SUMMARY))
    if _numbers_the_columns(grid, header):
        left_out[header.rows.stop] = _LeftOut.COLUMN_NUMBERS
    kept[list(left_out)] = False
    if summaries.ends_in_summary(grid.where(kept), header):
        last = int(np.flatnonzero(kept)[-1])
        left_out[last], kept[last] = _LeftOut.SUMMARY, False
    _check_widths(grid, header, kept & measured)
    subtitles = {row: _first_cell(grid, row) for row, why in left_out.items() if why is _LeftOut.SUBTITLE}
    if len(subtitles) < 2 or kept[: min(subtitles)].any():
        subtitles = {}
    for why in _LeftOut:
        if rows := sorted(row for row in left_out if left_out[row] is why and row not in subtitles):
            named = (f"{grid.place(row)} ({quoted(_first_cell(grid, row))})" for row in rows)
            grid.notes.append(f"Left out {why}: {listed(named, len(rows))}.")
    return kept, subtitles


def _first_cell(grid: Grid, row: int) -> str:
    return next(filter(None, grid.cells.row(row)))


def _has_results(grid: Grid, header: Header) -> Array:
    found = np.zeros(len(grid), dtype=bool)
    found[: header.rows.stop] = True
    for column in header.numeric:
        if not found.all():
            found[~found] = grid.cells[:, column].filter(~found).str.contains(NUMBER_LIKE).to_numpy()
    # A footer may have a date or a page number in it.
    for row in reversed(np.flatnonzero(found)[-_FOOTER_ROWS:].tolist()):
        cells = grid.cells.row(row)
        numbers = sum(is_number(cells[column]) for column in header.numeric)
        if 2 * numbers > len(header.numeric) or not _CAPTION.search(_first_cell(grid, row)):
            break
        found[row] = False
    return found


def _numbers_the_columns(grid: Grid, header: Header) -> bool:
    """Printed forms have 1, 2, 3... under their headings."""
    if header.rows.stop == len(grid):
        return False
    cells = [cell.strip("()") for cell in grid.cells.row(header.rows.stop) if cell]
    counts = cells == [str(number + 1) for number in range(len(cells))]
    return counts and len(cells) >= (3 if len(cells) > len(header.numeric) else 6)


def _not_samples(grid: Grid, header: Header, rows: Array, last_sample: int) -> Iterator[tuple[int, _LeftOut]]:
    """Among the rows without results. A sample that has none yet is still a sample."""
    top = {tuple(map(key, row)) for row in grid.cells.head(header.rows.stop).rows()}
    names = {key(heading.name) for heading in header.headings if heading.name}
    in_footer = False
    for row, cells in zip(rows.tolist(), grid.cells[rows].iter_rows(), strict=True):
        filled = [cell for cell in cells if cell]
        words = [cells[column] for column in header.numeric if is_word(cells[column])]
        is_lone = len(filled) == 1 and len(names) > 1
        below_data = row > last_sample
        in_footer |= below_data and (grid.follows_gap(row) or bool(_CAPTION.search(filled[0])))
        if words and tuple(map(key, cells)) in top:
            yield row, _LeftOut.HEADER
        elif not below_data and _starts_another_table(words, names, grid.follows_gap(row)):
            raise grid.error(row, "a different header starts here. Keep one table in a sheet.")
        elif in_footer or (is_lone and _SENTENCE.search(filled[0]) and is_word(filled[0].lstrip("#"))):
            yield row, _LeftOut.NOTE
        elif is_lone and (words or (grid.widths is not None and grid.widths[row] == 1)):
            yield row, _LeftOut.NOTE if below_data else _LeftOut.SUBTITLE
        elif below_data and words and len(filled) < len(names):
            yield row, _LeftOut.NOTE


def _starts_another_table(words: list[str], names: set[str], follows_gap: bool) -> bool:
    """`words` stand where numbers should. If they are names or units, the rows below mean something else."""
    starts = (word[:100] for word in words)
    known = any(key(split_heading(word)[0]) in names or units.is_unit(word.strip("[]()")) for word in starts)
    return known or (follows_gap and len(words) > 1)


def _check_widths(grid: Grid, header: Header, samples: Array) -> None:
    """A separator too many or too few moves every later value into the wrong column."""
    if grid.widths is None or not samples.any():
        return
    expected = int(grid.widths[header.rows].max())
    usual = int(np.bincount(grid.widths[samples]).argmax())
    needed = 1 + max((column for column in header.numeric if header.headings[column].name), default=0)
    too_long = grid.widths > max(expected, usual)
    for cells in grid.cells[:, expected:]:
        too_long |= (cells != "").to_numpy()
    if len(rows := np.flatnonzero(samples & (too_long | (grid.widths < needed)))):
        row = int(rows[0])
        if too_long[row]:
            cause = (
                "Is there a comma inside a number or a name?"
                if grid.separator == ","
                else "Is a heading missing?"
            )
        else:
            cause = (
                "Was the file cut short?" if row == len(grid) - 1 else "Add a separator for each blank cell."
            )
        raise grid.error(
            row, f"the header has {expected} cells and this line has {grid.widths[row]}. {cause}"
        )
