"""Any pipeline on any tied table, and any forest on any rows."""

import warnings
from dataclasses import replace

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.preprocessing import (
    FunctionTransformer,
    MaxAbsScaler,
    MinMaxScaler,
    RobustScaler,
    StandardScaler,
)
from sklearn.svm import SVR

from estimator_cases import boosting, forest, histogram, log_target, pipe, vote, xgb
from sample_models import INPUTS, SOIL, random_forest, typical_rows
from shearcast import convert
from shearcast.importers.bisection import crossing
from shearcast.importers.signals import TO_FLOAT32, Signal, Source, affine
from shearcast.model.forest import LEAF

STEPS = [
    StandardScaler,
    MinMaxScaler,
    RobustScaler,
    MaxAbsScaler,
    SimpleImputer,
    lambda: MinMaxScaler(clip=True),
    lambda: FunctionTransformer(np.negative),
]
REGRESSORS = [
    forest,
    xgb,
    lambda: histogram(min_samples_leaf=2),
    lambda: pipe(SimpleImputer(), boosting()),
    lambda: log_target(pipe(SimpleImputer(strategy="median"), StandardScaler(), SVR())),
    lambda: vote(xgb(), pipe(SimpleImputer(), StandardScaler(), Ridge())),
]


@settings(max_examples=60)
@given(
    steps=st.lists(st.sampled_from(STEPS), max_size=3),
    regressor=st.sampled_from(REGRESSORS),
    logged=st.booleans(),
    levels=st.sampled_from([2, 5, 40]),
    places=st.integers(-3, 5),
    start=st.sampled_from([1, 267, 90_000]),
    gaps=st.sampled_from([0, 0.2]),
    seed=st.integers(0, 99),
)
def test_typed_values_take_the_estimators_branch(steps, regressor, logged, levels, places, start, gaps, seed):
    rng = np.random.default_rng(seed)

    def typed(counts):
        return np.array([[float(f"{count}e{-places}") for count in row] for row in counts])

    # Training uses every other step, so that new rows also fall exactly halfway between two values.
    X = typed(start + 2 * rng.integers(levels, size=(60, 3)))
    rows = typed(start + rng.integers(2 * levels, size=(300, 3)))
    X[:, 0][rng.random(60) < gaps] = rows[:, 0][rng.random(300) < gaps] = np.nan
    first = [FunctionTransformer(np.log)] * logged
    with warnings.catch_warnings(action="ignore"):
        estimator = pipe(*first, *(step() for step in steps), regressor()).fit(X, rng.uniform(20, 90, 60))
    model = convert(estimator, X)
    assert model.error_share(model.evaluate(rows).values, estimator.predict(rows)[:, None]).max() <= 1


@settings(max_examples=100)
@given(
    gain=st.floats(-1e6, 1e6).filter(lambda gain: abs(gain) > 1e-6),
    offset=st.floats(-1e6, 1e6),
    level=st.floats(-1e30, 1e30),
)
def test_a_folded_threshold_is_right_to_the_last_bit(gain, offset, level):
    signal = Signal(Source("x")).then(affine(gain, offset)).then(TO_FLOAT32)
    threshold = crossing(signal, np.array([level]))[0]
    either_side = np.array([threshold, np.nextafter(threshold, np.inf)])
    assert ((either_side * gain + offset).astype(np.float32).astype(float) <= level).tolist() == [
        gain > 0,
        gain < 0,
    ]


def walked(forest, row):
    total = forest.base
    for node in forest.roots:
        while forest.feature[node] != LEAF:
            x = row[forest.feature[node]]
            if np.isnan(x):
                left = forest.missing_left[node]
            elif forest.is_categorical[node]:
                left = x in forest.codes_going_left(node)
            else:
                left = x <= forest.threshold[node]
            node = forest.left[node] if left else forest.right[node]
        total += forest.value[node]
    return total


@given(
    trees=st.sampled_from([1, 5, 6, 20, 70]),
    depth=st.sampled_from([0, 1, 3, 4, 5, 6, 8]),
    with_soil=st.booleans(),
    seed=st.integers(0, 99),
)
def test_a_forest_gives_what_a_plain_walk_gives(trees, depth, with_soil, seed):
    inputs = [replace(column, allow_missing=True) for column in (*INPUTS, *[SOIL] * with_soil)]
    forest = random_forest(inputs, trees, depth, seed)
    rows = typical_rows(inputs, 40, seed)
    rows[:3] = np.array([np.inf, -np.inf, 5.0])[:, None]
    for row, node in zip(rows[3:20], forest.splits, strict=False):
        row[forest.feature[node]] = forest.threshold[node]
    expected = [walked(forest, row) for row in rows]
    # Enough copies to cross a block of rows.
    np.testing.assert_allclose(forest.apply(np.tile(rows, (210, 1)))[:, 0], expected * 210, rtol=1e-12)
