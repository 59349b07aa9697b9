"""`shearcast predict` and `shearcast table`."""

import csv
import io
import subprocess
import sys

import numpy as np
import pytest
from click.testing import CliRunner

from lab_tables import HEADER, ROWS, as_csv, assert_reads_as_clean, saved
from shearcast.cli.main import main
from shearcast.model import Dense, Input, Interval, Map, Model, Output, Scale, Step
from shearcast.tables import predict_table, read_table, write_csv

DEPTH = Input(name="Depth", unit="m", low=1, high=10)
WATER = Input(name="w", unit="%", low=20, high=60)
SU = Output(name="su", unit="kPa", magnitude=100, interval=Interval(0.9, lower_gain=0.5, upper_offset=10))


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def parsed(content):
    return list(csv.reader(io.StringIO(content.decode("utf-8-sig"))))


@pytest.fixture
def model(tmp_path):
    """su = 100 + 2 Depth - w"""
    path = tmp_path / "model.json"
    Model((DEPTH, WATER), (SU,), (Step(Dense([[2.0], [-1.0]], [100.0]), (0, 1)),), (2,)).save(path)
    return path


def test_predict_keeps_the_table_and_marks_its_rows(tmp_path, model):
    rows = [
        ["Sample", "W (%)", "note", "depth"],
        ["007", "30,5", "=1+1", "2"],
        ["008", "70", "-5", "0,5"],
        ["009", "", "a;b", "99"],
        ["010", ">50", "", "3O"],
        ["011", "", "", ""],
    ]
    result = run("predict", model, saved(tmp_path, as_csv(rows, ";")))
    assert result.exit_code == 0
    assert parsed(result.stdout_bytes) == [
        ["Sample", "W [%]", "note", "depth", "su_predicted", "su_lower", "su_upper", "status"],
        ["007", "30.5", "'=1+1", "2", "73.5", "36.75", "83.5", "ok"],
        [
            "008",
            "70",
            "-5",
            "0.5",
            "31.0",
            "15.5",
            "41.0",
            "outside the training range: depth is below 1; W is above 60",
        ],
        ["009", "", "a;b", "99", "", "", "", "refused: W is blank"],
        ["010", ">50", "", "3O", "", "", "", "refused: depth is '3O', which is not a number; W is '>50'"],
        ["011", "", "", "", "", "", "", "refused: depth is blank; W is blank"],
    ]
    assert "Predicted 2 of 5 rows" in result.stderr
    assert "3 rows refused: line 4 (W is blank)" in result.stderr


def test_predict_on_its_own_output_loses_nothing(tmp_path, model):
    first, second = tmp_path / "première.csv", tmp_path / "new folder" / "second.csv"
    run("predict", model, saved(tmp_path, [HEADER, *ROWS]), "-o", first)
    run("predict", model.parent, first, "-o", second)
    before, after = parsed(first.read_bytes()), parsed(second.read_bytes())
    assert first.read_bytes().startswith(b"\xef\xbb\xbf")  # or Excel garbles the sites
    assert after[0][5::2] == ["su_predicted_earlier", "su_upper_earlier", "su_predicted", "su_upper"]
    assert after[0][-1] == "prediction_status"
    assert after[1:] == [[*row, *row[5:]] for row in before[1:]]


@pytest.mark.parametrize(
    ("header", "output", "message"),
    [
        ("Depth [ft],w", "out.csv", "Depth is in ft, but m is needed"),
        ("Depth,w [-]", "out.csv", "w is in -, but % is needed"),
        ("Dept,w", "out.csv", "Did you mean 'Dept'?"),
        ("Depth,w", "lab.csv", "one of the files being read"),
        ("Depth,w", "", "is a folder"),
        ("Depth,w", "out.xlsx", "The output is CSV"),
    ],
)
def test_predict_refuses_and_writes_nothing(tmp_path, model, header, output, message):
    data = saved(tmp_path, f"{header}\n2,30\n")
    result = run("predict", model, data, "-o", tmp_path / output)
    assert (result.exit_code, message in result.stderr) == (2, True)
    assert sorted(tmp_path.iterdir()) == [data, model]
    assert data.read_text() == f"{header}\n2,30\n"


def outcomes(tmp_path, wanted, stage, cells):
    model = Model((wanted,), (SU,), (Step(stage, (0,)),), (1,))
    table = read_table(saved(tmp_path, [["Sample", wanted.name], *(["A", cell] for cell in cells)]))
    columns = dict(predict_table(model, table).columns)
    return [
        status if np.isnan(value) else value
        for value, status in zip(columns["su_predicted"], columns["status"], strict=True)
    ]


def test_only_a_true_gap_counts_as_missing(tmp_path):
    wanted = Input(name="PL", low=1, high=50, allow_missing=True)
    assert outcomes(tmp_path, wanted, Scale([1.0], [0.0], fill=[25.0]), [3, "", "n/a", "NP", "2O"]) == [
        *(3, 25, 25),
        "refused: PL is 'NP'",
        "refused: PL is '2O', which is not a number",
    ]


def test_categories_go_by_label_and_never_by_code(tmp_path):
    wanted = Input(name="soil", low=0, high=7, categories={"Sandy clay": 4, "NA": 1, "2.0": 7})
    assert outcomes(tmp_path, wanted, Scale([1.0], [0.0]), ["sandy  CLAY", "NA", "2", "4", ""]) == [
        *(4, 1, 7),
        "refused: soil is '4', which is not a label the model knows",
        "refused: soil is blank",
    ]


def test_rows_that_the_model_cannot_take(tmp_path):
    assert outcomes(tmp_path, Input(name="w", low=1, high=9, floor=0), Map("log", 1), [1, 0]) == [
        0,
        "refused: w must be above 0",
    ]
    assert outcomes(tmp_path, WATER, Map("exp", 1), [1000]) == [
        "refused: the model gives no finite number for this row"
    ]


def test_predict_does_not_load_pandas(tmp_path, model):
    script = "import sys; from shearcast.cli.main import main; main(standalone_mode=False)"
    script += "; sys.exit('pandas' in sys.modules)"
    command = [sys.executable, "-c", script, "predict", model, saved(tmp_path, [HEADER, *ROWS])]
    assert subprocess.run(command, capture_output=True, check=False).returncode == 0


def test_table_writes_a_clean_file(tmp_path):
    messy = as_csv([["Results"], HEADER, *ROWS, ["Mean", 1, 2, 3, 4]], ";", ",")
    result = run("table", saved(tmp_path, messy, encoding="cp1252"), "-o", tmp_path / "clean.csv")
    assert "lab.csv: 8 rows, 5 columns" in result.stdout
    assert "14.8 to 120" in result.stdout
    assert "line 11 ('Mean')" in result.stderr
    assert assert_reads_as_clean(tmp_path / "clean.csv").startswith("Grouped")


def test_table_shows_a_typo_and_does_not_call_it_clean(tmp_path):
    result = run("table", saved(tmp_path, "w,su\n3O,5\n31,6\n"), "-o", tmp_path / "clean.csv")
    assert (result.exit_code, (tmp_path / "clean.csv").exists()) == (2, False)
    assert "'3O' on line 2" in result.stdout


def test_write_csv_takes_mixed_cells(tmp_path):
    write_csv(tmp_path / "out.csv", {"@a": ["-x", -2, None, "-"], "b": np.array([0.1, np.nan, -3, 1e-9])})
    assert (tmp_path / "out.csv").read_text() == "'@a,b\n'-x,0.1\n-2,\n,-3.0\n-,1e-9\n"
