"""The one way in: any supported file to a Table. The kind of file is told by its content, not its name."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from shearcast.errors import ShearcastError
from shearcast.files import PathLike
from shearcast.tables import ags
from shearcast.tables.delimited import decode, split_text
from shearcast.tables.grid import MAX_BYTES, check_size
from shearcast.tables.header import ROWS_SEARCHED, find_header
from shearcast.tables.layout import lay_out
from shearcast.tables.names import Heading, key, matches
from shearcast.tables.numbers import NUMBER_LIKE
from shearcast.tables.phrases import listed
from shearcast.tables.table import Table
from shearcast.tables.workbook import OLE, ZIP, Workbook


def read_table(path: PathLike, sheet: str | None = None, wanted: Sequence[str] = ()) -> Table:
    """Read a CSV, TSV, xlsx, xls, ods or AGS4 file. `wanted` names columns, to tell which sheet is meant."""
    source, content = Path(path).name, _content(path)
    if content.startswith((ZIP, OLE)):
        return _from_workbook(Workbook(content, source), source, sheet, wanted)
    if sheet is not None:
        raise ShearcastError(f"{source} is not a workbook, so it has no sheet {sheet!r}.")
    text = decode(content, source)
    del content
    return ags.join({source: text}) if ags.is_ags(text) else lay_out(split_text(text, source))


def read_ags(paths: Sequence[PathLike]) -> Table:
    """One table of the strength tests in several AGS4 files."""
    texts = {}
    for path in map(Path, paths):
        source = str(path) if path.name in texts else path.name
        texts[source] = decode(_content(path), source)
        if not ags.is_ags(texts[source]):
            raise ShearcastError(f"{source} is not an AGS4 file. Only those can be read several at a time.")
    return ags.join(texts)


def _content(path: PathLike) -> bytes:
    path = Path(path)
    try:
        check_size(path.name, size=path.stat().st_size)
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)  # a pipe has no size to ask for
    except OSError as error:
        raise ShearcastError(f"Cannot read {path}: {error.strerror}.") from error
    check_size(path.name, size=len(content))
    if not content:
        raise ShearcastError(f"{path.name} is empty.")
    return content


def _from_workbook(book: Workbook, source: str, sheet: str | None, wanted: Sequence[str]) -> Table:
    if sheet is not None:
        found = [sheet] if sheet in book.names else [name for name in book.names if key(name) == key(sheet)]
        if len(found) != 1:
            raise ShearcastError(
                f"{source} has no sheet {sheet!r}. Its sheets are: {listed(book.names, most=40)}."
            )
        return lay_out(book.grid(found[0]))
    found = book.visible or book.names
    if len(found) > 1:
        promise = {name: _promise(book, name, wanted) for name in found}
        best = max(promise.values())
        found = [name for name in found if promise[name] == best][: None if any(best) else 1]
    if len(found) != 1:
        sheets = listed(map(repr, found), most=40)
        raise ShearcastError(
            f"{source} has a table on {len(found)} sheets: {sheets}. Choose one with --sheet."
        )
    grid = book.grid(found[0])
    if others := [
        repr(name) + ("" if name in book.visible else " (hidden)") for name in book.names if name != found[0]
    ]:
        grid.notes.insert(0, f"Read sheet {found[0]!r}, and not {listed(others)}.")
    return lay_out(grid)


def _promise(book: Workbook, sheet: str, wanted: Sequence[str]) -> tuple[bool, bool, bool]:
    """Signs that a sheet is the one meant, strongest first. A tie is for the user to settle."""
    grid = book.preview(sheet, ROWS_SEARCHED).without_empty_rows()
    numbers = grid.cells.select(pl.sum_horizontal(pl.all().str.contains(NUMBER_LIKE))).to_series()
    if not numbers.sum():
        return False, False, False
    try:
        headings = find_header(grid).headings
    except ShearcastError:
        headings = []
    named = bool(wanted) and all(matches(Heading.parse(name), headings) for name in wanted)
    return named, named or bool((numbers >= 2).any()), True
