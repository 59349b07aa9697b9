"""The runner notices a change wherever a user would get a number from."""

import pytest

from excel.workbooks import cells, content_of, judged, opened, saved
from sample_models import probed


def after(change, name, folder):
    workbook = opened(content_of(name))
    change(workbook)
    return judged(probed(name), saved(workbook), folder)


def test_edited_text_and_a_typed_sample_still_pass(tmp_path):
    def change(workbook):
        workbook["About"]["A1"] = "Our model"
        cells(workbook, "inputs")[4][0].value = 12

    assert after(change, "tanh", tmp_path).outcome == "passed"


@pytest.mark.parametrize(
    ("name", "row", "column"),
    [
        ("outputs", 49, 0),
        ("bounds", 17, 1),
        ("sample_outputs", 0, 0),
        ("sample_bounds", 0, 1),
        ("working_entries", 0, 1),
        ("working_entries", 31, 2),
        ("working_steps", 0, 9),
        ("working_steps", 50, 9),
    ],
)
def test_a_formula_that_is_wrong_for_no_probe_is_caught(name, row, column, tmp_path):
    cell = cells(opened(content_of("tanh")), name)[row][column]

    def change(workbook):
        formula = cell.value[1:]
        workbook[cell.parent.title][cell.coordinate] = f"=IF(({formula})=12.3456,0,{formula})"

    check = after(change, "tanh", tmp_path)
    assert check.outcome == "failed"
    assert f"{cell.parent.title}!{cell.coordinate}" in check.detail


def test_a_number_typed_over_a_formula_is_caught(tmp_path):
    check = after(lambda workbook: setattr(cells(workbook, "outputs")[0][0], "value", 55), "tanh", tmp_path)
    assert "Table!G6 differs" in check.detail


def test_a_sample_sheet_that_shows_another_cell_is_caught(tmp_path):
    def change(workbook):
        cells(workbook, "sample_outputs")[0][0].value = cells(workbook, "sample_bounds")[0][1].value

    assert "the Sample sheet gives" in after(change, "tanh", tmp_path).detail


@pytest.mark.parametrize(
    ("name", "sheet", "cell", "step", "message"),
    [
        ("rbf", "Vectors", "C9", 0.01, "rows disagree"),
        ("forest", "Rules", "B40", 0.01, "rows disagree"),
        ("forest", "Cuts", "C9", 1e-9, "rows disagree"),
        ("forest", "Rules", "H40", 1, "checksum"),
        ("forest", "Model", "C7", 1.0, "wrong status"),
    ],
)
def test_a_changed_constant_is_caught(name, sheet, cell, step, message, tmp_path):
    def change(workbook):
        workbook[sheet][cell].value += step

    assert message in after(change, name, tmp_path).detail


def test_a_lost_name_or_a_damaged_file_fails(tmp_path):
    assert (
        "no range named outputs"
        in after(lambda book: book.defined_names.pop("outputs"), "linear", tmp_path).detail
    )
    assert "cannot be recalculated" in judged(probed("linear"), content_of("linear")[:999], tmp_path).detail
