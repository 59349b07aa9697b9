import csv
import importlib.util
import sys

import pytest

from lab_tables import as_csv, saved
from shearcast import ShearcastError
from shearcast.tables import read_ags, read_table

needs_extra = pytest.mark.skipif(not importlib.util.find_spec("python_ags4"), reason="needs the ags extra")


def group(name, fields, units, *rows):
    """Each row starts with its hole, depth, sample and specimen."""
    headings = [
        "LOCA_ID",
        "SAMP_TOP",
        "SAMP_REF",
        "SPEC_REF",
        *(f"{name}_{field}" for field in fields.split()),
    ]
    data = (["DATA", *row.split(",")] for row in rows)
    return [["GROUP", name], ["HEADING", *headings], ["UNIT", "", "m", "", "", *units.split(",")], *data, []]


def ags(folder, *groups, name="lab.ags", project="P1"):
    rows = [
        ["GROUP", "PROJ"],
        ["HEADING", "PROJ_ID"],
        ["DATA", project],
        [],
        *(row for g in groups for row in g),
    ]
    return saved(folder, as_csv(rows, quoting=csv.QUOTE_ALL, lineterminator="\r\n"), name)


def cells(table, *names):
    return [",".join(row) for row in zip(*map(table.text, names), strict=True)]


TRIAXIAL = group(
    "TRIT",
    "TESN IMC DEVF CU",
    ",%,kN/m2,kN/m2",
    "A,2.00,1,1,,,,",
    "A,2.00,1,1,2,,150,75",
    "A,2.00,1,1,1,21.5,101,51",
    "A,4.00,2,1,1,,85,",
    "B,2.00,1,1,1,,60,30",
)
LIMITS = group("LLPL", "LL PL", "%,%", "A,2.0,1,5,44,19", "A,4.00,9,5,70,30", "B,2.00,1,5,,NP")


@needs_extra
def test_first_stages_join_their_own_samples_index_tests(tmp_path):
    water = group("LNMC", "MC", "%", "A,2.00,1,2,25", "A,4.00,2,2,33", "B,2.00,1,2,30", "B,2.00,1,3,19")
    table = read_table(ags(tmp_path, TRIAXIAL, LIMITS, water))
    assert cells(table, "Borehole", "w", "LL", "PL", "su [kPa]") == [
        "A,21.5,44,19,51",
        "A,33,,,42.5",
        "B,,,NP,30",
    ]
    for said in ("half the deviator stress", "1 later stage", "(30 or 19)"):
        assert said in " ".join(table.notes)


@needs_extra
def test_a_shear_box_test_is_one_row_in_our_units(tmp_path):
    envelope = group("SHBG", "PCOH PHI", "MPa,deg", "A,1.00,1,1,0.007,31.5", "A,1.00,1,2,0.0070,31.5")
    stages = group("SHBT", "TESN BDEN", ",kg/m3", "A,1.00,1,2,2,1990", "A,1.00,1,1,1,1930")
    table = read_table(ags(tmp_path, envelope, stages))
    assert cells(table, "bulk density [Mg/m3]", "cohesion [kPa]", "friction angle") == ["1.930,7,31.5"]


@needs_extra
def test_files_of_one_project_join_and_others_do_not(tmp_path):
    table = read_ags(
        [
            ags(tmp_path, TRIAXIAL),
            ags(tmp_path, TRIAXIAL, LIMITS, name="reissue.ags"),
            ags(tmp_path, TRIAXIAL, name="other.ags", project="P2"),
        ]
    )
    assert cells(table, "Project", "LL") == ["P1,44", "P1,", "P1,", "P2,", "P2,", "P2,"]
    assert table.place(3) == "other.ags, line 10"
    assert "Left out 3 repeats of a test already read." in table.notes


@needs_extra
def test_refusals(tmp_path):
    first = ags(tmp_path, TRIAXIAL, name="first.ags")
    text = first.read_bytes().decode()
    for content, message in [
        (text.replace('"51"', '"52"'), "different results"),
        (text.replace("kN/m2", "psf"), "cannot convert TRIT_CU, 51 psf, to kPa"),
        (text.strip()[:-2], "cut short"),
        (text.replace(',"21.5"', ""), "not valid AGS4. Line 10"),
        (text.replace('"HEADING"', '"HEAD"'), "lacks its GROUP or HEADING"),
        ("w,su\n1,2\n", "not an AGS4 file"),
        ('"**PROJ"\n', "is AGS3"),
    ]:
        with pytest.raises(ShearcastError, match=message):
            read_ags([first, saved(tmp_path, content, "second.ags")])
    with pytest.raises(ShearcastError, match="no triaxial or shear-box result"):
        read_table(ags(tmp_path, LIMITS))


def test_without_the_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "python_ags4", None)
    with pytest.raises(ShearcastError, match=r"shearcast\[ags\]"):
        read_table(ags(tmp_path, TRIAXIAL))


@needs_extra
def test_real_files(real_data):
    table = read_ags(sorted((real_data / "ags4").glob("*.ags")))
    rows = cells(table, "Project", "Borehole", "Depth", "w", "bulk density", "LL", "PL", "su")
    assert {"19-1565,BH02,2.00,16.20,2.08,37,17,120", "19-1565,BH02,4.00,31.20,1.97,33,19,38"} <= set(rows)
    boxes = cells(table, "Project", "Borehole", "Depth", "cohesion", "friction angle")
    assert boxes.count("20-0071,TP01,1.00,6.0,35.0") == 1
