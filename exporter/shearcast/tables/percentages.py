"""Which cells of a sheet are shown as percentages. Such a cell reads 35 % and holds 0.35.

Calamine gives values without their formats, so each kind of workbook is asked by a library that has them.
"""

import io
import re
import warnings
from collections.abc import Iterator
from itertools import product
from xml.etree import ElementTree
from zipfile import ZipFile, is_zipfile

Cell = tuple[int, int]


def percent_cells(content: bytes, sheet: str) -> Iterator[Cell]:
    """Each as (row, column), from (0, 0)."""
    if not is_zipfile(io.BytesIO(content)):
        return _in_xls(content, sheet)
    archive = ZipFile(io.BytesIO(content))
    if "content.xml" in archive.namelist():
        return _in_ods(archive.read("content.xml"), sheet)
    styles = b"".join(archive.read(name) for name in archive.namelist() if name.endswith("styles.xml"))
    # 9 and 10 are the built-in percent formats.
    return _in_xlsx(content, sheet) if re.search(rb"""%|numFmtId=["'](9|10)["']""", styles) else iter(())


def _scales(number_format: str | None) -> bool:
    """A percent sign in quotes or after a backslash is only a label."""
    return "%" in re.sub(r'"[^"]*"|[\\_*].', "", number_format or "")


def _in_xlsx(content: bytes, sheet: str) -> Iterator[Cell]:
    import openpyxl

    with warnings.catch_warnings(action="ignore"):  # about features that it would lose on saving
        cells = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)[sheet]
        cells.reset_dimensions()
        for row in cells.iter_rows():
            for cell in row:
                if cell.value is not None and _scales(cell.number_format):
                    yield cell.row - 1, cell.column - 1


def _in_xls(content: bytes, sheet: str) -> Iterator[Cell]:
    import xlrd

    book = xlrd.open_workbook(file_contents=content, formatting_info=True, logfile=io.StringIO())
    scaled = [_scales(book.format_map[style.format_key].format_str) for style in book.xf_list]
    cells = book.sheet_by_name(sheet)
    return (at for at in product(range(cells.nrows), range(cells.ncols)) if scaled[cells.cell_xf_index(*at)])


def _in_ods(document: bytes, sheet: str) -> Iterator[Cell]:
    if b"percentage" not in document:
        return
    table, office = (f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}" for name in ("table", "office"))
    sheets = ElementTree.fromstring(document).iter(f"{table}table")
    top = 0
    for row in next(each for each in sheets if each.get(f"{table}name") == sheet).iter(f"{table}table-row"):
        bottom, left = top + int(row.get(f"{table}number-rows-repeated", 1)), 0
        for cell in row:
            right = left + int(cell.get(f"{table}number-columns-repeated", 1))
            if cell.get(f"{office}value-type") == "percentage":
                yield from product(range(top, bottom), range(left, right))
            left = right
        top = bottom
