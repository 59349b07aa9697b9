import datetime
import shutil
import subprocess

import pytest
import xlsxwriter

from lab_tables import HEADER, ROWS, assert_reads_as_clean
from shearcast import ShearcastError
from shearcast.tables import read_dataset, read_table

CLEAN = [HEADER, *ROWS]


def workbook(folder, hidden=(), **sheets):
    path = folder / "lab.xlsx"
    with xlsxwriter.Workbook(path, {"default_date_format": "d mmm"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for index, row in enumerate(rows):
                sheet.write_row(index, 0, row)
            if name in hidden:
                sheet.hide()
    return path


@pytest.fixture(scope="module")
def formatted(tmp_path_factory):
    """On the second sheet and offset, with merged sites, percent formats and numbers stored as text."""
    path = tmp_path_factory.mktemp("workbooks") / "lab.xlsx"
    with xlsxwriter.Workbook(path) as book:
        book.add_worksheet("Read me").write_column(0, 0, ["Revision", 3])
        sheet = book.add_worksheet("Results")
        sheet.merge_range(1, 2, 1, 6, "Laboratory results")
        sheet.write_row(3, 2, HEADER)
        scaled, labelled = (book.add_format({"num_format": code}) for code in ("0.0%", '0"%"'))
        for index, (_, depth, water, limit, su) in enumerate(ROWS, start=4):
            sheet.write(index, 3, str(depth).replace(".", ",") if index % 2 else depth)
            sheet.write(index, 4, round(water / 100, 3), scaled)
            sheet.write(index, 5, limit, labelled)
            sheet.write_formula(index, 6, f"={su}*1", None, su)
        for first, last in [(0, 2), (3, 5), (6, 7)]:
            sheet.merge_range(first + 4, 2, last + 4, 2, ROWS[first][0])
    return path


def test_a_formatted_workbook(formatted):
    notes = assert_reads_as_clean(formatted)
    assert "Read sheet 'Results', and not 'Read me'" in notes
    assert "8 percent-formatted cells" in notes
    assert read_table(formatted).place(0) == "row 5"


@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
@pytest.mark.parametrize("kind", ["xls", "ods"])
def test_as_libreoffice_saves_it(formatted, kind):
    profile = f"-env:UserInstallation={(formatted.parent / 'profile').as_uri()}"
    command = [
        "soffice",
        profile,
        "--headless",
        "--convert-to",
        kind,
        "--outdir",
        formatted.parent,
        formatted,
    ]
    subprocess.run(command, check=True, capture_output=True)
    assert "8 percent-formatted cells" in assert_reads_as_clean(formatted.with_suffix(f".{kind}"))


def test_a_percent_format_gives_its_unit_to_a_bare_heading_or_is_refused(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "lab.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["w", "n [-]"])
        sheet.write_row(1, 0, [0.07, 0.4], book.add_format({"num_format": 9}))
    table = read_table(tmp_path / "lab.xlsx")
    assert (table.column("w").unit, table.numbers("w").tolist()) == ("%", [7])
    with pytest.raises(ShearcastError, match="row 2: column n is '40%'"):
        table.numbers("n")


def test_a_stored_number_is_never_in_thousands(tmp_path):
    table = read_table(workbook(tmp_path, Data=[["rho", "w"], [1.855, "31,5"], [1 / 3, "30,5"]]))
    assert table.numbers("rho").tolist() == pytest.approx([1.855, 1 / 3], rel=1e-15)


def test_numbers_that_became_dates(tmp_path):
    rows = [
        ["Depth", "w", "su"],
        *([datetime.date(2026, 5, day), day + 30, day] for day in (1, 2, 3)),
        [14.5, 9, 9],
    ]
    with pytest.raises(ShearcastError, match=r"row 2: column Depth is '2026-05-01', a date.* row 3, row 4"):
        read_dataset(workbook(tmp_path, Data=rows), ["su"])


def test_an_error_in_a_formula_is_named(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "lab.xlsx") as book:
        sheet = book.add_worksheet()
        for index, row in enumerate(CLEAN):
            sheet.write_row(index, 0, row)
        sheet.write_formula(2, 4, "=1/0", None, "#DIV/0!")
    assert read_dataset(tmp_path / "lab.xlsx", ["su"]).left_out == [("row 3", "su is '#DIV/0!'")]


def test_two_sheets_that_both_fit(tmp_path):
    path = workbook(tmp_path, Draft=CLEAN[:4], Final=CLEAN)
    with pytest.raises(ShearcastError, match=r"2 sheets: 'Draft', 'Final'\. Choose one with --sheet"):
        read_dataset(path, ["su"])
    assert_reads_as_clean(path, sheet="final")
    with pytest.raises(ShearcastError, match=r"no sheet 'Last'\. Its sheets are: Draft, Final"):
        read_table(path, "Last")


def test_the_sheet_with_the_target_is_chosen_and_a_hidden_one_is_not(tmp_path):
    path = workbook(
        tmp_path, hidden=["Old"], Grading=[row[:3] for row in CLEAN], Old=CLEAN[:4], Empty=[], Lab=CLEAN
    )
    assert "'Old' (hidden)" in assert_reads_as_clean(path)
    assert len(read_table(path, "Old")) == 3


def test_damaged_and_empty_workbooks(tmp_path, formatted):
    content = formatted.read_bytes()
    for damaged in (content[: len(content) // 2], b"\xd0\xcf\x11\xe0" + bytes(600)):
        (tmp_path / "cut.xlsx").write_bytes(damaged)
        with pytest.raises(ShearcastError, match=r"Cannot read cut\.xlsx"):
            read_table(tmp_path / "cut.xlsx")
    with pytest.raises(ShearcastError, match="is empty"):
        read_table(workbook(tmp_path, First=[], Second=[]))
