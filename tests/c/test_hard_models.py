"""Models and inputs chosen to break fixed point, under the undefined-behaviour sanitiser."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sample_models as samples
from c_checks import STRICT, UBSAN, checked, judge, need, write_c
from shearcast.backends.c import decimals, floatbits
from shearcast.conformance import probes
from shearcast.model import Dense, Forest, Input, Kernel, Map, Probes, Scale, Step
from shearcast.model.sampling import spread_rows

ODD_FLOATS = [0.0, -0.0, 1e-45, -1e-45, 1e-39, 1.1754944e-38, 3.4028235e38, -3.4028235e38, 1e-20, -1.0]
GRAVITY = Input(name="Gs", low=2.67, high=2.72)
LARGEST = np.finfo(float).max


def with_odd_floats(model):
    """Probed also on rows from all over the domain, and on zeros, denormals and the largest floats."""
    rows = probes.generate(model)
    odd = np.repeat(rows[:1], len(ODD_FLOATS) * len(model.inputs), axis=0)
    for index in range(len(model.inputs)):
        odd[index * len(ODD_FLOATS) :][: len(ODD_FLOATS), index] = ODD_FLOATS
    fresh = spread_rows(model, 500)  # fewer rows than the back end tries, and so other ones
    rows = np.vstack([rows, odd, fresh])
    answers = model.evaluate(rows).values
    kept = (np.abs(answers) < 1e38).all(axis=1)
    return replace(model, probes=Probes(rows[kept], answers[kept]))


def sanitised(model, folder, form="speed", which="gcc", level="-O1"):
    model = with_odd_floats(model)
    options, artifact = write_c(model, folder, optimize=form)
    judge(model, folder, replace(options, board="host"), need(which, "host"), [level, *UBSAN, *STRICT])
    return artifact


def unit_scale(inputs):
    return Scale(
        [2 / (c.high - c.low) for c in inputs], [(c.low + c.high) / (c.low - c.high) for c in inputs]
    )


def network(inputs, spread=0.7, output=10.0, bias=60.0, function="tanh"):
    layers = (
        samples.dense(len(inputs), 5, 0, spread),
        Map(function, 5),
        Dense(samples.dense(5, 1, 1, output).weights, [bias]),
    )
    return samples.chain(inputs, unit_scale(inputs), *layers)


def cancelling():
    weights = np.repeat(samples.dense(3, 3).weights, 2, axis=1) + [0, 1e-5] * 3
    stages = Dense(weights, np.zeros(6)), Map("tanh", 6), Dense(np.array([[1e6, -1e6] * 3]).T, [50.0])
    return samples.chain(samples.INPUTS, samples.STANDARDISE, *stages)


def comb(depth):
    """One tree, `depth` splits deep."""
    splits = np.arange(2 * depth + 1) % 2 == 0
    splits[-1] = False
    nodes = np.arange(len(splits))
    arrays = np.where(splits, 0, -1), 0.5 + nodes / 20, nodes + 1, nodes + 2, ~splits, np.sqrt(nodes)
    return samples.chain(samples.INPUTS, Forest(3, 10.0, [0], *arrays))


def stumps(thresholds, inputs=samples.INPUTS[2:]):
    count = len(thresholds)
    roots = 3 * np.arange(count)
    arrays = [0, -1, -1] * count, np.repeat(thresholds, 3), np.repeat(roots + 1, 3), np.repeat(roots + 2, 3)
    return samples.chain(
        inputs, Forest(1, 5.0, roots, *arrays, np.repeat(roots % 2, 3), np.sin(np.arange(3 * count)))
    )


def many_categories():
    inputs = (
        Input(name="unit", low=0, high=138, categories={f"unit {n}": 2 * n for n in range(70)}),
        GRAVITY,
    )
    return samples.chain(inputs, samples.random_forest(inputs))


HARD = {
    "near_constant_input": lambda: network((GRAVITY, *samples.INPUTS)),
    "huge_and_tiny_inputs": lambda: network(
        (Input(name="E", low=2e6, high=9e10), Input(name="k", low=1e-12, high=1e-9))
    ),
    "negative_range": lambda: network(
        (Input(name="u", low=-90.0, high=-2.5), Input(name="z", low=0.0, high=4.0))
    ),
    "huge_output": lambda: network(samples.INPUTS, output=1e12, bias=0.0),
    "tiny_output": lambda: network(samples.INPUTS, output=1e-15, bias=0.0),
    "tiny_weights": lambda: network(samples.INPUTS, spread=1e-9),
    "huge_weights": lambda: network(samples.INPUTS, spread=1e4),
    "cancelling_weights": cancelling,
    "hidden_exp": lambda: network(samples.INPUTS, spread=3.0, function="exp"),
    "overflowing_exp": lambda: samples.chain(
        samples.INPUTS, Dense([[2.0], [0.0], [0.0]], [-10.0]), Map("exp", 1)
    ),
    "log1p": lambda: samples.chain(
        (Input(name="age", low=0.0, high=365.0, floor=-1.0),),
        Scale([1.0], [1.0]),
        Map("log", 1),
        Dense([[8.0]], [3.0]),
    ),
    "narrow_kernel": lambda: samples.chain(
        samples.INPUTS, samples.STANDARDISE, replace(samples.kernel(), gamma=60.0)
    ),
    "flat_kernel": lambda: samples.chain(
        samples.INPUTS, samples.STANDARDISE, replace(samples.kernel(), gamma=1e-12)
    ),
    "wide_layers": lambda: samples.chain(
        samples.INPUTS,
        samples.STANDARDISE,
        *(samples.dense(3, 40), Map("tanh", 40), samples.dense(40, 9, 1, 0.2), Map("relu", 9)),
        samples.dense(9, 1, 2, 3.0, 50.0),
    ),
    "one_vector": lambda: samples.chain((GRAVITY,), Kernel(300.0, [[2.7]], [[5.0]], [20.0])),
    "zero": lambda: samples.chain(samples.INPUTS, Dense(np.zeros((3, 1)), [0.0])),
    "constant_input": lambda: samples.chain(
        (Input(name="a", low=0.0, high=0.0), GRAVITY), Dense([[1.0], [2.0]], [3.0])
    ),
    "one_leaf": lambda: samples.chain(
        samples.INPUTS, Forest(3, 1.0, [0], [-1], [0.0], [-1], [-1], [False], [2.5])
    ),
    "deep_tree": lambda: comb(200),
    "thresholds_near_zero": lambda: stumps([0.0, 1e-35, -1e-35, 1e-45, -0.25, 0.25] * 8),
    "only_missing_splits": lambda: stumps([LARGEST, -LARGEST] * 20, (replace(GRAVITY, allow_missing=True),)),
    "zero_is_missing": lambda: stumps(
        [-0.2, 0.3] * 20, (replace(samples.INPUTS[2], missing_band=(-1e-35, 1e-35)),)
    ),
    "many_thresholds": lambda: stumps(np.random.default_rng(0).uniform(-0.5, 1.5, 700)),
    "many_categories": many_categories,
}
MAY_LEAVE_INTEGERS = {"huge_weights", "cancelling_weights", "hidden_exp"}


@pytest.mark.parametrize("form", ["speed", "size"])
@pytest.mark.parametrize("name", HARD)
def test_hard_model(name, form, tmp_path):
    artifact = sanitised(HARD[name](), tmp_path, form)
    assert not artifact.notes or name in MAY_LEAVE_INTEGERS


@pytest.mark.parametrize("level", ["-O0", "-O2", "-Os"])
@pytest.mark.parametrize("which", ["gcc", "zig"])
@pytest.mark.parametrize("name", ["near_constant_input", "narrow_kernel", "thresholds_near_zero"])
def test_the_sanitisers_of_both_compilers(name, which, level, tmp_path):
    assert not sanitised(HARD[name](), tmp_path, "size" if level == "-Os" else "speed", which, level).notes


def test_the_sanitiser_catches_an_overflow(tmp_path):
    model = samples.probed("linear")
    options, _ = write_c(model, tmp_path)
    source = tmp_path / "c" / "su.c"
    source.write_text(source.read_text().replace("(shift < 31 ? shift : 31)", "shift"))
    with pytest.raises(AssertionError, match="shift exponent"):
        judge(model, tmp_path, replace(options, board="host"), need("gcc", "host"), UBSAN)


def test_a_fall_back_to_double_is_said(tmp_path):
    _, artifact = checked(cancelling(), tmp_path)
    assert "computes in double" in artifact.notes[0]
    assert b"computes in double" in artifact.files["su.h"]


def test_the_small_form_cuts_the_weights_of_wide_layers(tmp_path):
    check, artifact = checked(HARD["wide_layers"](), tmp_path, optimize="size")
    assert b"layer2_shifts" in artifact.files["su.c"]
    assert check.figures["flash_bytes"] < 4 * (4 * 40 + 41 * 9 + 10) + 600


@pytest.mark.parametrize(
    ("step", "marks"), [(0.01, [b"steps of", b"word_at(l"]), (None, [b"/* keys */", b", at + "])]
)
def test_the_small_form_stores_unshared_thresholds_in_the_splits(step, marks, tmp_path):
    inputs = (*samples.INPUTS, Input(name="stress", low=15.0, high=900.0))
    forest = samples.random_forest(inputs, trees=3, depth=9)
    if step is None:
        forest = replace(forest, threshold=forest.threshold * np.linspace(0.999, 1, len(forest.threshold)))
    source = sanitised(samples.chain(inputs, forest), tmp_path, "size").files["su.c"]
    assert [mark for mark in marks if mark not in source] == []


def test_a_long_forest_is_written_as_several_functions(tmp_path):
    model = samples.chain(samples.INPUTS, samples.random_forest(samples.INPUTS, trees=100, depth=5))
    assert b"layer1_trees_part2(" in sanitised(model, tmp_path, level="-O0").files["su.c"]


@settings(max_examples=12)
@given(seed=st.integers(0, 10**6), form=st.sampled_from(["speed", "size"]))
def test_any_forest_and_network_over_any_ranges(seed, form, tmp_path_factory):
    rng = np.random.default_rng(seed)
    starts, widths = (
        rng.choice([-1, 0, 1, 1], 3) * 10.0 ** rng.integers(-1, 4, 3),
        10.0 ** rng.integers(0, 4, 3),
    )
    inputs = tuple(Input(name=n, low=a, high=a + b) for n, a, b in zip("abc", starts, widths, strict=True))
    steps = [
        Step(
            samples.random_forest(inputs, int(rng.integers(1, 30)), int(rng.integers(1, 6)), seed), (0, 1, 2)
        ),
        Step(unit_scale(inputs[:2]), (0, 1)),
        Step(samples.dense(2, 3, seed, 10 ** rng.uniform(-2, 1)), (4, 5)),
        Step(Map(rng.choice(["tanh", "logistic", "relu"]), 3), (6, 7, 8)),
        Step(samples.dense(4, 1, seed, 3.0), (3, 9, 10, 11)),
    ]
    assert sanitised(samples.assemble(inputs, steps), tmp_path_factory.mktemp("c"), form).files


@given(
    grid=st.lists(st.integers(-9_999, 9_999).filter(bool), min_size=1, max_size=20, unique=True),
    places=st.integers(0, 3),
    others=st.lists(st.floats(width=32, allow_nan=False, allow_infinity=False), max_size=30),
)
def test_a_decimal_code_orders_every_float_as_its_thresholds_do(grid, places, others):
    cuts = np.sort(floatbits.key_of(np.array(grid) / 10**places)) - 1  # XGBoost's x < t
    code = decimals.find_code(cuts, fine_bits=2)
    keys = np.concatenate([floatbits.key_of(others), *(cuts + step for step in range(-5, 6))])
    codes = decimals.encode(keys, code.fives, code.twos, code.fine_bits)
    np.testing.assert_array_equal(codes[:, None] <= code.cuts, keys[:, None] <= cuts)
