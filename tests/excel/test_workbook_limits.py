"""Large models stay inside Excel's limits, or are refused."""

from dataclasses import replace

import numpy as np
import pytest
from openpyxl.formula import Tokenizer

from excel.workbooks import OPTIONS, content_for, content_of, opened, results, staircase
from sample_models import BUILDERS, INPUTS, chain, dense, random_forest, sample, typical_rows
from shearcast.backends.excel import limits
from shearcast.errors import UnsupportedError
from shearcast.model import Dense, Input, Kernel, Map

# Each is in Excel 2007, LibreOffice and Google Sheets.
SHARED_FUNCTIONS = {
    *("ABS", "AND", "COUNT", "COUNTBLANK", "COUNTIF", "EXACT", "EXP", "FREQUENCY", "IF", "IFERROR", "INDEX"),
    *("ISNUMBER", "LN", "MATCH", "MAX", "MID", "MIN", "NA", "OR", "SUM", "SUMIFS", "SUMPRODUCT", "TANH"),
    "VLOOKUP",
}


def many_inputs(count):
    return tuple(Input(name=f"x{n}", low=0, high=1) for n in range(count))


def labelled(count):
    inputs = (Input(name="site", low=0, high=count, categories={f"site {n}": n for n in range(count)}),)
    return chain(inputs, random_forest(inputs))


def wide_tree(count):
    return staircase([0.01] * count, many_inputs(count), np.arange(count))


def assert_within_excels_limits(content):
    for sheet in opened(content, read_only=True):
        assert sheet.max_column <= 16_384
        assert len(sheet.title) <= 31
        # Working repeats its formulas in every row, and they are longest in the last.
        for row in sheet.iter_rows(min_row=sheet.max_row if sheet.title == "Working" else 1):
            for cell in row:
                if cell.data_type == "f":
                    assert_formula_within_limits(getattr(cell.value, "text", cell.value))


def assert_formula_within_limits(formula):
    assert len(formula) <= 8_192
    arguments = []
    for token in Tokenizer(formula).items:
        if token.type == "FUNC" and token.subtype == "OPEN":
            assert token.value[:-1] in SHARED_FUNCTIONS
            arguments.append(1)
            assert len(arguments) <= 64
        elif token.type == "FUNC":
            assert arguments.pop() <= 255
        elif token.type == "SEP":
            arguments[-1] += 1
        elif token.subtype == "TEXT":
            assert len(token.value) <= 255


@pytest.mark.parametrize("name", BUILDERS)
def test_samples_use_only_shared_functions(name):
    assert_within_excels_limits(content_of(name))


@pytest.mark.parametrize(
    "build",
    [
        lambda: chain(
            many_inputs(limits.MAX_INPUTS), Kernel(0.01, np.eye(3, limits.MAX_INPUTS), [[1]] * 3, [0])
        ),
        lambda: chain(INPUTS, dense(3, 300), Map("tanh", 300), dense(300, 1)),
        lambda: wide_tree(63),
        lambda: labelled(limits.MAX_LABELS),
    ],
    ids=["inputs", "neurons", "conditions", "labels"],
)
def test_the_widest_models_fit_and_are_right(build):
    model = build()
    content, rows = content_for(model), typical_rows(model.inputs, 3)
    assert_within_excels_limits(content)
    assert results(content, rows.tolist())[0] == pytest.approx(model.predict(rows))


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: chain(many_inputs(201), dense(201, 1)), "201 inputs"),
        (lambda: wide_tree(64), "128 conditions"),
        (lambda: labelled(201), "201 labels for site"),
        (lambda: chain(INPUTS, dense(3, 17_000), dense(17_000, 1)), "columns"),
        (lambda: chain(INPUTS, dense(3, 1_001), dense(1_001, 1_000), dense(1_000, 1)), "weights"),
        (lambda: chain(INPUTS, dense(3, 400), Kernel(1.0, np.ones((1, 400)), [[1]], [0])), "characters"),
    ],
)
def test_larger_models_are_refused(build, message):
    with pytest.raises(UnsupportedError, match=message):
        content_for(build())


@pytest.mark.parametrize("limit", ["MAX_LISTED_ROWS", "MAX_LISTED_CELLS"])
@pytest.mark.parametrize(("name", "what"), [("forest", "rules"), ("rbf", "support vectors")])
def test_longer_lists_are_refused(monkeypatch, limit, name, what):
    monkeypatch.setattr(limits, limit, 10)
    with pytest.raises(UnsupportedError, match=what):
        content_for(sample(name))


def test_too_many_rows_are_refused():
    with pytest.raises(UnsupportedError, match="fewer --rows"):
        content_for(chain(INPUTS[:1], Dense([[1.0]], [0.0])), replace(OPTIONS, rows=2_000_000))
