"""Telling the samples under a header from the summaries, notes and repeated headers among them."""

import re
from collections.abc import Iterator
from decimal import Decimal, InvalidOperation

import numpy as np
import polars as pl

from shearcast.model import Array
from shearcast.tables import units
from shearcast.tables.grid import Grid
from shearcast.tables.header import Header, is_word
from shearcast.tables.names import key, split_heading
from shearcast.tables.numbers import NUMBER_LIKE
from shearcast.tables.phrases import listed, quoted
from shearcast.tables.roles import place_rank

_STATISTIC = (
    r"mean|median|st(?:andar)?d?\.? ?dev(?:iation)?|std|variance|(?:sub|grand) ?-?total"
    r"|co?eff\S* of variation"
    r"|mittelwert|durchschnitt|standardabweichung|moyenne|[ée]cart[ -]type|promedio|gemiddelde|平均值?"
)
_ALSO_A_WORD = r"averages?|avg|totals?|sum|summe|gesamt|minimum|maximum|m[eé]dia|合计"
_ALSO_A_NAME = r"min|max|n|count|s\.?d|cv|cov|range|mode"
_SUMMARY = rf"(?i)^(?:(?:.* )?(?:{_STATISTIC}|{_ALSO_A_WORD})(?:[ ,(].*)?|{_ALSO_A_NAME})[.:]?$"
_MOST_ROWS_SUMMED = 100_000  # a longer table is a machine's log


def find_samples(grid: Grid, header: Header) -> tuple[Array, dict[int, str]]:
    """Which rows are samples, and the lone labels that head blocks of them. Notes every row left out."""
    below = np.arange(len(grid)) >= header.rows.stop
    bare = below.copy()
    for column in header.numeric:
        rows = np.flatnonzero(bare)
        bare[rows] = ~grid.cells[:, column].gather(rows).str.contains(NUMBER_LIKE).to_numpy()
    left_out: dict[int, str] = dict.fromkeys(range(header.rows.start), "above the header")
    if header.numeric:
        left_out |= _not_samples(
            grid, header, bare, max(np.flatnonzero(below & ~bare)[-1:], default=len(grid))
        )
        left_out |= dict.fromkeys(_labelled_summaries(grid, header, below), "summary")
    kept = below.copy()
    kept[list(left_out)] = False
    if (last := _sums_up(grid, header, kept)) is not None:
        left_out[last], kept[last] = "summary", False
    _check_widths(grid, header, kept & ~bare)
    titles = {row: _first_cell(grid, row) for row, why in left_out.items() if why == "title"}
    if len(titles) < 2 or kept[: min(titles)].any():
        titles = {}
    for why, what in _KINDS_OF_ROW.items():
        if rows_out := sorted(row for row in left_out if left_out[row] == why and row not in titles):
            named = (f"{grid.place(row)} ({quoted(_first_cell(grid, row))})" for row in rows_out)
            grid.notes.append(f"Left out {what}: {listed(named, len(rows_out))}.")
    return kept, titles


_KINDS_OF_ROW = {
    "above the header": "what is above the header",
    "header": "the header where it is repeated",
    "summary": "as a summary of other rows",
    "note": "as a note",
    "title": "as a subtitle",
}


def _first_cell(grid: Grid, row: int) -> str:
    return next(filter(None, grid.cells.row(row)))


def _after_gap(grid: Grid, row: int) -> bool:
    return bool(grid.lines[row] > grid.lines[row - 1] + 1)


def _not_samples(grid: Grid, header: Header, bare: Array, last_sample: int) -> Iterator[tuple[int, str]]:
    """Among the rows with no number in them. A sample that has no results yet is still a sample."""
    top = {tuple(map(key, row)) for row in grid.cells.head(header.rows.stop).rows()}
    names = {key(heading.name) for heading in header.headings}
    named = sum(bool(heading.name) for heading in header.headings)
    in_footer = False
    rows = np.flatnonzero(bare)
    for row, cells in zip(rows.tolist(), grid.cells[rows].iter_rows(), strict=True):
        filled = [cell for cell in cells if cell]
        words = [cells[column] for column in header.numeric if is_word(cells[column])]
        in_footer |= row > last_sample and _after_gap(grid, row)
        if words and tuple(map(key, cells)) in top:
            yield row, "header"
        elif (
            row < last_sample
            and len(filled) > 1
            and (
                any(
                    key(split_heading(word)[0]) in names or units.is_unit(word.strip("[]()"))
                    for word in words
                )
                or (len(words) > 1 and _after_gap(grid, row))
            )
        ):
            raise grid.error(row, "a different header starts here. Keep one table in a sheet.")
        elif in_footer or (
            len(filled) == 1
            and named > 1
            and re.search(r"^[*#†`]|: |:$|(\s\S+){3}", filled[0])
            and is_word(filled[0].lstrip("#"))
        ):
            yield row, "note"
        elif (
            len(filled) == 1 and named > 1 and (words or (grid.widths is not None and grid.widths[row] == 1))
        ):
            yield row, "title" if row < last_sample else "note"
        elif row > last_sample and words and len(filled) < named:
            yield row, "note"


def _labelled_summaries(grid: Grid, header: Header, below: Array) -> list[int]:
    """Rows labelled Mean, Total and so on, unless the label is behaving like the name of a site or a case."""
    places = [index for index, heading in enumerate(header.headings) if place_rank(heading) is not None]
    summaries: list[int] = []
    for column in {*range(header.numeric[0] + 1), *places}:
        cells = grid.cells[:, column]
        found = below & cells.str.contains(_SUMMARY).to_numpy()
        labels = dict(zip(np.flatnonzero(found).tolist(), cells.filter(found), strict=True))
        names = {label for row, label in labels.items() if labels.get(row + 1) == label}
        labels = {row: label for row, label in labels.items() if label not in names}
        if len(labels) == below.sum():
            continue
        leads = column in (*places, header.numeric[0]) or not any(
            heading.name for heading in header.headings[:column]
        )
        plain = rf"(?i)\b(?:{_STATISTIC}|{_ALSO_A_WORD})\b" if leads else rf"(?i)^(?:{_STATISTIC})\W*$"
        runs = np.split(np.array(list(labels), dtype=int), np.flatnonzero(np.diff(list(labels)) > 1) + 1)
        for run in (run.tolist() for run in runs if len(run)):
            closes = (
                not grid.cells[run[-1] + 1 :, header.numeric[-1]].head(20).str.contains(NUMBER_LIKE).any()
            )
            if any(re.search(plain, labels[row]) for row in run) or (closes and len(run) == len(labels)):
                summaries += run
    return summaries


def _sums_up(grid: Grid, header: Header, kept: Array) -> int | None:
    """The last row, if it has no label of a sample and is the sum or mean of every column above it."""
    rows = np.flatnonzero(kept)
    if not 6 <= len(rows) <= _MOST_ROWS_SUMMED:
        return None
    last, earlier = grid.cells.row(int(rows[-1])), grid.cells.row(int(rows[-2]))
    columns = [column for column in header.numeric if last[column]]
    set_apart = _after_gap(grid, rows[-1]) or any(earlier[at] and not last[at] for at in range(len(last)))
    could_be = {"sum", "mean"} if set_apart and len(columns) > 2 else {"sum"}
    for column in columns:
        try:
            value = Decimal(last[column].replace(",", "."))
        except InvalidOperation:
            return None
        above = (
            grid.cells[:, column]
            .gather(rows[:-1])
            .str.replace(",", ".")
            .cast(pl.Float64, strict=False)
            .drop_nulls()
            .to_numpy()
        )
        if (
            not value.is_finite()
            or abs(value.adjusted()) > 100
            or len(set(above[:100])) < 3
            or not np.isfinite(above).all()
        ):
            return None
        rounding = 0.5001 * 10.0 ** int(value.as_tuple().exponent) + 1e-9 * abs(float(value))
        with np.errstate(all="ignore"):
            results = {"sum": above.sum(), "mean": above.mean()}
        if not (could_be := {name for name in could_be if abs(results[name] - float(value)) <= rounding}):
            return None
    return int(rows[-1]) if len(columns) > 1 else None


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
