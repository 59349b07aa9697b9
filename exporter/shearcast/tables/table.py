"""A table's named columns, as numbers or as text."""

import difflib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import polars as pl

from shearcast.errors import ShearcastError
from shearcast.model import Array
from shearcast.tables import roles, units
from shearcast.tables.names import Heading, key, matches
from shearcast.tables.numbers import (
    NUMBER_LIKE,
    Digits,
    Kind,
    Numbers,
    as_text,
    is_date,
    read_digits,
    read_numbers,
    reason,
)
from shearcast.tables.phrases import counted, listed, quoted


@dataclass(frozen=True, kw_only=True, eq=False)
class Column(Heading):
    cells: pl.Series
    """The text of each cell; a blank is ''."""
    stored: pl.Series | None = None
    """The cells that were numbers already, in a workbook or a DataFrame, and null elsewhere."""
    has_heading: bool = True

    # Two columns under the same heading are still two columns.
    __eq__ = object.__eq__
    __hash__ = object.__hash__

    @cached_property
    def digits(self) -> Digits:
        return read_digits(self.cells, self.stored, self.stated_unit)


@dataclass(eq=False)
class Table:
    source: str
    """The file's name, without its folder."""
    columns: list[Column]
    place: Callable[[int], str]
    """Where a row is in the file, such as 'line 8'."""
    notes: list[str] = field(default_factory=list)
    """What was left out or changed. Reading a column as numbers may add to it."""
    points_are_usual: bool = True
    """Whether this kind of file makes 1.850 a decimal when no other cell settles it."""
    _numbers: dict[Column, Numbers] = field(default_factory=dict, init=False, repr=False)

    def __len__(self) -> int:
        return len(self.columns[0].cells)

    def note(self, *sentences: str) -> None:
        self.notes.extend(sentence for sentence in sentences if sentence not in self.notes)

    def find(self, *names: str) -> Column | None:
        """The column that the first fitting name means. A name may state a unit, which must then agree."""
        for name in names:
            wanted = Heading.parse(name)
            found = [column for column in self.columns if column.heading == name] or matches(
                wanted, self.columns
            )
            if len(found) > 1:
                headings = listed(quoted(column.heading) for column in found)
                raise ShearcastError(
                    f"{self.source} has more than one column for {name!r}: {headings}. Rename one."
                )
            if found and units.differ(wanted.stated_unit, found[0].stated_unit):
                raise ShearcastError(
                    f"{self.source}: column {found[0].name} is in {found[0].stated_unit}, but "
                    f"{wanted.stated_unit} is needed. Convert its values and change its heading."
                )
            if found:
                return found[0]
        return None

    def column(self, *names: str) -> Column:
        """As `find`, but a column that is not there is an error that suggests one."""
        if found := self.find(*names):
            return found
        stems = {key(column.stem): column.name for column in self.columns}
        wanted = key(Heading.parse(names[0]).stem)
        close = difflib.get_close_matches(wanted, stems, n=1, cutoff=0.6)
        close = close or [stem for stem in stems if sorted(stem) == sorted(wanted) or stem.startswith(wanted)]
        hint = f" Did you mean {stems[close[0]]!r}?" if close else ""
        have = listed((column.heading for column in self.columns), most=40)
        raise ShearcastError(f"{self.source} has no column {names[0]!r}.{hint} Its columns are: {have}.")

    def distinct(self, names: Sequence[str]) -> list[Column]:
        """A different column for each name."""
        columns = [self.column(name) for name in names]
        for name, column in zip(names, columns, strict=True):
            if columns.count(column) > 1:
                raise ShearcastError(
                    f"{self.source}: column {column.name} is asked for twice, once as {name!r}."
                )
        return columns

    def text(self, column: Column | str) -> Array:
        """A column's cells as strings; a blank is ''."""
        return self._resolve(column).cells.to_numpy()

    def numbers(self, column: Column | str, gaps: bool = False) -> Array:
        """A column as floats. With `gaps`, a blank or a laboratory's mark is NaN; other text is an error."""
        column = self._resolve(column)
        read = self.read(column)
        self.refuse(column, read.kinds > (Kind.MARK if gaps else Kind.NUMBER))
        self.note(*read.notes)
        return read.values.copy()

    def read(self, column: Column) -> Numbers:
        """A column as floats, with the kind of each cell. Refuses nothing and notes nothing."""
        if column not in self._numbers:
            self._numbers[column] = read_numbers(
                column.digits,
                column.cells,
                column.name,
                column.stated_unit,
                lambda: self._decimal_mark(column),
            )
        return self._numbers[column]

    def is_numeric(self, column: Column) -> bool:
        """Whether a column is meant to hold numbers, however many of its cells are mistyped."""
        if units.is_unit(column.stated_unit):
            return True
        kinds = self.read(column).kinds
        numbers = np.isin(kinds, [Kind.NUMBER, Kind.AMBIGUOUS]).sum()
        words = column.cells.filter(kinds == Kind.TEXT)
        if not numbers:
            return False
        attempts = words.str.contains(NUMBER_LIKE).sum()
        return bool(numbers + attempts >= len(words) - attempts) or all(map(is_date, words[:100]))

    def why_not(self, column: Column, row: int) -> str:
        """Why a cell gives no number: "PL is 'NP'"."""
        return f"{column.name} {reason(column.cells[row], self.read(column).kinds[row], column.stated_unit)}"

    def refuse(self, column: Column, faulty: Array) -> None:
        """Raise an error for the first of the cells marked as faulty, if there is one."""
        if len(rows := np.flatnonzero(faulty)):
            first, more = int(rows[0]), len(rows) - 1
            others = (
                f" See also {counted(more, 'more cell')}: {listed(map(self.place, rows[1:]), more)}."
                if more
                else ""
            )
            raise ShearcastError(
                f"{self.source}, {self.place(first)}: column {self.why_not(column, first)}.{others}"
            )

    def plain_text(self, column: Column) -> pl.Series:
        """A column's cells as typed, except that numbers in any other notation are in the plain one."""
        if not self.is_numeric(column):
            return column.cells
        typed = column.cells.cast(pl.Float64, strict=False)
        read = self.read(column)
        self.note(*read.notes)
        changed = np.flatnonzero((read.kinds == Kind.NUMBER) & (read.values != typed.to_numpy()))
        plain = as_text(pl.Series(read.values[changed]))
        return column.cells.clone().scatter(changed, plain) if len(changed) else column.cells

    def _resolve(self, column: Column | str) -> Column:
        return self.column(column) if isinstance(column, str) else column

    @cached_property
    def _marks_seen(self) -> list[str]:
        """In the measurements only: sample 1.2 has no decimal mark."""
        marks: set[str] = set()
        for column in self.columns:
            values = column.digits.values
            if 2 * np.isfinite(values).sum() >= (column.cells != "").sum() and not roles.is_identifier(
                column, values
            ):
                marks |= column.digits.decimal_marks()
        return list(marks)

    def _decimal_mark(self, column: Column) -> str:
        if len(self._marks_seen) == 1:
            return self._marks_seen[0]
        return "." if self.points_are_usual and not column.cells.str.contains(",").any() else ""
