"""Which of a table's columns and rows a model learns from."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from shearcast.errors import ShearcastError
from shearcast.files import PathLike
from shearcast.model import Array
from shearcast.tables import roles
from shearcast.tables.names import Heading, key, split_heading
from shearcast.tables.numbers import Kind, as_text
from shearcast.tables.phrases import counted, listed
from shearcast.tables.reader import read_table
from shearcast.tables.table import Column, Table

if TYPE_CHECKING:
    import pandas as pd

NO_GROUP = "none"
_NO_RESULT_CODES = (-999.0, -999.25, -999.9, -9999.0, -99999.0)


@dataclass(frozen=True, eq=False)
class Dataset:
    inputs: "pd.DataFrame"
    targets: "pd.DataFrame"
    """Floats without gaps, under headings such as 'w [%]'."""
    groups: Array | None
    group_name: str | None
    places: Sequence[str]
    """Where each row is in the file, such as 'line 8'."""
    left_out: list[tuple[str, str]]
    """The place of each row that has a gap, and what the gap is."""
    notes: list[str]
    """Sentences for the user, which cover `left_out` too."""
    source: str

    @staticmethod
    def from_frame(
        frame: "pd.DataFrame",
        targets: Sequence[str],
        inputs: Sequence[str] | None = None,
        group: str | None = None,
    ) -> "Dataset":
        """As `read_dataset`. A row's place is its label in the index."""
        columns = [_frame_column(str(heading), cells) for heading, cells in frame.items()]
        if frame.empty:
            raise ShearcastError("The DataFrame is empty.")
        return _select(
            Table("DataFrame", columns, lambda row: f"row {frame.index[row]}"), targets, inputs, group
        )


def read_dataset(
    path: PathLike,
    targets: Sequence[str],
    inputs: Sequence[str] | None = None,
    group: str | None = None,
    sheet: str | None = None,
) -> Dataset:
    """By default the inputs are the measured columns, and the group is a site's label. 'none' is no group."""
    return _select(read_table(path, sheet, [*_each(targets), *_each(inputs)]), targets, inputs, group)


def read_rows(
    path: PathLike,
    names: Sequence[str] | None,
    count: int,
    categorical: Collection[str] = (),
    sheet: str | None = None,
) -> tuple["pd.DataFrame", list[str]]:
    """The rows that a model was fitted to, and notes. Without `names`, the file must have `count` inputs."""
    table = read_table(path, sheet, names or ())
    columns = table.distinct(names) if names else table.columns
    if not names and len(columns) != count:
        columns = [c for c in columns if c.has_heading and (c.name in categorical or table.is_numeric(c))]
    if len(columns) != count:
        raise ShearcastError(
            f"The model has {counted(count, 'input')} without names, and {table.source} has "
            f"{counted(len(columns), 'column')} of numbers: {listed(column.name for column in columns)}. "
            "Give a table of just the inputs, in the order used for fitting."
        )
    values = {}
    for name, column in zip(names or [column.name for column in columns], columns, strict=True):
        # The model's own name, where it has one, so that the caller finds each column again.
        heading = name if Heading.parse(name).stated_unit else Heading(name=name, unit=column.unit).heading
        if name in categorical:
            values[heading] = column.cells.replace("", None).to_numpy()
            continue
        values[heading] = table.numbers(column, gaps=True)
        if len(marks := np.flatnonzero(table.read(column).kinds > Kind.BLANK)):
            cells = (f"{table.place(row)} ({table.why_not(column, row)})" for row in marks.tolist())
            table.note(f"Took as missing: {listed(cells, len(marks))}.")
    if len(values) != count:
        raise ShearcastError(f"{table.source} has two columns with one heading. Rename one.")
    return _frame(values), table.notes


def default_group(table: Table) -> Column | None:
    """The widest kind of place that divides the rows, preferring one that makes three groups or more."""
    ranked = []
    for column in table.columns:
        if (rank := roles.place_rank(column, column.cells)) is not None:
            count = len(set(map(key, column.cells.unique())) - {""})
            if 1 < count < len(table):
                ranked.append(((count < 3, rank), column))
    return min(ranked, key=lambda pair: pair[0])[1] if ranked else None


def why_not_input(table: Table, column: Column) -> str | None:
    """Why a column is not an input by default, whatever the target is."""
    if not column.has_heading:
        return "no heading"
    if (table.read(column).kinds == Kind.BLANK).all():
        return "empty"
    if roles.place_rank(column, column.cells) is not None:
        return "a place"
    if not table.is_numeric(column):
        return "text"
    return "an identifier" if roles.is_identifier(column, table.read(column).values) else None


def _each(names: Sequence[str] | None) -> Sequence[str]:
    return [names] if isinstance(names, str) else names or ()


def _frame(columns: dict[str, Array]) -> "pd.DataFrame":
    import pandas as pd  # here, so that predicting does not wait for it

    return pd.DataFrame(columns)


def _frame_column(heading: str, cells: "pd.Series") -> Column:
    name, unit = split_heading(heading)
    if cells.dtype.kind in "biuf":
        stored = pl.Series(cells.to_numpy(dtype=float, na_value=np.nan), nan_to_null=True)
        return Column(name=name, unit=unit, cells=as_text(stored), stored=stored)
    strings = ["" if gap else str(cell).strip() for cell, gap in zip(cells, cells.isna(), strict=True)]
    return Column(name=name, unit=unit, cells=pl.Series(strings, dtype=pl.String))


def _select(table: Table, targets: Sequence[str], inputs: Sequence[str] | None, group: str | None) -> Dataset:
    if not _each(targets):
        raise ShearcastError("Name at least one target column.")
    is_named = group is not None and group.casefold() != NO_GROUP
    named = table.distinct([*_each(targets), *_each(inputs), *([group] if group and is_named else [])])
    label = named.pop() if group and is_named else default_group(table) if group is None else None
    outputs, given = named[: len(_each(targets))], named[len(_each(targets)) :]
    label = None if label in named else label
    tested = np.all([~np.isnan(_values(table, column)) for column in outputs], axis=0)
    if not tested.any():
        names = " and ".join(column.name for column in outputs)
        raise ShearcastError(f"{table.source} has no row with a number for {names}.")
    given = given or _default_inputs(table, outputs, label, tested)
    values = {column: _values(table, column) for column in (*given, *outputs)}
    complete = ~np.any([np.isnan(numbers) for numbers in values.values()], axis=0)
    left_out = _gaps(table, values, complete, outputs)
    for column, numbers in values.items():
        if sum(other.name == column.name for other in values) > 1:
            raise ShearcastError(
                f"{table.source} has more than one column named {column.name!r}. Rename one."
            )
        if complete.sum() > 1 and np.ptp(numbers[complete]) == 0:
            if column in named or len(given) == 1:
                problem = f"is {numbers[complete][0]:g} in every usable row, so nothing can be learnt from it"
                raise ShearcastError(f"{table.source}: column {column.name} {problem}.")
            given.remove(column)
            table.note(f"Not used as an input: {column.name} (the same in every usable row).")
    groups = _groups(table, label, complete, is_named) if label else None
    return Dataset(
        inputs=_frame({column.heading: values[column][complete] for column in given}),
        targets=_frame({column.heading: values[column][complete] for column in outputs}),
        groups=groups,
        group_name=label.name if label and groups is not None else None,
        places=list(map(table.place, np.flatnonzero(complete).tolist())),
        left_out=left_out,
        notes=table.notes,
        source=table.source,
    )


def _values(table: Table, column: Column) -> Array:
    values = table.numbers(column, gaps=True)
    coded = np.isin(values, _NO_RESULT_CODES)
    # In a column that has other negative values, -999 may be a measurement.
    return values if (values[~coded] < -100).any() else np.where(coded, np.nan, values)


def _default_inputs(table: Table, outputs: list[Column], label: Column | None, tested: Array) -> list[Column]:
    inputs, unused, strengths = [], [], []
    beside_strength = any(map(roles.is_strength, outputs))
    for column in table.columns:
        if column in outputs or column is label:
            continue
        gaps = np.isin(table.read(column).kinds[tested], [Kind.BLANK, Kind.MISSING, Kind.MARK]).sum()
        if why := why_not_input(table, column):
            unused.append(f"{column.name} ({why})")
        elif roles.is_strength(column, beside_strength) or any(
            key(column.stem) == key(c.stem) for c in outputs
        ):
            strengths.append(column.heading)
        elif 2 * gaps > tested.sum():
            unused.append(f"{column.name} (no number in {gaps:,} of {counted(tested.sum(), 'row')})")
        else:
            inputs.append(column)
    if unused:
        table.note(f"Not used as inputs: {listed(unused, most=40)}.")
    if strengths:
        table.note(
            f"Not used as inputs: {listed(strengths, most=40)}. A measured strength is seldom at hand "
            "when another is being predicted. If it will be, name it in --inputs."
        )
    if not inputs:
        have = listed([*unused, *(f"{name} (a strength)" for name in strengths)], most=40)
        others = f" Not used by default: {have}. Name the inputs with --inputs." if have else ""
        raise ShearcastError(f"{table.source} has no column to use as an input.{others}")
    return inputs


def _gaps(
    table: Table, values: dict[Column, Array], complete: Array, outputs: list[Column]
) -> list[tuple[str, str]]:
    left_out = []
    for row in np.flatnonzero(~complete).tolist():
        gaps = [column for column, numbers in values.items() if np.isnan(numbers[row])]
        # A row that was never tested needs no other reason.
        gaps = [column for column in gaps if column in outputs] or gaps
        left_out.append((table.place(row), ", ".join(table.why_not(column, row) for column in gaps)))
    by_reason: dict[str, list[str]] = {}
    for place, why in left_out:
        by_reason.setdefault(why, []).append(place)
    reasons = listed((f"{listed(places, most=20)} ({why})" for why, places in by_reason.items()), most=20)
    if not complete.any():
        raise ShearcastError(
            f"{table.source} has no complete row: {reasons}. Choose fewer columns with --inputs."
        )
    if left_out:
        table.note(f"Left out {len(left_out):,} of {len(table):,} rows: {reasons}.")
    return left_out


def _groups(table: Table, label: Column, complete: Array, is_named: bool) -> Array | None:
    cells = roles.filled_down(label.cells)
    if not cells.equals(label.cells):
        table.note(f"Repeated each {label.name} on the rows below it that have none.")
    cells = cells.filter(complete)
    first_spelling: dict[str, str] = {}
    # 'BH 1' and 'bh1' are one hole, and holding out one spelling would leave the other in training.
    spellings = {
        cell: first_spelling.setdefault("".join(cell.casefold().split()), cell)
        for cell in cells.unique(maintain_order=True)
    }
    if respelt := [f"{cell!r} as {first!r}" for cell, first in spellings.items() if cell != first]:
        table.note(f"In {label.name}, took {listed(respelt)}.")
    if len(first_spelling) < 2:
        problem = f"Every usable row has the same {label.name}"
        if is_named:
            raise ShearcastError(
                f"{problem}, so no group can be held out. Use another --group, or --group none."
            )
        table.note(f"{problem}, so the rows are not grouped.")
        return None
    if blanks := int((cells == "").sum()):
        table.note(f"Made one group of {counted(blanks, 'row')} with no {label.name}.")
    if not is_named:
        table.note(
            f"Grouped rows by {label.name} ({len(first_spelling):,} groups), so that accuracy is measured "
            "on places the model has not seen. --group none turns this off."
        )
    return cells.replace(spellings).to_numpy()
