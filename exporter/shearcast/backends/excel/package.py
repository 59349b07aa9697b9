"""The last steps on the .xlsx archive: add the long lists of numbers, and store each formula's result."""

import io
import re
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from xml.sax.saxutils import escape

import formualizer
from xlsxwriter.utility import xl_cell_to_rowcol, xl_col_to_name

_MOST_ADDRESSED_CELLS = 1_500_000
_FORMULA_CELL = re.compile(r'(?P<start><c r="(?P<address>\w+)"[^>]*)>(?P<formula><f\b[^<]*</f>)<v>0</v>')
_LOAD_LIMITS = {"max_part_bytes": 2**30, "max_expanded_bytes": 2**31}
_ERRORS = {"Num": "#NUM!", "Na": "#N/A"}


@dataclass(frozen=True)
class Numbers:
    """Rows that go just before the last row of a sheet. XlsxWriter would take ten times as long over them."""

    first_row: int
    rows: Sequence[Sequence[float]]

    def added_to(self, sheet: bytes, *, addressed: bool) -> bytes:
        starts = [
            f'<c r="{xl_col_to_name(n)}{{0}}">' if addressed else "<c>" for n in range(len(self.rows[0]))
        ]
        cells = "".join(f"{start}<v>{{{n}}}</v></c>" for n, start in enumerate(starts, 1))
        line = f'<row r="{{0}}">{cells}</row>'
        rows = "".join(line.format(n, *row) for n, row in enumerate(self.rows, self.first_row + 1))
        head, last_row, tail = sheet.rpartition(b"<row ")
        return head + rows.encode() + last_row + tail


def finish(archive: bytes, sheets: Mapping[str, Numbers | None]) -> bytes:
    """`sheets` has each sheet's name, in order, with its list if it has one."""
    with zipfile.ZipFile(io.BytesIO(archive)) as source:
        parts = {name: source.read(name) for name in source.namelist()}
    paths = {name: f"xl/worksheets/sheet{number}.xml" for number, name in enumerate(sheets, 1)}
    lists = {paths[name]: numbers for name, numbers in sheets.items() if numbers}
    # A cell's address is optional, and two thirds of a large file. Others keep it, as some tools need it.
    addressed = sum(len(n.rows) * len(n.rows[0]) for n in lists.values()) <= _MOST_ADDRESSED_CELLS
    parts |= {path: numbers.added_to(parts[path], addressed=addressed) for path, numbers in lists.items()}

    # Previews, Protected View and LibreOffice show the stored results. formualizer can store them itself,
    # but not in files as large as ours may be.
    workbook = calculated(_pack(parts, level=1))
    for name, path in paths.items():
        if path not in lists:
            parts[path] = _FORMULA_CELL.sub(
                partial(_with_result, workbook, name), parts[path].decode()
            ).encode()
    return _pack(parts, level=6)


def calculated(archive: bytes) -> formualizer.Workbook:
    workbook = formualizer.Workbook.from_bytes(archive, config=one_thread(), load_limits=_LOAD_LIMITS)
    workbook.evaluate_all()
    return workbook


def one_thread() -> formualizer.WorkbookConfig:
    """The same sums on any machine; and on a table this short, threads cost more than they save."""
    settings = formualizer.EvaluationConfig()
    settings.enable_parallel = False
    return formualizer.WorkbookConfig(eval_config=settings, enable_changelog=False)


def _with_result(workbook: formualizer.Workbook, sheet: str, cell: re.Match[str]) -> str:
    row, column = xl_cell_to_rowcol(cell["address"])
    match workbook.get_value(sheet, row + 1, column + 1):
        case bool() as truth:
            kind, text = "b", str(int(truth))
        case float() | int() as number:
            kind, text = "n", repr(number)
        case {"kind": error}:
            kind, text = "e", _ERRORS.get(error, "#VALUE!")
        case words:
            kind, text = "str", escape("".join(c if c.isprintable() else " " for c in words or ""))
    return f'{cell["start"]} t="{kind}">{cell["formula"]}<v>{text}</v>'


def _pack(parts: Mapping[str, bytes], level: int) -> bytes:
    result = io.BytesIO()
    with zipfile.ZipFile(result, "w") as target:
        for name, content in parts.items():
            entry = zipfile.ZipInfo(name)  # dated 1980
            entry.create_system = 0  # or the bytes differ between Windows and Linux
            target.writestr(entry, content, zipfile.ZIP_DEFLATED, level)
    return result.getvalue()
