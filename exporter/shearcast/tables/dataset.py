"""Which of a table's columns and rows a model learns from."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import pandas as pd

from shearcast.files import PathLike
from shearcast.model import Array, split_unit
from shearcast.tables.reader import read_table
from shearcast.tables.table import Column, Table


@dataclass(frozen=True, eq=False)
class Dataset:
    inputs: pd.DataFrame
    targets: pd.DataFrame
    groups: Array | None
    group_name: str | None
    places: Sequence[str]
    left_out: list[tuple[str, str]]
    notes: list[str]
    source: str

    @staticmethod
    def from_frame(
        frame: pd.DataFrame,
        targets: Sequence[str],
        inputs: Sequence[str] | None = None,
        group: str | None = None,
    ) -> "Dataset":
        table = Table("DataFrame", [Column(*split_unit(str(h)), frame[h].to_numpy()) for h in frame], [])
        return _select(table, targets, inputs, group)


def read_dataset(
    path: PathLike,
    targets: Sequence[str],
    inputs: Sequence[str] | None = None,
    group: str | None = None,
    sheet: str | None = None,
) -> Dataset:
    return _select(read_table(path, sheet), targets, inputs, group)


def _select(table: Table, targets: Sequence[str], inputs: Sequence[str] | None, group: str | None) -> Dataset:
    wanted = [table.column(name) for name in targets]
    label = (
        table.find("site", "project") if group is None else None if group == "none" else table.column(group)
    )
    taken = [id(column) for column in (*wanted, label)]
    free = [c for c in table.columns if id(c) not in taken and c.cells.dtype.kind in "if"]
    given = [table.column(name) for name in inputs] if inputs else free
    return Dataset(
        pd.DataFrame({c.heading: table.numbers(c) for c in given}),
        pd.DataFrame({c.heading: table.numbers(c) for c in wanted}),
        table.text(label) if label else None,
        label.name if label else None,
        [table.place(row) for row in range(len(table))],
        [],
        table.notes,
        table.source,
    )


def read_rows(
    path: PathLike,
    names: Sequence[str] | None,
    count: int,
    categorical: Collection[str] = (),
    sheet: str | None = None,
) -> tuple[pd.DataFrame, list[str]]:
    table = read_table(path, sheet)
    columns = [table.column(name) for name in names] if names else table.columns[:count]
    cells = {c.heading: table.text(c) if c.name in categorical else table.numbers(c, True) for c in columns}
    return pd.DataFrame(cells), table.notes
