"""A model's predictions for the rows of a table, each with its status in words."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from shearcast.model import Array, Input, Model, Status
from shearcast.tables.names import key
from shearcast.tables.numbers import Kind
from shearcast.tables.phrases import counted, listed, quoted
from shearcast.tables.table import Column, Table

_STATUS_WORDS = {Status.OK: "ok", Status.OUTSIDE: "outside the training range: ", Status.REFUSED: "refused: "}


@dataclass(frozen=True, eq=False)
class PredictedTable:
    columns: list[tuple[str, pl.Series]]
    """The table's own columns, then the predictions, their bounds and the status: ready for `write_csv`."""
    status: Array
    """A Status for each row."""
    summary: list[str]
    """Sentences on how many rows were predicted, and on the first that were marked."""


def predict_table(model: Model, table: Table) -> PredictedTable:
    """Columns are matched by name. A row that cannot be used is marked, and the others go on."""
    columns = table.distinct([wanted.heading for wanted in model.inputs])
    rows = np.empty((len(table), len(columns)), order="F")
    for index, (wanted, column) in enumerate(zip(model.inputs, columns, strict=True)):
        rows[:, index] = _codes(table, column, wanted) if wanted.categories else _numbers(table, column)
        if key(column.name) != key(wanted.name):
            table.note(f"Took column {column.heading} for the input {wanted.heading}.")
    prediction = model.evaluate(rows)
    added = {}
    for output, values in zip(model.outputs, prediction.values.T, strict=True):
        added[f"{output.name}_predicted"] = pl.Series(values)
        if output.interval:
            for side, bound in zip(("lower", "upper"), output.interval.bounds(values), strict=True):
                added[f"{output.name}_{side}"] = pl.Series(bound)
    headings = {column.heading for column in table.columns}
    words = _in_words(model, table, columns, rows, prediction.status)
    added["prediction_status" if "status" in headings else "status"] = words
    own = []
    for column in table.columns:
        heading = column.heading
        while heading in added or (heading != column.heading and heading in headings):
            heading += "_earlier"
        if heading != column.heading:
            table.note(f"Renamed the table's own {column.heading} to {heading}.")
        own.append((heading, table.plain_text(column)))
    return PredictedTable(
        [*own, *added.items()], prediction.status, _summary(model, table, prediction.status, words)
    )


def _summary(model: Model, table: Table, status: Array, words: pl.Series) -> list[str]:
    sentences = [f"Predicted {(status != Status.REFUSED).sum():,} of {counted(len(table), 'row')}."]
    for output in model.outputs:
        if output.unit:
            sentences[0] += f" {output.name}_predicted is in {output.unit}."
        if output.interval:
            level = f"{100 * output.interval.level:g} %"
            sentences[0] += f" {output.name}_lower and {output.name}_upper are its {level} interval."
    for marked in (Status.OUTSIDE, Status.REFUSED):
        if len(rows := np.flatnonzero(status == marked)):
            verdict = _STATUS_WORDS[marked]
            causes = (f"{table.place(row)} ({words[row].removeprefix(verdict)})" for row in map(int, rows))
            sentences.append(f"{counted(len(rows), 'row')} {verdict}{listed(causes, len(rows), most=4)}.")
    return sentences


def _numbers(table: Table, column: Column) -> Array:
    """NaN where there is no result, which some models allow. Infinity, which none does, for other text."""
    read = table.read(column)
    table.note(*read.notes)
    return np.where(read.kinds > Kind.MISSING, np.inf, read.values)


def _codes(table: Table, column: Column, wanted: Input) -> Array:
    """The code of each cell's label; otherwise as `_numbers`."""
    loosely: dict[str, list[int]] = {}
    for label, code in wanted.categories.items():
        loosely.setdefault(_loose(label), []).append(code)
    codes = {
        label: found[0]
        for label in column.cells.unique()
        if len(found := loosely.get(_loose(label), [])) == 1
    }
    known = column.cells.replace_strict(
        codes | wanted.categories, default=None, return_dtype=pl.Float64
    ).to_numpy()
    absent = np.isin(table.read(column).kinds, [Kind.BLANK, Kind.MISSING])
    return np.where(np.isnan(known) & ~absent, np.inf, known)


def _loose(label: str) -> str:
    return " ".join(label.casefold().split()).removesuffix(".0")


def _in_words(model: Model, table: Table, columns: list[Column], rows: Array, status: Array) -> pl.Series:
    causes = []
    for wanted, column, values in zip(model.inputs, columns, rows.T, strict=True):
        at_fault = np.flatnonzero((wanted.status(values) == status) & (status != Status.OK))
        if len(at_fault):
            words = _causes(table, column, wanted, values, at_fault)
            causes.append(pl.repeat(None, len(table), dtype=pl.String, eager=True).scatter(at_fault, words))
    verdicts = pl.Series(list(_STATUS_WORDS.values())).gather(status)
    why = pl.select(pl.concat_str(causes or [pl.lit("")], separator="; ", ignore_nulls=True)).to_series()
    words = verdicts + why
    return words.replace(
        _STATUS_WORDS[Status.REFUSED], "refused: the model gives no finite number for this row"
    )


def _causes(table: Table, column: Column, wanted: Input, values: Array, rows: Array) -> pl.Series:
    """What is wrong with each of these cells of one input."""
    low, high = (f"{limit:.15g}" for limit in (wanted.low, wanted.high))
    floor = -np.inf if wanted.floor is None else wanted.floor
    limits = [f"is above {high}", f"is below {low}", f"must be above {floor:g}"]
    which = np.where(values[rows] <= floor, 2, values[rows] < wanted.low).astype(int)
    words = pl.Series([f"{column.name} {limit}" for limit in limits]).gather(which)
    if len(unread := np.flatnonzero(~np.isfinite(values[rows]))):
        cells = column.cells.gather(rows[unread])
        first = cells.arg_unique()
        reasons = [
            f"{column.name} is {quoted(cell)}, which is not a label the model knows"
            if wanted.categories and cell
            else table.why_not(column, int(rows[unread[index]]))
            for index, cell in zip(first, cells.gather(first), strict=True)
        ]
        words.scatter(unread, cells.replace(cells.gather(first), reasons))
    return words
