import numpy as np
import pandas as pd
import pytest

from lab_tables import HEADER, ROWS, assert_reads_as_clean, saved
from shearcast import ShearcastError
from shearcast.tables import Dataset, read_dataset, read_rows

CLEAN = [HEADER, *ROWS]
VARIED = [12, 7, 31, 18, 25, 9, 40, 22]


def with_column(tmp_path, heading, cells=VARIED, table=CLEAN):
    return saved(tmp_path, [[*row, cell] for row, cell in zip(table, [heading, *cells], strict=True)])


def changed(*edits):
    """Each edit is (line, column, cell)."""
    rows = [list(row) for row in CLEAN]
    for line, column, cell in edits:
        rows[line - 1][column] = cell
    return rows


def test_rows_with_marks_are_left_out_by_name(tmp_path):
    path = saved(tmp_path, changed((2, 3, "NP"), (4, 4, ">150"), (5, 2, ""), (8, 2, -999)))
    data = read_dataset(path, ["su"])
    assert data.left_out == [
        ("line 2", "LL is 'NP'"),
        ("line 4", "su is '>150'"),
        ("line 5", "w is blank"),
        ("line 8", "w is '-999'"),
    ]
    assert data.places == ["line 3", "line 6", "line 7", "line 9"]
    assert data.targets["su [kPa]"].tolist() == [31, 95.5, 120, 26.1]
    assert all(f"{place} ({why})" in data.notes[0] for place, why in data.left_out)


def test_a_typo_stops_the_run_unless_its_column_is_not_used(tmp_path):
    path = saved(tmp_path, changed((3, 2, "3B.9")))
    with pytest.raises(ShearcastError, match=r"line 3: column w is '3B\.9'"):
        read_dataset(path, ["su"])
    assert list(read_dataset(path, ["su"], ["ll", "depth"]).inputs) == ["LL [%]", "Depth [m]"]


@pytest.mark.parametrize(
    "heading",
    [
        *[
            "No.",
            "#",
            "ID",
            "Sample",
            "SampleNo",
            "lab_ref",
            "Test number",
            "Unnamed: 0",
            "Year",
            "Easting [m]",
            "",
        ],
        *["BH No", "Borehole ID", "c [kPa]", "c'", "cu", "φ′ [°]", "phi_deg", "Friction angle", "qu (kPa)"],
        *[
            "su [psf]",
            "su_predicted",
            "su_lower",
            "Remoulded strength",
            "cohesion_kPa",
            "Peak deviator stress",
        ],
    ],
)
def test_identifiers_and_other_strengths_are_no_inputs(tmp_path, heading):
    data = read_dataset(with_column(tmp_path, heading), ["su [kPa]"])
    assert list(data.inputs) == HEADER[1:4]
    assert f"Not used as inputs: {heading[:1] or 'column 6'}" in data.notes[0]


@pytest.mark.parametrize(
    "heading",
    [
        "Sample depth",
        "Plasticity index",
        "ID [%]",
        "SPT number",
        "N",
        "Cu",
        "Cc",
        "S",
        "Sr",
        "qc [kPa]",
        "Sleeve friction",
        "Friction ratio",
        "Suction",
        "Clay fraction",
        "cv",
        "σ'v [kPa]",
        "Hole diameter",
        "Group index",
    ],
)
def test_measurements_are_inputs(tmp_path, heading):
    assert list(read_dataset(with_column(tmp_path, heading), ["su"]).inputs)[-1] == heading


def test_another_strength_can_be_asked_for(tmp_path):
    path = with_column(tmp_path, "Vane strength")
    assert list(read_dataset(path, ["su"], ["w", "vane strength"]).inputs) == ["w [%]", "Vane strength"]
    assert list(read_dataset(path, ["su", "Vane strength"]).targets) == ["su [kPa]", "Vane strength"]


@pytest.mark.parametrize(
    ("cells", "why"),
    [
        ([2.7] * 8, "the same in every usable row"),
        ([1, 5, *[""] * 6], "no number in 6 of 8 rows"),
        ([""] * 8, "empty"),
        (["CL", "CH"] * 4, "text"),
    ],
)
def test_a_column_with_nothing_to_learn_from(tmp_path, cells, why):
    assert f"Gs ({why})" in assert_reads_as_clean(with_column(tmp_path, "Gs", cells))


def test_a_count_of_the_rows_is_no_input():
    frame = pd.DataFrame({"k": range(1, 13), "w": np.arange(12) % 5, "su": np.arange(12.0) ** 2})
    assert list(Dataset.from_frame(frame, ["su"]).inputs) == ["w"]


def test_the_default_group_is_the_widest_place(tmp_path):
    path = with_column(tmp_path, "Where", [f"BH{number // 2}" for number in range(8)])
    assert "Grouped rows by Site (3 groups)" in assert_reads_as_clean(path)
    assert read_dataset(path, ["su"], group="where").group_name == "Where"
    ungrouped = read_dataset(path, ["su"], group="none")
    assert (ungrouped.groups, ungrouped.group_name, list(ungrouped.inputs)) == (None, None, HEADER[1:4])


def test_with_one_site_the_boreholes_are_the_groups(tmp_path):
    one_site = [HEADER, *(["Depot", *row[1:]] for row in ROWS)]
    path = with_column(tmp_path, "Borehole", ["BH 1", "bh1", *"223344"], one_site)
    assert list(read_dataset(path, ["su"]).groups) == ["BH 1", "BH 1", *"223344"]
    with pytest.raises(ShearcastError, match="same Site"):
        read_dataset(path, ["su"], group="Site")


def test_a_site_that_is_just_missing_is_not_guessed(tmp_path):
    data = read_dataset(saved(tmp_path, changed((5, 0, ""))), ["su"])
    assert data.groups[3] == ""
    assert "Made one group of 1 row with no Site." in data.notes


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (CLEAN, {"inputs": ["w", "SU"]}, "su is asked for twice"),
        (CLEAN, {"group": "su"}, "su is asked for twice"),
        (CLEAN, {"inputs": ["Site"]}, "line 2: column Site is 'Östra kaj'"),
        ([["w", "su"], [30, 1], ["31 pc", 2], ["32 pc", 3]], {}, "line 3: column w is '31 pc'"),
        (CLEAN, {"sheet": "Data"}, "not a workbook"),
        ([HEADER, *([*row[:4], 5] for row in ROWS)], {}, "su is 5 in every usable row"),
        ([HEADER, *([*row[:4], ""] for row in ROWS)], {}, "no row with a number for su"),
        ([row[::4] for row in CLEAN], {}, "no column to use as an input"),
        (changed((1, 3, "w [%]")), {}, "more than one column named 'w'"),
        ([["a", "b", "su"], [1, "", 3], ["", 2, 4]], {}, "no complete row"),
    ],
)
def test_refusals(tmp_path, table, options, message):
    with pytest.raises(ShearcastError, match=message):
        read_dataset(saved(tmp_path, table), ["su"], **options)


def test_from_a_frame():
    frame = pd.DataFrame(ROWS, columns=HEADER, index=range(10, 18)).astype(
        {"LL [%]": "Int64", "Site": "category"}
    )
    frame["w [%]"] /= 7
    frame.loc[12, "LL [%]"] = pd.NA
    data = Dataset.from_frame(frame, "su")
    assert data.left_out == [("row 12", "LL is blank")]
    assert data.inputs["w [%]"].tolist() == frame["w [%]"].drop(12).tolist()
    assert data.group_name == "Site"


def test_rows_for_a_model_with_names(tmp_path):
    rows, notes = read_rows(saved(tmp_path, changed((2, 3, "n/a"), (3, 0, ""))), ["ll", "Site"], 2, ["Site"])
    assert list(rows) == ["ll [%]", "Site"]
    assert rows.isna().to_numpy().nonzero()[0].tolist() == [0, 1]
    assert (rows.iloc[2].tolist(), notes) == ([49, "Östra kaj"], ["Took as missing: line 2 (LL is 'n/a')."])


def test_rows_for_a_model_without_names(tmp_path):
    assert list(read_rows(saved(tmp_path, CLEAN), None, 4)[0]) == HEADER[1:]
    with pytest.raises(ShearcastError, match=r"3 inputs without names, and lab\.csv has 4 columns"):
        read_rows(saved(tmp_path, CLEAN), None, 3)


def test_real_tables(real_data):
    data = read_dataset(real_data / "bgs_uk_shearbox_200.csv", ["cohesion_kPa"])
    expected = pd.read_csv(real_data / "bgs_uk_shearbox_200.csv")
    assert data.inputs.equals(expected.iloc[:, 1:5])
    assert list(data.groups) == expected["project"].tolist()
    assert "friction_angle_deg" in data.notes[0]
    assert read_dataset(real_data / "concrete_yeh.csv", ["strength"]).inputs.shape == (1030, 8)
