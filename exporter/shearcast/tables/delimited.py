"""Text files: bytes to text, and text to a Grid."""

import csv
import io
import re
import unicodedata
from typing import Any

import chardet
import numpy as np
import polars as pl

from shearcast.errors import ShearcastError
from shearcast.model import Array
from shearcast.tables.grid import MAX_ROWS, PADDING, Grid, check_size

# A table has too few letters to tell more code pages apart: with 1250 or 1251, Mg/m³ is often misread.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252", "cp1254", "gb18030")
# A mark that is also found inside cells comes after those that are not.
_SEPARATORS = "\t;|, "
_CELL_END = "\x1f"
_BLOCK = 1 << 16


def decode(content: bytes, source: str) -> str:
    """The text, with composed accents and one kind of line end."""
    encoding = chardet.detect(content, include_encodings=_ENCODINGS, max_bytes=len(content))["encoding"]
    if encoding is None:
        raise ShearcastError(f"{source} is neither plain text nor a workbook. Save it as CSV or xlsx.")
    text = io.TextIOWrapper(io.BytesIO(content), encoding, errors="replace").read()
    return unicodedata.normalize("NFC", text)


def split_text(text: str, source: str) -> Grid:
    if declared := re.match(r'"?sep=(.)"?[,;]* *(?=\n)', text, flags=re.IGNORECASE):
        separator, text = declared[1], text[declared.end() :]
    else:
        separator = _find_separator(text[:_BLOCK].split("\n")[:300])
    if separator == " ":
        text = re.sub(r" +$| +(?=[\[(][^ \n]*[\])](?: +[^ \n\[(]| *$))", "", text, flags=re.MULTILINE)
    if '"' in text or separator == " ":
        records, lines = _unquote(text, separator, source)
        cell_end = _CELL_END
    else:
        check_size(source, rows=text.count("\n"))
        records = pl.Series([text]).str.split("\n")[0]
        lines, cell_end = np.arange(1, len(records) + 1), separator
    widths = records.str.count_matches(cell_end, literal=True).to_numpy() + 1
    width = int(widths.max())
    if width > 50:  # a spreadsheet may pad each row with thousands of empty cells
        records = records.str.strip_chars_end(cell_end)
        width = int(records.str.count_matches(cell_end, literal=True).to_numpy().max()) + 1
    check_size(source, rows=len(records) - 1, columns=width)
    cells = records.str.splitn(cell_end, width).struct.unnest().fill_null("")
    if any(mark in text for mark in PADDING if mark not in (separator.strip(" "), "\n")) or '"' in text:
        cells = cells.select(pl.all().str.strip_chars(PADDING))
    return Grid(source, cells, lines, widths=widths, separator=separator)


def _find_separator(lines: list[str]) -> str:
    """The first of the usual marks that sets a number apart on most lines where any of them does."""
    number = re.compile(r" *[-+]?[\d.,]*\d(?:[eE][-+]?\d+)? *")
    lines = [
        re.sub(r'"[^"]*"', lambda cell: "0" if number.fullmatch(cell[0][1:-1]) else "x", line)
        for line in lines
    ]
    score = {
        mark: sum(mark in line.strip(" ") and any(map(number.fullmatch, line.split(mark))) for line in lines)
        for mark in _SEPARATORS
    }
    if 2 * score[" "] <= sum(bool(re.search(r"\d", line)) for line in lines):
        del score[" "]
    if not any(score.values()):
        score = {mark: sum(mark in line for line in lines) for mark in _SEPARATORS.strip(" ")}
    best = max(score.values())
    return next(mark for mark in score if 2 * score[mark] > best) if best else ","


def _unquote(text: str, separator: str, source: str) -> tuple[pl.Series, Array]:
    """Each row with its quotes resolved and _CELL_END between its cells, and the line where it starts."""
    # Strict, so that a quote left open is an error and does not swallow the rows after it.
    if separator != " ":
        text = re.sub(rf'" +(?={re.escape(separator)}|\n)', '"', text)
    source_lines = (line[0] for line in re.finditer(r".*\n|.+", text.replace(_CELL_END, " ")))
    reader: Any = csv.reader(source_lines, delimiter=separator, skipinitialspace=True, strict=True)
    records, ends = [], [0]
    try:
        for row in reader:
            records.append(_CELL_END.join(row))
            ends.append(reader.line_num)
            if len(records) > MAX_ROWS + 1:
                check_size(source, rows=text.count("\n"))
    except csv.Error as error:
        problem = "a cell starts with a quotation mark and does not end with one"
        raise ShearcastError(f"{source}, line {ends[-1] + 1}: {problem} ({error}).") from error
    lines = np.array(ends[:-1]) + 1
    joined = pl.Series(records or [""], dtype=pl.String)
    for row in np.flatnonzero(np.diff(ends) > 1):
        _check_not_swallowing(records[row], separator, f"{source}, line {lines[row]}")
    return joined, lines if records else np.ones(1, dtype=int)


def _check_not_swallowing(record: str, separator: str, place: str) -> None:
    """Two stray quotes, such as ditto marks, make one cell of all that lies between them."""
    row = record.split(_CELL_END)
    if len(row) > 2 and any(
        "\n" in cell and len(re.findall(rf"{re.escape(separator)} *\d", cell)) >= max(2, len(row) // 2)
        for cell in row
    ):
        raise ShearcastError(
            f"{place}: a quotation mark joins this line to the next. Remove it or double it."
        )
