"""Text files: bytes to text, and text to a Grid."""

import csv
import io
import re
import unicodedata

import chardet
import numpy as np
import polars as pl

from shearcast.errors import ShearcastError
from shearcast.model import Array
from shearcast.tables.grid import PADDING, Grid, check_size

# A table has too few letters to tell more code pages apart: with 1250 or 1251, Mg/m³ is often misread.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252", "gb18030")
# A mark that is also found inside cells comes after those that are not.
_SEPARATORS = "\t;|, "
_CELL_END, _ROW_END = "\x1f", "\x1e"


def decode(content: bytes, source: str) -> str:
    """The text, with composed accents and one kind of line end."""
    encoding = chardet.detect(content, include_encodings=_ENCODINGS, max_bytes=len(content))["encoding"]
    if encoding is None:
        raise ShearcastError(f"{source} is neither plain text nor a workbook. Save it as CSV or xlsx.")
    text = io.TextIOWrapper(io.BytesIO(content), encoding, errors="replace").read()
    return unicodedata.normalize("NFC", text)


def split_text(text: str, source: str) -> Grid:
    if re.match(r'(?i)\s*(<(html|table|!doctype|\?xml)|(\[\s*)?\{\s*")', text[:1000]):
        raise ShearcastError(f"{source} is HTML, XML or JSON. Save the table as CSV or xlsx.")
    check_size(source, rows=text.count("\n"))
    if declared := re.match(r'"?sep=([!#-~\t])"?[,;]* *(?=\n)', text, flags=re.IGNORECASE):
        separator, text = declared[1], text[declared.end() :]
    else:
        separator = _find_separator(text[: 1 << 16].split("\n")[:300])
    cell_end, row_end = separator, "\n"
    if '"' in text or separator == " ":
        text, cell_end, row_end = _unquote(text, separator, source), _CELL_END, _ROW_END
    content = (text if text.endswith(row_end) else text + row_end).encode()
    widths = _count_by_row(content, cell_end, row_end) + 1
    breaks = _count_by_row(content, "\n", row_end) if row_end != "\n" else np.zeros_like(widths)
    lines = np.cumsum(breaks + 1) - breaks
    width = int(widths.max())
    if width > 50:  # a spreadsheet may pad each row with thousands of empty cells
        rows = (row.rstrip(cell_end.encode()) for row in content.split(row_end.encode()))
        content = row_end.encode().join(rows)
        width = int(_count_by_row(content, cell_end, row_end).max()) + 1
    check_size(source, rows=len(widths) - 1, columns=width)
    cells = pl.read_csv(
        (cell_end.join(map(str, range(width))) + row_end).encode() + content,
        separator=cell_end,
        eol_char=row_end,
        quote_char=None,
        infer_schema=False,
        empty_string_is_null=False,
    ).fill_null("")
    del content
    if any(mark in text for mark in PADDING if mark not in (cell_end, row_end)):
        cells = cells.select(pl.all().str.strip_chars(PADDING))
    grid = Grid(source, cells, lines, widths=widths, separator=separator)
    if separator != " " and breaks.any():
        _check_quotes_hide_no_row(grid, breaks > 0)
    return grid


def _count_by_row(content: bytes, mark: str, row_end: str) -> Array:
    others = bytes(code for code in range(256) if chr(code) not in (mark, row_end))
    marks = np.frombuffer(content.translate(None, others), dtype=np.uint8)
    return np.diff(np.flatnonzero(marks == ord(row_end)), prepend=-1) - 1


def _find_separator(lines: list[str]) -> str:
    """The first of the usual marks that sets a number apart on most lines where any of them does."""
    lines_with = {mark: sum(mark in line for line in lines) for mark in _SEPARATORS.strip(" ")}
    commonest = max(lines_with, key=lines_with.__getitem__)
    if sum(lines_with.values()) == lines_with[commonest] > len(lines) / 2:
        return commonest  # it has no rival
    number = re.compile(r" *[-+−]?[.,]?\d(?:[\d.,'\s]{0,20}\d)?(?:[eE][-+]?\d+| ?[%°a-zA-Z]{1,3})? *")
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
        score = lines_with
    best = max(score.values())
    return next(mark for mark in score if 2 * score[mark] > best) if best else ","


def _unquote(text: str, separator: str, source: str) -> str:
    """The text with its quotes resolved, so that only _CELL_END and _ROW_END divide it."""
    text = text.replace(_CELL_END, " ").replace(_ROW_END, " ")
    if separator == " ":
        # A unit in brackets stays with the name before it.
        text = re.sub(r"(?<! ) +$|(?<![\])\s]) +(?=[\[(])", "", text, flags=re.MULTILINE)
    else:
        text = re.sub(rf'" +(?={re.escape(separator)}|\n|$)', '"', text)
    # Strict, so that a quote left open is an error and does not swallow the rows after it.
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    rows: list[str] = []
    try:
        rows.extend(map(_CELL_END.join, reader))
    except csv.Error as error:
        line = 1 + len(rows) + sum(row.count("\n") for row in rows)
        problem = "a cell starts with a quotation mark and does not end with one"
        raise ShearcastError(f"{source}, line {line}: {problem}.") from error
    return _ROW_END.join(rows)


def _check_quotes_hide_no_row(grid: Grid, has_breaks: Array) -> None:
    """Two stray quotes, such as ditto marks, make one cell of all that lies between them."""
    tall = grid.where(has_breaks)
    for row, cells in enumerate(tall.cells.iter_rows()):
        for parts in (cell.split(grid.separator) for cell in cells):
            if (
                len(parts) >= len(cells) > 1
                and 2 * sum(part[:1].isdigit() for part in parts) >= len(cells) - 1
            ):
                raise tall.error(row, "a quotation mark joins this line to the next. Remove it or double it.")
