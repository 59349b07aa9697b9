"""The reference prediction, and the number grids."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sample_models as samples
from shearcast import ShearcastError
from shearcast.model import Dense, Forest, Input, Kernel, Map, Model, Scale, Status, Step
from shearcast.model.boxes import leaf_boxes
from shearcast.model.numbers import FLOAT32, FLOAT64, SPREADSHEET, TYPED


def test_each_stage_against_values_worked_out_separately():
    x = np.array([[1.0, np.nan], [-2.0, 3.0]])
    assert Scale([2, 10], [1, 0], [0, 0.5]).apply(x).tolist() == [[3, 5], [-3, 30]]
    assert Dense([[1, 2], [3, 4]], [0, 1]).apply(x[1:]).tolist() == [[7, 9]]
    assert Map("power", 2, 3).apply(x[1:]).tolist() == [[-8, 27]]
    assert Map("signed_square", 2).apply(x[1:]).tolist() == [[-4, 9]]
    kernel = Kernel(0.5, [[-2, 3], [-1, 2]], [[2], [3]], [1])
    assert kernel.apply(x[1:])[0, 0] == pytest.approx(1 + 2 + 3 / np.e)
    stump = Forest(2, 10.0, [0], [1, -1, -1], [3.0, 0, 0], [1, 0, 0], [2, 0, 0], [0, 0, 0], [0, 1, 2])
    assert stump.apply(x).tolist() == [[12], [11]]


def test_bad_inputs_never_give_a_number():
    model = samples.sample("log_log")
    rows = [[5, 20], [0.1, 20], [0, 20], [np.nan, 20], [5, np.inf], [None, 20]]
    assert model.evaluate(rows).status.tolist() == [Status.OK, Status.OUTSIDE, *[Status.REFUSED] * 4]
    assert np.isnan(model.predict(rows)).tolist() == [False, False, True, True, True, True]
    assert np.isnan(samples.sample("forest").predict([[5, np.nan, 0], [5, np.inf, 0]])).all()
    with pytest.raises(ShearcastError, match="Row 1, column 'w': 'NP' is not a number"):
        model.predict([[5, 20], [5, "NP"]])
    with pytest.raises(ShearcastError, match=r"rows of 2 values \(depth, w\)"):
        model.predict([[1, 2, 3]])


def test_a_frame_is_matched_by_name_label_and_unit():
    model = samples.sample("gaps_and_categories")
    frame = pd.DataFrame(
        {"soil": ["peat", None], "LI": [-999, 0.2], "note": "x", "w [%]": 30.0, "depth": 4.0}
    )
    np.testing.assert_array_equal(
        model.predict(frame), model.predict([[4, 30, np.nan, 7], [4, 30, 0.2, np.nan]])
    )
    assert model.evaluate(frame).status.tolist() == [Status.OK, Status.OK]
    with pytest.raises(ShearcastError, match="is in ft, but the model needs m"):
        model.predict(frame.rename(columns={"depth": "depth [ft]"}))
    with pytest.raises(ShearcastError, match="'chalk' is not one of clay"):
        model.predict(frame.assign(soil="chalk"))


def test_a_model_with_no_rule_for_a_gap_cannot_be_made():
    with pytest.raises(ShearcastError, match="no rule for a missing w"):
        samples.chain((Input(name="w", low=0, high=1, allow_missing=True),), Dense([[1.0]], [0.0]))


@settings(max_examples=200)
@given(threshold=st.floats(-1e30, 1e30), grid=st.sampled_from([FLOAT32, FLOAT64, SPREADSHEET]))
def test_neighbours_straddle_any_threshold(threshold, grid):
    last, first = grid.around(np.array([threshold]))
    assert last <= threshold < first
    # A spreadsheet's neighbours of zero are kept clear of its underflow.
    assert grid.nearest(last / 2 + first / 2) in (last, first) or abs(threshold) < 1e-279


@settings(max_examples=200)
@given(st.floats(1e-30, 1e30))
def test_a_typed_value_is_on_every_grid(value):
    typed = TYPED.nearest(np.array([value, -value]))
    assert (FLOAT32.nearest(typed) == typed).all()
    assert (SPREADSHEET.nearest(typed) == typed).all()
    assert TYPED.down(value) <= value <= TYPED.up(value)


@given(seed=st.integers(0, 1000))
def test_the_boxes_a_row_falls_in_add_up_to_its_prediction(seed):
    inputs = (samples.INPUTS[0], replace(samples.INPUTS[1], allow_missing=True), samples.SOIL)
    forest, codes = samples.random_forest(inputs, seed=seed), list(samples.SOIL.categories.values())
    boxes = leaf_boxes(forest, {2: codes})
    for row in samples.typical_rows(inputs, 10, seed):
        inside = np.where(np.isnan(row), boxes.missing, (boxes.above < row) & (row <= boxes.up_to)).all(
            axis=1
        )
        inside &= boxes.allowed[2][:, codes.index(row[2])]
        assert forest.base + forest.value[forest.leaves][inside].sum() == pytest.approx(
            forest.apply(row[None])[0, 0]
        )


def test_a_model_past_the_limits_is_refused():
    with pytest.raises(ShearcastError, match="5,000,001 weights and vector coordinates, over the limit"):
        Model(
            samples.INPUTS, (), (Step(Dense(np.zeros((3, 1_666_667)), np.zeros(1_666_667)), (0, 1, 2)),), ()
        )
    leaves = np.arange(200_001)
    forest = Forest(500, 0.0, leaves, *[0 * leaves - 1] * 4, 0 * leaves, leaves)
    with pytest.raises(ShearcastError, match="200,001 tree nodes, over the limit of 200,000"):
        Model(samples.INPUTS[:1] * 500, (), (Step(forest, tuple(range(500))),), ())
