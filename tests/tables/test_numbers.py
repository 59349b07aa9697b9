"""Cells to numbers, and names to columns."""

import numpy as np
import pytest

from lab_tables import as_csv, saved
from shearcast import ShearcastError
from shearcast.tables import read_table


def column(tmp_path, cells, beside="7", separator=";", heading="x"):
    rows = [["other", heading], *([beside, cell] for cell in cells)]
    return read_table(saved(tmp_path, as_csv(rows, separator)))


@pytest.mark.parametrize(
    ("cells", "context", "values"),
    [
        (["1,850", "1,92"], {}, [1.85, 1.92]),
        (["1,850", "0,950"], {}, [1.85, 0.95]),
        (["1,850"], {"beside": "2,5"}, [1.85]),
        (["1,850"], {"beside": "2.5"}, [1850]),
        (["1.850"], {"beside": "2,5"}, [1850]),
        (["1.850"], {"beside": "2.5"}, [1.85]),
        (["1.850"], {"separator": ","}, [1.85]),
        (["1.850", "1.92"], {"beside": "2,5"}, [1.85, 1.92]),
        (["1,001", "950.5"], {}, [1001, 950.5]),
        (["1,850", "950"], {}, [1850, 950]),
        (["1,850", "2"], {}, [1.85, 2]),
        (["1,850"], {"heading": "x [g/cm³]"}, [1.85]),
        (["1.850", "1.234.567"], {}, [1850, 1234567]),
        (["1,234.5", "1.234,5", "1 234,5", "1\u202f234", "1'234.5"], {}, [1234.5] * 3 + [1234, 1234.5]),
        (["1,234.567", "1234,567"], {}, [1234.567, 1234.567]),
        (["−2,5", "+3", ",5", "1,5E-2", "5."], {}, [-2.5, 3, 0.5, 0.015, 5]),
        (["25 kPa", "30", "35kN/m²"], {"heading": "x [kPa]"}, [25, 30, 35]),
        (["２．７"], {}, [2.7]),
        (["TRUE", "false"], {}, [1, 0]),
    ],
)
def test_notations(tmp_path, cells, context, values):
    assert column(tmp_path, cells, **context).numbers("x").tolist() == values


@pytest.mark.parametrize(
    ("cells", "context"),
    [
        (["1,850", "1,920"], {}),
        (["1.850", "1.920"], {}),
        (["1,850"], {"separator": ","}),
        (["1,850", "40"], {}),
        (["1,850", "1.92", "1.87"], {"separator": ","}),
        (["1.850", "1,92"], {}),
        (["1.850"], {"beside": "2,5", "heading": "x [Mg/m3]"}),
    ],
)
def test_a_number_with_two_readings_is_refused(tmp_path, cells, context):
    with pytest.raises(ShearcastError, match=r"line 2: column x is '1.850', which could mean 1850 or 1\.85"):
        column(tmp_path, cells, **context).numbers("x", gaps=True)


def test_labels_settle_no_number(tmp_path):
    table = read_table(saved(tmp_path, "Sample;Note;x\n1.1;soft;1,850\n1.2;wet;1,920\n1.3;2.5;1,870\n"))
    with pytest.raises(ShearcastError, match="could mean 1850"):
        table.numbers("x")


def test_thousands_are_noted(tmp_path):
    table = column(tmp_path, ["1,850", "950.5"])
    table.numbers("x")
    assert table.notes == ["Read 1,850 in x as 1850, going by the rest of the file."]


@pytest.mark.parametrize(
    "mark", ["", "NP", "N.P.", "-", "–", "n/a", "NaN", ">150", "< 0,5", "35*", "#REF!", "inf"]
)
def test_a_mark_is_never_a_number(tmp_path, mark):
    table = column(tmp_path, ["1", mark])
    np.testing.assert_equal(table.numbers("x", gaps=True), [1, np.nan])
    with pytest.raises(ShearcastError, match="line 3: column x is"):
        table.numbers("x")


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        *(
            (cell, "not a number")
            for cell in ["3O.5", "1_000", "1.2.3", "12,34,5", "10²", "30-35", "1 2", "1e999", "5-"]
        ),
        *((cell, "a date") for cell in ["02.Jul", "2-Jul", "Mai 30", "02/07/2026", "2026-07-02"]),
        ("0.2 MPa", "the column is in kPa"),
        ("35%", "the column is in kPa"),
    ],
)
def test_other_text_is_an_error(tmp_path, cell, cause):
    with pytest.raises(ShearcastError, match=f"lab.csv, line 3: column x is .*{cause}"):
        column(tmp_path, ["1", cell], heading="x [kPa]").numbers("x", gaps=True)


@pytest.mark.parametrize("cells", [["35%", "0.4"], ["35 kPa", "0.4 MPa"]])
def test_cells_that_disagree_about_the_unit(tmp_path, cells):
    with pytest.raises(ShearcastError, match=r"line \d: column x is"):
        column(tmp_path, cells).numbers("x")


def test_the_letter_o_is_not_a_degree_sign(tmp_path):
    with pytest.raises(ShearcastError, match="line 3: column x is '3O'"):
        column(tmp_path, ["28º", "3O"], heading="x [°]").numbers("x")


def headed(tmp_path, *headings):
    return read_table(saved(tmp_path, [headings, range(len(headings))]))


@pytest.mark.parametrize(
    ("heading", "name"),
    [
        (" SU  [KPA]", "su [kPa]"),
        ("su_kPa", "su"),
        ("su (kN/m²)", "su_kPa"),
        ("S_u:", "su"),
        ("φ′ [°]", "phi' [deg]"),
        ("Bulk density g/cm3", "bulk_density_Mg_m3"),
        ("Liquid limit (LL) [%]", "LL"),
        ("'=1+1", "=1+1"),
    ],
)
def test_names_that_mean_the_same(tmp_path, heading, name):
    assert headed(tmp_path, "other", heading).numbers(name).tolist() == [1]


@pytest.mark.parametrize(
    ("heading", "name"),
    [
        ("c'", "c"),
        ("rho_s", "rho"),
        ("w (fraction)", "w [%]"),
        ("su_min", "su"),
        ("D1.5", "D15"),
        ("w (final)", "w (initial)"),
    ],
)
def test_names_that_do_not(tmp_path, heading, name):
    assert headed(tmp_path, "other", heading).find(name) is None


def test_case_and_unit_choose_between_columns(tmp_path):
    table = headed(tmp_path, "E", "e", "z [ft]", "z [m]")
    assert [table.numbers(name)[0] for name in ("e", "E", "z [m]")] == [1, 0, 3]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("w", "more than one column for 'w'"),
        ("Dpeth", "Did you mean 'depth_ft'"),
        ("us", "Did you mean 'su'"),
        ("Depth [m]", "depth_ft is in ft, but m is needed"),
        ("su_MPa", "su is in kPa, but MPa is needed"),
    ],
)
def test_a_name_that_does_not_fit(tmp_path, name, message):
    with pytest.raises(ShearcastError, match=message):
        headed(tmp_path, "w [%]", "w [%]", "depth_ft", "su [kPa]").column(name)
