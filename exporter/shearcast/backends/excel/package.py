"""The last steps on the .xlsx archive: add the long lists of numbers, and store each formula's result."""

import io
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import formualizer
from xlsxwriter.utility import xl_col_to_name

_MOST_ADDRESSED_CELLS = 1_500_000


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


def finish(archive: bytes, lists: Mapping[str, Numbers]) -> bytes:
    """`lists` gives the numbers for each part of the archive that needs them."""
    written = _unpack(archive)
    whole = written | {
        part: numbers.added_to(written[part], addressed=True) for part, numbers in lists.items()
    }
    # Previews, Protected View and LibreOffice show the stored results.
    parts = _unpack(formualizer.recalculate_xlsx_bytes(_pack(whole, level=1))["bytes"])
    if sum(len(numbers.rows) * len(numbers.rows[0]) for numbers in lists.values()) > _MOST_ADDRESSED_CELLS:
        # A cell's address is optional, and two thirds of a large file. Smaller files keep it for the tools
        # that insist on it, such as the call above.
        parts |= {part: numbers.added_to(written[part], addressed=False) for part, numbers in lists.items()}
    return _pack(parts, level=6)


def _unpack(archive: bytes) -> dict[str, bytes]:
    with zipfile.ZipFile(io.BytesIO(archive)) as source:
        return {name: source.read(name) for name in source.namelist()}


def _pack(parts: Mapping[str, bytes], level: int) -> bytes:
    result = io.BytesIO()
    with zipfile.ZipFile(result, "w") as target:
        for name, content in parts.items():
            entry = zipfile.ZipInfo(name)  # dated 1980
            entry.create_system = 0  # or the bytes differ between Windows and Linux
            target.writestr(entry, content, zipfile.ZIP_DEFLATED, level)
    return result.getvalue()
