"""A table's named columns."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from shearcast.errors import ShearcastError
from shearcast.model import Array


@dataclass
class Column:
    name: str
    unit: str
    cells: Any

    @property
    def heading(self) -> str:
        return f"{self.name} [{self.unit}]" if self.unit else self.name


@dataclass
class Table:
    source: str
    columns: list[Column]
    notes: list[str]

    def __len__(self) -> int:
        return len(self.columns[0].cells)

    def place(self, row: int) -> str:
        return f"line {row + 2}"

    def find(self, *names: str) -> Column | None:
        for name in names:
            for column in self.columns:
                if name.casefold() in (column.name.casefold(), column.heading.casefold()):
                    return column
        return None

    def column(self, *names: str) -> Column:
        if found := self.find(*names):
            return found
        raise ShearcastError(f"{self.source} has no column {names[0]!r}.")

    def numbers(self, column: Column | str, gaps: bool = False) -> Array:
        return np.asarray((self.column(column) if isinstance(column, str) else column).cells, dtype=float)

    def text(self, column: Column | str) -> Array:
        return np.asarray((self.column(column) if isinstance(column, str) else column).cells, dtype=object)
