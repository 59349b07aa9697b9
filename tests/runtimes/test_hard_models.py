"""Models at the edges of what the Python and the ONNX must hold, judged by the harness."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sample_models import (
    BUILDERS,
    INPUTS,
    SOIL,
    STANDARDISE,
    assemble,
    chain,
    dense,
    random_forest,
    sample,
    typical_rows,
)
from shearcast.backends.simplify import fuse_affine
from shearcast.model import Dense, Forest, Input, Kernel, Map, Probes, Scale, Step

LARGEST = np.finfo(float).max


def with_probes(model, rows):
    return replace(model, probes=Probes(rows, model.evaluate(rows).values))


def ladder(depth, leaning_left):
    """One tree in which every split has a leaf on one side."""
    nodes = np.arange(2 * depth + 1)
    is_split = (nodes % 2 == 0) & (nodes < 2 * depth)
    cuts = np.linspace(1, 29, len(nodes)).round(3)
    leaf, onward = np.where(is_split, nodes + 1, -1), np.where(is_split, nodes + 2, -1)
    left, right, cuts = (onward, leaf, cuts[::-1]) if leaning_left else (leaf, onward, cuts)
    return Forest(3, 0.0, [0], np.where(is_split, 0, -1), cuts, left, right, is_split, nodes * ~is_split)


def stumps(width, cuts, missing_left=False):
    count = len(cuts)
    roots = np.arange(count) * 3
    per_node = [(0, -1, -1), (1, -1, -1), (2, -1, -1)]
    feature, left, right = (np.tile(pattern, count) for pattern in per_node)
    left, right = (np.where(side > 0, side + roots.repeat(3), -1) for side in (left, right))
    values = np.tile([0.0, 1.0, 3.0], count)
    return Forest(
        width, 5.0, roots, feature, np.repeat(cuts, 3), left, right, [missing_left] * 3 * count, values
    )


def deep(leaning_left):
    inputs = (replace(INPUTS[0], allow_missing=True), *INPUTS[1:])
    return chain(inputs, ladder(250, leaning_left))


def wide_kernel(stages):
    inputs = tuple(Input(name=f"x{i}", low=-1.0, high=1.0) for i in range(60))
    model = chain(inputs, *stages(np.random.default_rng(0)))
    return with_probes(model, typical_rows(inputs, 20))


def steep():
    """Rounding a specific gravity to float32 moves this by more than the tolerance."""
    inputs = (Input(name="Gs", low=2.67, high=2.72),)
    return chain(inputs, Dense([[4000.0]], [-10780.0]), Map("tanh", 1))


def ties_after_arithmetic():
    cuts = np.arange(50, 3000, 13) / 100
    model = chain(INPUTS[:1], Scale([0.3], [0.7]), stumps(1, cuts * 0.3 + 0.7))
    return with_probes(model, cuts[:, None])


def cancelling_forest():
    """Two large sums whose difference is small: float32 results would not do."""
    large = random_forest(INPUTS, spread=1e5)
    steps = [Step(large, (0, 1, 2)), Step(replace(large, value=large.value * 1.0001), (0, 1, 2))]
    return assemble(INPUTS, [*steps, Step(Dense([[1.0], [-1.0]], [0.0]), (3, 4))])


def sentinel_in_range():
    band = (-1e-35, 1e-35)
    inputs = (
        replace(INPUTS[2], missing_band=band),
        replace(INPUTS[0], low=0.0, missing_band=band, allow_missing=True),
        replace(SOIL, missing_band=band),
    )
    return chain(inputs, random_forest(inputs, trees=10))


def logged_gaps():
    inputs = (replace(INPUTS[0], floor=-1.0, allow_missing=True), INPUTS[1])
    return chain(
        inputs, Scale([1.0, 1.0], [1.0, 200.0], fill=[4.0, 30.0]), Map("log", 2), dense(2, 1, bias=9.0)
    )


def float32_boundaries():
    """Thresholds as scikit-learn and XGBoost leave them, in enough small trees to fill several functions."""
    last = np.linspace(1, 29, 120).round(2).astype(np.float32)
    cuts = (last.astype(float) + np.nextafter(last, np.float32(99))) / 2
    cuts = np.where(cuts.astype(np.float32) == last, cuts, np.nextafter(cuts, 0))
    return chain((replace(INPUTS[0], allow_missing=True),), stumps(1, cuts, missing_left=True))


def unread_input():
    return assemble((*INPUTS, SOIL), [Step(dense(2, 1, bias=20.0), (2, 0))])


MODELS = {
    "deep to the left": lambda: deep(True),
    "deep to the right": lambda: deep(False),
    "4,000 trees": lambda: chain(INPUTS[:1], stumps(1, np.tile([3.0, 7.5], 2000))),
    "splits beyond every number": lambda: chain(
        (replace(INPUTS[0], allow_missing=True),),
        stumps(1, [LARGEST, -LARGEST, 1e39, 0.0, 4.1, 9.0] * 2, True),
    ),
    "a tree without a split": lambda: chain(INPUTS, random_forest(INPUTS, depth=0)),
    "2,000 vectors": lambda: wide_kernel(
        lambda rng: [Kernel(0.02, rng.normal(size=(2000, 60)), rng.normal(size=(2000, 1)), [40.0])]
    ),
    "a long sum": lambda: chain(
        INPUTS, STANDARDISE, dense(3, 3500), Map("power", 3500, 2), dense(3500, 1, bias=500.0)
    ),
    "float32 boundaries": float32_boundaries,
    "steep": steep,
    "ties after arithmetic": ties_after_arithmetic,
    "cancelling forest": cancelling_forest,
    "sentinel in range": sentinel_in_range,
    "logged gaps": logged_gaps,
    "unread input": unread_input,
    "first power": lambda: chain(INPUTS[:1], Map("power", 1, 1)),
    "seventh power": lambda: chain(INPUTS[:1], Map("power", 1, 7)),
}


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize(
    ("format_name", "onnx_input"), [("python", "float32"), ("onnx", "float32"), ("onnx", "float64")]
)
def test_agrees(judge, name, format_name, onnx_input):
    check = judge(MODELS[name](), format_name, onnx_input=onnx_input)
    assert check.outcome == "passed", check.detail
    assert check.rows >= 20


@pytest.mark.parametrize("name", BUILDERS)
def test_onnx_takes_float64(judge, name):
    check = judge(sample(name), "onnx", onnx_input="float64")
    assert check.outcome == "passed", check.detail


@given(st.lists(st.sampled_from(["scale", "dense", "tanh"]), min_size=1, max_size=6), st.booleans())
def test_fusing_keeps_the_outputs(kinds, exposes_first_step):
    stages = {"scale": STANDARDISE, "dense": dense(3, 3), "tanh": Map("tanh", 3)}
    model = chain(INPUTS, *(stages[kind] for kind in kinds))
    if exposes_first_step:
        model = replace(model, results=(3, *model.results[1:]))
    rows = typical_rows(INPUTS, 20)
    np.testing.assert_allclose(fuse_affine(model).predict(rows), model.predict(rows), atol=1e-10)


def test_fusing_leaves_one_step_of_an_affine_chain():
    model = chain(INPUTS, STANDARDISE, dense(3, 2), dense(2, 1), Scale([2.0], [1.0]))
    assert len(fuse_affine(model).steps) == 1
