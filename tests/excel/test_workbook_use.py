"""What a person, or a script, sees in the workbook."""

import io
import sys
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from excel.workbooks import (
    OPTIONS,
    cells,
    content_for,
    content_of,
    judged,
    opened,
    results,
    saved,
    staircase,
    values,
)
from sample_models import INPUTS, SOIL, chain, dense, probed, random_forest, sample, typical_rows
from shearcast.backends import excel
from shearcast.backends.excel import package
from shearcast.backends.excel.package import calculated
from shearcast.backends.excel.rules import cuts_for
from shearcast.model import Accuracy, Dense, Input, Map, Probes
from shearcast.model.numbers import SPREADSHEET


def texts(sheet):
    return [cell for row in sheet.values for cell in row if isinstance(cell, str)]


def test_the_names_cover_one_row_for_each_sample():
    workbook = opened(content_for(sample("two_chains"), replace(OPTIONS, rows=73)))
    shapes = {name: np.shape(values(workbook, name)) for name in ("inputs", "outputs", "bounds", "status")}
    assert shapes == {"inputs": (73, 3), "outputs": (73, 2), "bounds": (73, 2), "status": (73, 1)}
    assert workbook.sheetnames[:4] == ["Sample", "Table", "About", "Check"]


def test_too_few_rows_are_raised_to_fifty_with_a_note():
    artifact = excel.generate(sample("linear"), replace(OPTIONS, rows=3))
    assert len(values(opened(artifact.files["su.xlsx"]), "inputs")) == 50
    assert "50 rows" in artifact.notes[0]


def test_the_bytes_are_the_same_each_time_and_hold_no_clock():
    content = content_for(probed("vote"))
    assert content == content_of("vote")
    archive = zipfile.ZipFile(io.BytesIO(content))
    assert {entry.date_time[0] for entry in archive.infolist()} == {1980}
    assert archive.read("docProps/core.xml").count(b"2000-01-01") == 2


@pytest.mark.parametrize("name", ["two_chains", "gaps_and_categories"])
def test_stored_results_are_the_models(name):
    model, workbook = probed(name), opened(content_of(name), data_only=True)
    assert np.ravel(values(workbook, "sample_outputs")) == pytest.approx(
        np.ravel(model.predict(np.array([c.example for c in model.inputs], dtype=float)))
    )
    assert values(workbook, "sample_status") == [["OK"]]
    assert not any(np.ravel(values(workbook, "outputs")))
    assert texts(workbook["Check"]).count("PASS") > 24
    assert "FAIL" not in texts(workbook["Check"])


def test_bad_entries_give_a_message_and_no_number():
    expected = {
        (3, None): "No prediction: w is blank",
        (3, "40"): "No prediction: w is not a number",
        ("<0.5", 40): "No prediction: depth is not a number",
        (3, True): "No prediction: w is not a number",
        ("=1/0", 40): "No prediction: depth is not a number",
        (3, "=NA()"): "No prediction: w is not a number",
        (0, 400): "No prediction: depth is too low to take its logarithm",
        (None, None): "",
    }
    outputs, status = results(content_of("log_log"), list(expected))
    assert status == list(expected.values())
    assert outputs == [""] * len(expected)


def test_every_input_outside_its_range_is_named():
    rows = [[30, 10, 1.5], [30.01, 10, 1.5], [0.4, 50, 2]]
    outputs, status = results(content_of("tanh"), rows)
    assert status == ["OK", "Outside the training range: depth", "Outside the training range: depth, LI"]
    assert outputs == pytest.approx(sample("tanh").predict(rows))


def test_an_overflow_never_reaches_the_trees_as_a_number():
    model = chain(INPUTS[:1], Map("exp", 1), random_forest(INPUTS[:1]))
    assert results(content_for(model), [[800]]) == [
        [""],
        ["No prediction: the calculation has no finite result"],
    ]


def test_a_very_negative_logistic_does_not_overflow():
    model = chain(INPUTS[:1], Dense([[-100.0]], [0.0]), Map("logistic", 1), Dense([[1.0]], [5.0]))
    assert results(content_for(model), [[20]]) == [[5.0], ["OK"]]


def _coded(categories):
    return chain((Input(name="soil", low=0, high=9, categories=categories),), Dense([[1.0]], [0.0]))


def test_labels_match_exactly_and_codes_are_accepted():
    content = content_for(_coded({"CL": 1, "Cl": 2, "a*": 3, '="x"': 4}))
    outputs, status = results(content, [["CL"], ["Cl"], ["a*"], [4], ["cl"], ["ab"], ["C*"], [5]])
    assert outputs == [1, 2, 3, 4, "", "", "", ""]
    assert set(status[4:]) == {"No prediction: soil is not one of its labels"}


def test_a_number_is_a_label_where_labels_are_numbers():
    assert results(content_for(_coded({"1": 0, "2": 1, "3": 2})), [[1], ["2"], [3], [0]])[0] == [0, 1, 2, ""]


def test_an_unknown_label_is_not_taken_for_a_sentinel():
    soil = replace(SOIL, allow_missing=True, missing_band=(-1.0, -1.0))
    model = chain((INPUTS[0], soil), random_forest((INPUTS[0], soil)))
    missing = pytest.approx(model.predict([3, np.nan])[0])
    assert results(content_for(model), [[3, "gravel"], [3, -1], [3, None]])[0] == ["", missing, missing]


def test_categories_have_a_drop_down_of_their_labels():
    workbook = opened(content_of("gaps_and_categories"))
    for sheet, cell in [
        ("Table", cells(workbook, "inputs")[-1][3]),
        ("Sample", cells(workbook, "sample_inputs")[3][0]),
    ]:
        (rule,) = workbook[sheet].data_validations.dataValidation
        source, area = rule.formula1.split("!")
        assert cell.coordinate in rule.sqref
        assert [label.value for (label,) in workbook[source][area]] == list(SOIL.categories)


def test_formulas_are_locked_without_a_password_and_inputs_are_not():
    workbook = opened(content_of("vote"))
    for sheet in workbook:
        assert sheet.protection.sheet
        assert not sheet.protection.password
        assert all(cell.protection.locked for row in sheet for cell in row if cell.data_type == "f")
    for name in ("inputs", "sample_inputs"):
        assert not any(cell.protection.locked for row in cells(workbook, name) for cell in row)


def test_a_networks_weights_and_neurons_are_labelled():
    model, workbook = probed("tanh"), opened(content_of("tanh"), data_only=True)
    rows = {row[0]: row[1:] for row in workbook["Model"].values}
    hidden, values_ = (
        model.steps[1].stage,
        model.trace(np.array([c.example for c in model.inputs], dtype=float)[None, :])[0],
    )
    for index, letter in enumerate("ABCDE"):
        assert rows[letter][:5] == pytest.approx(
            [*hidden.weights[:, index], hidden.bias[index], values_[11 + index]]
        )
    assert rows["w'"][:2] == (0.04, -2)


def test_cautions_head_every_sheet_people_read():
    accuracy = Accuracy(-0.1, 9.0, 7.0, 8.5, 200, "5 folds", has_skill=False)
    model = sample("linear")
    provenance = {"cautions": ["A demonstration."], "training": {"rows": 1200}}
    model = replace(model, outputs=(replace(model.outputs[0], accuracy=accuracy),), provenance=provenance)
    workbook = opened(content_for(model))
    for sheet in ("Sample", "Table", "About"):
        assert workbook[sheet]["A2"].value.startswith("NO SKILL")
        assert "A demonstration." in " ".join(texts(workbook[sheet])[:3])
    about = " ".join(texts(workbook["About"]))
    assert all(fact in about for fact in (model.fingerprint, "R2 -0.10", "1,200", "0.5 to 30"))


def test_training_rows_stay_out():
    model = probed("linear")
    rows = typical_rows(INPUTS, 30, seed=9)
    assert content_for(
        replace(model, training_probes=Probes(rows, model.evaluate(rows).values))
    ) == content_of("linear")


def test_any_text_stays_text(tmp_path):
    names = [
        "=1+1",
        '"&A1&"{row}',
        "<r><t>x</t></r>",
        "φ′\n\x07",
        "@SUM(A1)",
        "{=1}",
        "http://x.example",
        "D50",
    ]
    labels = {name: code for code, name in enumerate(names) if name.isprintable()}
    inputs = (
        *(Input(name=name, unit=name, low=0, high=1) for name in names),
        replace(SOIL, categories=labels),
    )
    model = chain(inputs, random_forest(inputs))
    content = content_for(model)
    assert judged(model, content, tmp_path).outcome == "passed"
    shown = {cell.value: cell.data_type for cell in opened(content)["Sample"]["A"]}
    assert all(shown[name] == "s" for name in labels)


@given(st.floats(-1e300, 1e300))
def test_a_cut_parts_the_neighbours_of_its_threshold_after_16_digits(threshold):
    last, first = SPREADSHEET.around(np.array([threshold]))
    cut = float(f"{cuts_for(np.array([threshold]))[0]:.16G}")
    assert last[0] < cut < first[0]
    assert min(cut - last[0], first[0] - cut) > 2**-48 * abs(cut)  # LibreOffice's idea of equal


def test_thresholds_at_zero_tiny_and_the_largest_float():
    model = staircase([-sys.float_info.max, -1e-35, 0.0, 1e-13, 2e-13, 4.12, sys.float_info.max])
    rows = [[-1e300], [-1e-35], [0], [1e-200], [1e-13], [1.5e-13], [4.12], [4.1200000000001], [1e300]]
    assert results(content_for(model), rows)[0] == [1, 1, 2, 3, 3, 4, 5, 6, 6]


@pytest.mark.parametrize("model", [staircase([]), staircase(np.linspace(1, 29, 200))], ids=["leaf", "deep"])
def test_trees_of_any_depth(model, tmp_path):
    assert judged(model, content_for(model), tmp_path).outcome == "passed"


def test_a_list_without_addresses_reads_the_same(monkeypatch, tmp_path):
    addressed = content_of("forest")
    monkeypatch.setattr(package, "_MOST_ADDRESSED_CELLS", 0)
    content = content_for(probed("forest"))
    assert len(content) < len(addressed)
    assert list(opened(content)["Rules"].values) == list(opened(addressed)["Rules"].values)
    assert judged(probed("forest"), content, tmp_path).outcome == "passed"


def test_the_check_sheet_fails_when_a_weight_is_overtyped():
    workbook = opened(content_for(chain(INPUTS, dense(3, 1))))
    weight = next(row for row in workbook["Model"] if row[0].value == "su")[1]
    weight.value *= 1.001
    engine = calculated(saved(workbook))
    verdict = next(cell for cell in workbook["Sample"]["A"] if cell.value == "Self-check")
    assert engine.get_value("Sample", verdict.row, 2).startswith("FAIL")
