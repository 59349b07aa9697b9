"""Networks given as published weights."""

import json
import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import shearcast
from shearcast.conversion import open_model

EQUATION = Path(__file__).with_name("wdo_ann_equation.toml")
EXAMPLE = Path(__file__).parents[2] / "examples" / "network.toml"
TEXT = EXAMPLE.read_text("utf-8")


def test_equations_18_and_19():
    # Worked from the printed equations in 40-digit decimal arithmetic.
    rows = [[0] * 10, [1] * 10, [-0.9, 0.35, 0.1, -0.45, 0.8, -0.2, 0.65, -0.05, 0.5, -0.7]]
    worked = [0.522590493562137, -0.191904511750770, 0.421180898340039]
    np.testing.assert_allclose(open_model(EQUATION).predict(rows), worked, rtol=1e-13)


@pytest.mark.parametrize("path", [EQUATION, EXAMPLE], ids=lambda path: path.stem)
def test_weights_reach_every_artifact(path, tmp_path):
    verdict = shearcast.export(open_model(path), tmp_path, name="su")
    assert verdict.exit_code in (0, 3)
    assert len(verdict.checks) >= 4


def test_mapminmax_scales_inputs_and_outputs():
    # The top of the first range, the middle of the second and the bottom of the third are 1, 0 and -1.
    hidden = math.tanh(0.62 - 0.35 + 0.12), math.tanh(-0.27 - 0.74 - 0.55)
    worked = 12 + (0.58 * hidden[0] + 0.31 * hidden[1] - 0.04 + 1) / 2 * 168
    model = open_model(EXAMPLE)
    assert model.predict([25, 37.5, 30])[0] == pytest.approx(worked, rel=1e-13)
    assert [(column.heading, column.low, column.high) for column in model.inputs[:2]] == [
        ("Depth [m]", 0.5, 25),
        ("w [%]", 15, 60),
    ]


def test_json_as_matlab_writes_it(tmp_path):
    network = {
        "inputs": [{"name": "w", "mapminmax": [10, 50], "scaled_to": [0, 1]}],
        "layers": [
            {"activation": "logsig", "weights": [2, -3], "biases": [0, 1]},
            {"activation": "poslin", "weights": [4, 5], "biases": 6},
        ],
        "outputs": [{"name": "su"}],
    }
    (tmp_path / "n.json").write_text(json.dumps(network), "utf-8-sig")
    worked = 4 / (1 + math.exp(-0.5)) + 5 / (1 + math.exp(-0.25)) + 6
    assert open_model(tmp_path / "n.json").predict([20])[0] == pytest.approx(worked, rel=1e-13)


def test_data_adds_probes_and_leaves_the_ranges():
    data = pd.DataFrame({"LL": [41.5, 400], "w": [22.25, 30], "Depth": [3.5, 4]})
    model = open_model(EXAMPLE, rows=lambda *wanted: data)
    assert [3.5, 22.25, 41.5] in model.training_probes.rows.tolist()
    assert model.inputs[2].high == 90


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("mapminmax = [15, 60]", "", r"input 2 \(w\) needs either mapminmax"),
        ("mapminmax = [12, 180]", "mapmimax = [12, 180]", "output 1 has the unknown key 'mapmimax'"),
        ("[15, 60]", "[60, 15]", "min below max"),
        ('"tansig"', '"tansing"', "layer 1 has the activation 'tansing'"),
        ("[0.62, -0.91, 0.35]", "[0.62, -0.91]", "row 1 of the weights of layer 1 has 2 numbers, but 3"),
        ("[0.12, -0.55]", "[0.12]", "2 rows of weights and 1 biases"),
        ("0.74", "nan", "nan is not a finite number"),
        ("0.74", '"0,74"', "'0,74' is not a finite number"),
        ("-0.55", "−0.55", r"line \d+"),
        ("[[outputs]]", "[outputs]", r"as in \[\[outputs\]\]"),
    ],
)
def test_a_slip_in_the_file_is_named(old, new, message, tmp_path):
    (tmp_path / "n.toml").write_text(TEXT.replace(old, new), "utf-8")
    with pytest.raises(shearcast.ShearcastError, match=message):
        open_model(tmp_path / "n.toml")
