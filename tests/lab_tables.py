"""A small synthetic laboratory table, and ways to save it."""

import csv
import io

from shearcast.tables import read_dataset

HEADER = ["Site", "Depth [m]", "w [%]", "LL [%]", "su [kPa]"]
ROWS = [
    ["Östra kaj", 1.5, 41.2, 58, 22.5],
    ["Östra kaj", 3.0, 38.9, 61, 31.0],
    ["Östra kaj", 4.5, 35.1, 49, 44.25],
    ["Pré Vert", 2.2, 27.4, 43, 68.0],
    ["Pré Vert", 6.4, 24.0, 39, 95.5],
    ["Pré Vert", 8.1, 22.7, 41, 120.0],
    ["Depot", 1.1, 55.3, 77, 14.8],
    ["Depot", 5.7, 49.6, 72, 26.1],
]


def as_csv(rows, separator=",", mark=".", **options):
    text = io.StringIO()
    cells = [
        [str(cell).replace(".", mark) if isinstance(cell, float) else cell for cell in row] for row in rows
    ]
    csv.writer(text, delimiter=separator, **{"lineterminator": "\n", **options}).writerows(cells)
    return text.getvalue()


def saved(folder, content, name="lab.csv", encoding="utf-8"):
    """`content` is text, or rows to write as CSV."""
    path = folder / name
    path.write_bytes((content if isinstance(content, str) else as_csv(content)).encode(encoding))
    return path


def assert_reads_as_clean(path, sites=True, **options):
    """Returns the notes as one string."""
    data = read_dataset(path, ["su"], **options)
    assert [*data.inputs, *data.targets] == HEADER[1:]
    assert data.inputs.join(data.targets).to_numpy().tolist() == [row[1:] for row in ROWS]
    if sites:
        assert list(data.groups) == [row[0] for row in ROWS]
    return " ".join(data.notes)
