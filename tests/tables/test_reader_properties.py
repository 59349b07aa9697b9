import csv
import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lab_tables import HEADER, ROWS, as_csv, saved
from shearcast import ShearcastError
from shearcast.tables import overview, read_dataset, read_table, write_csv


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("properties")


def matrices(cells):
    return st.integers(1, 4).flatmap(
        lambda width: st.lists(st.lists(cells, min_size=width, max_size=width), min_size=1, max_size=5)
    )


@settings(max_examples=60)
@given(matrices(st.floats(allow_nan=False, allow_infinity=False)))
def test_every_float_is_written_and_read_back_exactly(folder, rows):
    columns = {f"x{index}": np.array(cells) for index, cells in enumerate(zip(*rows, strict=True))}
    write_csv(folder / "out.csv", columns)
    table = read_table(folder / "out.csv")
    assert all(table.numbers(name).tolist() == values.tolist() for name, values in columns.items())


@settings(max_examples=150)
@given(
    matrices(st.integers(-(10**8), 10**8)),
    st.integers(1, 4),
    st.sampled_from(",;\t"),
    st.sampled_from([("", "."), ("", ","), (",", "."), (".", ","), (" ", ","), ("'", ".")]),
)
def test_a_number_in_any_locale_is_read_right_or_refused_as_ambiguous(
    folder, rows, decimals, separator, marks
):
    values = np.array(rows) / 10**decimals
    local = str.maketrans(dict(zip(",.", marks, strict=True)))
    cells = [["S", *(f"{value:,.{decimals}f}".translate(local) for value in row)] for row in values]
    names = [f"x{index}" for index in range(values.shape[1])]
    table = read_table(saved(folder, as_csv([["Site", *names], *cells], separator)))
    for name, expected in zip(names, values.T, strict=True):
        read = table.read(table.column(name)).values
        assert ((read == expected) | (np.isnan(read) & (decimals == 3))).all()


@settings(max_examples=100)
@given(
    st.lists(
        st.tuples(
            st.integers(0, 300), st.integers(0, 12), st.text(',;\t"\n\r .-e0159%#aN[]()\0é', max_size=4)
        ),
        max_size=5,
    )
)
def test_an_edited_file_is_read_or_refused_with_a_message(folder, edits):
    text = as_csv([HEADER, *ROWS])
    for start, length, insert in edits:
        text = text[:start] + insert + text[start + length :]
    try:
        data = read_dataset(saved(folder, text), ["su"])
    except ShearcastError as error:
        message = str(error)
    else:
        message = data.source
        assert np.isfinite(data.inputs.join(data.targets).to_numpy()).all()
    assert "lab.csv" in message


@settings(max_examples=150)
@given(st.binary(max_size=40) | st.text(',;\t"\n |.-019%#amé[]', max_size=40).map(str.encode))
def test_any_bytes_are_read_or_refused_with_a_message(folder, content):
    (folder / "lab.csv").write_bytes(content)
    try:
        table = read_table(folder / "lab.csv")
    except ShearcastError as error:
        message = str(error)
    else:
        message = table.source
        assert len(overview.describe(table)) == len(table.columns) > 0
    assert "lab.csv" in message


@settings(max_examples=60)
@given(st.lists(st.text('=+-@\t\r\n ,"1a(é', max_size=5), min_size=1, max_size=5))
def test_text_is_written_as_text(folder, cells):
    write_csv(folder / "out.csv", {cells[0]: cells, "number": [-1.5] * len(cells)})
    rows = list(csv.reader(io.StringIO((folder / "out.csv").read_bytes().decode("utf-8-sig"), newline="")))
    assert [row[1] for row in rows[1:]] == ["-1.5"] * len(cells)
    for cell, (written, _) in zip([cells[0], *cells], rows, strict=True):
        assert written in (cell, f"'{cell}")
        if len(written) > 1 and written[0] in "=+-@\t\r":
            assert np.isfinite(float(written))
