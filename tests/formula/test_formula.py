"""The printed equations, their LaTeX and their cell formulas."""

import re
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import openpyxl
import pytest

from excel.workbooks import saved, through_libreoffice
from sample_models import INPUTS, SOIL, STANDARDISE, chain, dense, kernel, probed, sample, typical_rows
from shearcast.backends import formula
from shearcast.backends.artifact import Options
from shearcast.backends.formula.cells import excel_name
from shearcast.backends.layers import symbols
from shearcast.conformance.harness import Harness
from shearcast.conformance.runners import BrokenArtifact
from shearcast.conformance.runners.arithmetic import work_through
from shearcast.errors import UnsupportedError
from shearcast.model import Accuracy, Dense, Input, Map, Scale

OPTIONS = Options(name="su")
NAMES = ["A", "exp", "D50", "c", "φ′ | *x*", "```\n<b>", "50 % & $_{#}^~\\", "K1", "[1]"]
AWKWARD_INPUTS = tuple(Input(name=name, unit=name, low=0, high=1) for name in NAMES)
SENTINEL = replace(INPUTS[1], allow_missing=True, missing_band=(-999.0, -999.0))
MODELS = {
    "awkward names": chain(AWKWARD_INPUTS, dense(9, 3), Map("tanh", 3), kernel()),
    "sentinel and labels": chain((SENTINEL, SOIL), Scale([1, -1], [0, 0], [40, 0]), dense(2, 1)),
    "tiny and huge": chain(INPUTS, Scale([1e-9, 1, -1], [0, 0, 0]), Dense([[2e21], [1e11], [-3e12]], [0])),
    "negated square": chain(INPUTS[:1], Map("power", 1, 2), Scale([-1], [9]), Map("signed_square", 1)),
    "cancelling": chain(
        INPUTS, dense(3, 1), Dense([[1 / 3, 1 / 3 + 1e-4 / 7]], [0, 0]), Dense([[1], [-1]], [0])
    ),
    "60 neurons": chain(INPUTS, STANDARDISE, dense(3, 60), Map("logistic", 60), dense(60, 1)),
    "2,000 vectors": chain(INPUTS, STANDARDISE, kernel(2000)),
    "300 inputs": chain(tuple(Input(name=f"x{n}", low=0, high=1) for n in range(300)), dense(300, 1)),
    "70 layers": chain(INPUTS[:1], *[Map("tanh", 1)] * 70),
}


def texts(model):
    return {name: content.decode() for name, content in formula.generate(model, OPTIONS).files.items()}


def judged(model, files, folder):
    (folder / "formula").mkdir(exist_ok=True)
    for name, text in files.items():
        (folder / "formula" / name).write_text(text, "utf-8")
    return Harness(model).check(folder, "formula", OPTIONS)


def cell_formulas(model):
    return re.findall(r"```excel\n(.*)\n", texts(model)["su.md"])


@pytest.mark.parametrize("name", MODELS)
def test_the_printed_text_meets_the_tolerance(name, tmp_path):
    check = judged(MODELS[name], texts(MODELS[name]), tmp_path)
    assert (check.outcome, check.detail) == ("passed", "")


def test_a_network_is_printed_with_its_scaling_and_lettered_neurons():
    hidden = Dense([[0.5, -0.25], [1.5, 2.0]], [0.1, -0.2])
    model = chain(
        INPUTS[:2], Scale([0.1, 0.025], [-1, -1.25]), hidden, Map("tanh", 2), Dense([[-7], [4]], [42])
    )
    files = texts(model)
    for line in [
        "w' = 0.025 × w - 1.25",
        "B = tanh(-0.25 × depth' + 2 × w' - 0.2)",
        "su = -7 × A + 4 × B + 42",
    ]:
        assert line in files["su.md"].splitlines()
    assert "0.5 & 1.5 \\\\\n-0.25 & 2\n\\end{bmatrix}" in files["su.tex"]


def test_digits_grow_with_the_need():
    def digits(model):
        return int(re.search(r"the (\d+) significant", texts(model)["su.md"])[1])

    assert digits(sample("tanh")) <= 7
    assert digits(MODELS["cancelling"]) >= 10


@pytest.mark.parametrize("name", ["tanh", "log_log", "expm1"])
def test_the_worked_example_is_the_models(name):
    model = sample(name)
    shown = dict(re.findall(r"`([\w.']+)` = ([-\d.e]+)", texts(model)["su.md"]))
    trace = model.trace(np.array([c.example for c in model.inputs], dtype=float)[None, :])[0]
    for value, symbol in symbols(model).items():
        assert float(shown[symbol]) == pytest.approx(trace[value], rel=1e-4)


@pytest.mark.parametrize("name", ["2,000 vectors", "300 inputs", "70 layers"])
def test_a_model_too_long_or_deep_for_a_cell_says_so(name):
    artifact = formula.generate(MODELS[name], OPTIONS)
    assert b"```excel" not in artifact.files["su.md"]
    assert "too long for one cell" in artifact.notes[0]


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (sample("vote"), "trees has no formula"),
        (chain(INPUTS, dense(3, 400), dense(400, 300), dense(300, 1)), "121,500 weights"),
        (chain(INPUTS[:1], Dense([[1 / 3, 1 / 3 + 1e-13]], [0, 0]), Dense([[1], [-1]], [0])), "cancel"),
    ],
)
def test_what_cannot_be_printed_is_refused(model, message):
    with pytest.raises(UnsupportedError, match=message):
        formula.generate(model, OPTIONS)


def test_cautions_come_first():
    model = sample("linear")
    output = replace(
        model.outputs[0], accuracy=Accuracy(-0.1, 9.0, 7.0, 8.5, 200, "5 folds", has_skill=False)
    )
    for text in texts(replace(model, outputs=(output,))).values():
        assert text.index("NO SKILL") < text.index("Model:")


@pytest.mark.parametrize(
    ("file", "where", "old", "message"),
    [
        ("su.md", "A = tanh", "0.253117", "the LaTeX gives"),
        ("su.md", "su.upper", "15", "the LaTeX gives"),
        ("su.tex", "bmatrix", "0.253117", "the LaTeX gives"),
        ("su.tex", r"\mathrm{su} &=", "8.21618", "the LaTeX gives"),
        ("su.md", "=IFERROR", "0.253117", "the cell formula gives"),
        ("su.md", "=LAMBDA", "0.253117", "the LAMBDA gives"),
        ("su.md", "A2<=", "30", "wrong status"),
    ],
)
def test_a_changed_constant_is_caught_in_each_form(file, where, old, message, tmp_path):
    files = texts(probed("tanh"))
    before, _, rest = files[file].partition(where)
    files[file] = before + where + rest.replace(old, str(float(old) * 1.01), 1)
    assert message in judged(probed("tanh"), files, tmp_path).detail


def test_a_constant_changed_everywhere_is_caught_and_edited_prose_is_not(tmp_path):
    def check(old, new):
        files = {name: text.replace(old, new) for name, text in texts(probed("tanh")).items()}
        return judged(probed("tanh"), files, tmp_path)

    assert "rows disagree" in check("0.253117", "0.2541").detail
    assert check("Use these units", "Mind the units").outcome == "passed"


def test_the_reader_keeps_the_order_of_operations():
    known = {"x": np.array(3.0)}
    work_through(["x' = -x^2 - 2 × (x - 1)^3 - 1e-01", "y = relu(x') + ifmissing(x, 7)"], known)
    assert (known["x'"], known["y"]) == (-25.1, 3)


@pytest.mark.parametrize("equation", ["y = 2 x", "y = z", "y = (x", "y = ", "y = 1.2.3", "y = (x, x)", ""])
def test_the_reader_refuses_what_it_cannot_read(equation):
    with pytest.raises(BrokenArtifact):
        work_through([equation], {"x": np.array(3.0)})


def test_names_that_excel_would_take_for_cells_are_changed():
    assert list(map(excel_name, ["D50", "c", "R", "rc", "LL", "w"])) == ["D50_", "c_", "R_", "rc_", "LL", "w"]


def test_cell_formulas_work_in_libreoffice(tmp_path):
    models = [sample(name) for name in ("logistic", "rbf", "log_log", "imputed")] + [MODELS["negated square"]]
    workbook = openpyxl.Workbook()
    for number, model in enumerate(models):
        row = [None if np.isnan(x) else x for x in typical_rows(model.inputs, 1, seed=3)[0].tolist()]
        for title, typed in [(f"good{number}", row), (f"bad{number}", ["12", *row[1:]])]:
            sheet = workbook.create_sheet(title)
            sheet.append(cell_formulas(model)[:2])
            sheet.append(typed)
    result = through_libreoffice({"cells": saved(workbook)}, tmp_path)["cells"]
    for number, model in enumerate(models):
        expected = model.predict(typical_rows(model.inputs, 1, seed=3))[0]
        assert next(result[f"good{number}"].values)[:2] == (pytest.approx(expected, rel=1e-5), "OK")
        assert next(result[f"bad{number}"].values)[:2] == ("check inputs", "check inputs")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
@pytest.mark.parametrize("name", ["awkward names", "tiny and huge", "negated square", "60 neurons"])
def test_the_latex_compiles_and_fits_the_page(name, tmp_path):
    (tmp_path / "su.tex").write_text(texts(MODELS[name])["su.tex"], "utf-8")
    done = subprocess.run(
        ["pdflatex", "-interaction=nonstopmode", "su.tex"], cwd=tmp_path, capture_output=True
    )
    assert done.returncode == 0, done.stdout.decode(errors="replace")
    assert b"Overfull" not in done.stdout
