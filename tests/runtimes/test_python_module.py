"""The generated module, used as its readers will use it."""

import ast
import csv
import importlib.util
import inspect
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from sample_models import INPUTS, SOIL, chain, dense, random_forest, sample
from shearcast.backends.artifact import Options
from shearcast.conformance.runners import BrokenArtifact
from shearcast.conformance.runners import python as runner
from shearcast.model import Accuracy


@pytest.fixture
def imported(write):
    def load(model):
        specification = importlib.util.spec_from_file_location("su", write(model, "python"))
        module = importlib.util.module_from_spec(specification)
        specification.loader.exec_module(module)
        return module

    return load


@pytest.fixture
def script(write, tmp_path):
    def run(model, content):
        (tmp_path / "rows.csv").write_bytes(content)
        command = [sys.executable, "-I", write(model, "python"), tmp_path / "rows.csv"]
        return subprocess.run(command, capture_output=True)

    return run


def test_arguments_go_by_position_or_name(imported):
    su, expected = imported(sample("tanh")), sample("tanh").predict([4, 35.5, 0.25])[0]
    assert su.predict(4, 35.5, 0.25) == su.predict(LI=np.float32(0.25), w=np.float64(35.5), depth=np.int64(4))
    assert su.predict(4, 35.5, 0.25) == pytest.approx(expected)
    assert type(su.predict(np.float64(4), 35.5, 0.25)) is float
    assert su.predict_interval(4, 35.5, 0.25) == pytest.approx((expected - 12.5, expected + 15))
    assert "depth [m], 0.5 to 30" in su.predict.__doc__
    assert inspect.signature(su.predict).parameters["w"].annotation == "float"


def test_several_outputs_are_named(imported):
    su = imported(sample("two_chains"))
    result, intervals = su.predict(4, 35.5, 0.25), su.predict_interval(4, 35.5, 0.25)
    assert [result.su, result.phi] == pytest.approx(sample("two_chains").predict([4, 35.5, 0.25])[0])
    assert (intervals.su.lower, intervals.phi) == (result.su - 4.5, None)


def test_outside_the_range_warns_at_the_callers_line(imported):
    su = imported(sample("tanh"))
    with pytest.warns(su.OutsideRangeWarning, match="w = 95.0 is outside 10 to 90") as caught:
        su.predict(4, 95, 0.25)
    assert [warning.filename for warning in caught] == [__file__]


@pytest.mark.parametrize("value", [None, np.nan, np.inf, "35.5", "", True, np.True_, [35.5], 1j])
def test_an_unusable_input_raises(imported, value):
    with pytest.raises(ValueError, match="w must be a finite number"):
        imported(sample("forest")).predict(4, value, 0.25)


def test_gaps_and_labels(imported):
    su = imported(sample("gaps_and_categories"))
    expected = sample("gaps_and_categories").predict([4, None, None, "peat"])[0]
    assert su.predict(4, None, -999, "peat") == su.predict(4, np.nan, None, "peat")
    assert su.predict(4, None, -999, "peat") == pytest.approx(expected, rel=1e-6)
    for label in ["Peat", 7, ""]:
        with pytest.raises(ValueError, match="soil must be one of"):
            su.predict(4, 30, 0.5, label)


NAMES = [
    "float",
    "exp",
    "lambda",
    "sum1",
    "φ'",
    '"""\nraise SystemExit\\',
    "w",
    "W",
    "type",
    "_INPUTS",
    "\\N",
]


def test_any_name_stays_text(judge, imported):
    inputs = tuple(replace(INPUTS[0], name=name, unit=name) for name in NAMES)
    model = chain(inputs, dense(len(NAMES), 2, bias=50.0))
    outputs = [replace(o, name=name) for o, name in zip(model.outputs, ['""""', "count"], strict=True)]
    model = replace(model, outputs=tuple(outputs), provenance={"description": NAMES[5], "cautions": NAMES})
    assert judge(model, "python").outcome == "passed"
    assert "type" in inspect.signature(imported(model).predict).parameters


def test_any_label_stays_text(judge):
    inputs = (replace(SOIL, categories={label: code for code, label in enumerate([*NAMES, "nan", "None"])}),)
    inputs = (replace(inputs[0], allow_missing=True),)
    check = judge(chain(inputs, random_forest(inputs)), "python")
    assert check.outcome == "passed", check.detail


def test_the_header_starts_with_a_lack_of_skill(imported):
    accuracy = Accuracy(-0.1, 11.0, 9.0, 10.0, 50, "5 folds", has_skill=False)
    model = replace(sample("linear"), outputs=(replace(sample("linear").outputs[0], accuracy=accuracy),))
    assert imported(model).__doc__.splitlines()[2].startswith("NO SKILL")


def test_the_syntax_is_that_of_python_3_8(write):
    tree = ast.parse(write(sample("gaps_and_categories"), "python").read_bytes(), feature_version=(3, 8))
    assert "predict" in [node.name for node in tree.body if isinstance(node, ast.FunctionDef)]


def test_script_keeps_the_rows_and_marks_each(script):
    finished = script(
        sample("tanh"), b"Hole,LI,W [%],Depth (m)\nA,0.25,35.5,4\nB,0.25,95,4\nC,0.25,,4\n\nD,x\n"
    )
    rows = list(csv.DictReader(finished.stdout.decode().splitlines()))
    assert [row["Hole"] for row in rows] == ["A", "B", "C", "D"]
    assert float(rows[0]["su_predicted"]) == pytest.approx(sample("tanh").predict([4, 35.5, 0.25])[0])
    assert float(rows[0]["su_upper"]) - float(rows[0]["su_lower"]) == pytest.approx(27.5, abs=1e-4)
    assert [row["status"].split()[0] for row in rows] == ["ok", "w", "refused:", "refused:"]
    assert [bool(row["su_predicted"]) for row in rows] == [True, True, False, False]


def test_script_never_reads_thousands_as_decimals_or_writes_a_formula(script):
    lines = script(sample("linear"), b"depth;w;LI;note\n4;35,5;0;=1+1\n1.850;35;0;-2,5\n").stdout.splitlines()
    assert lines[1].startswith(b"4;35,5;0;'=1+1;")
    assert lines[2].startswith(b"1.850;35;0;-2,5;;refused: depth")
    ambiguous = script(sample("linear"), b"depth;w;LI\n1.850;35;0\n")
    assert (ambiguous.returncode, b"decimals or thousands" in ambiguous.stderr) == (2, True)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252"])
def test_script_reads_a_continental_spreadsheets_csv(script, encoding):
    finished = script(sample("linear"), "depth;w;LI;Ort\r\n4;35,5;0,25;Köln\r\n".encode(encoding))
    cells = finished.stdout.decode(encoding).splitlines()[1].split(";")
    assert cells[3] == "Köln"
    assert float(cells[4].replace(",", ".")) == pytest.approx(sample("linear").predict([4, 35.5, 0.25])[0])


def test_script_takes_labels_and_blanks(script):
    finished = script(sample("gaps_and_categories"), b"depth,w,LI,soil\n4,,-999, sandy clay\n")
    expected = sample("gaps_and_categories").predict([4, None, None, "sandy clay"])[0]
    assert float(finished.stdout.splitlines()[1].split(b",")[4]) == pytest.approx(expected, rel=2e-6)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"depth,w\n4,35\n", "named 'LI'"),
        (b"", "named 'depth'"),
        (b"depth [ft],w,LI\n4,35,0.2\n", "depth is in ft, but the model needs m"),
        (b"depth,w,LI\n4,35,0.2\n4,35,5,0.2\n", "line 3 has more cells"),
    ],
)
def test_script_names_what_is_wrong_with_a_file(script, content, cause):
    finished = script(sample("linear"), content)
    assert (finished.returncode, finished.stdout) == (2, b"")
    assert cause in finished.stderr.decode()


@pytest.mark.parametrize(
    ("ending", "cause"),
    [
        ("import numpy", "No module named 'numpy'"),
        ("def (", "SyntaxError"),
        ("raise SystemExit", "stopped early"),
        ("predict = lambda *row: [1, 2]", "a number for each output"),
    ],
)
def test_the_runner_reports_a_broken_module(write, ending, cause):
    path = write(sample("linear"), "python")
    path.write_bytes(path.read_bytes() + ending.encode())
    with pytest.raises(BrokenArtifact, match=cause):
        runner.run(path.parent, Options("su"), sample("linear"), np.ones((1, 3)))


def test_the_runner_stops_a_module_that_hangs(tmp_path, monkeypatch):
    (tmp_path / "su.py").write_bytes(b"import time; time.sleep(60)")
    monkeypatch.setattr(runner, "SECONDS_TO_START", 0.2)
    with pytest.raises(BrokenArtifact, match="did not finish"):
        runner.run(tmp_path, Options("su"), sample("linear"), np.ones((1, 3)))
