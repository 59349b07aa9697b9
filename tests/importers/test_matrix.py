"""Every supported estimator, through every artifact."""

import os

import numpy as np
import pytest

import shearcast
from estimator_cases import CASES, fitted, table
from shearcast.model import Dense, Forest

ARTIFACTS = ["c", "python", "excel", "onnx"]
# Running all the cases takes minutes, so that needs SHEARCAST_FULL_MATRIX=1. These give the oddest Models.
QUICK = [
    "tree_one_leaf",
    "svr_poly",
    "mlp_poisson",
    "clipped_line",
    "imputed_sentinel",
    "flagged_line",
    "pca_histogram",
    "one_hot_line",
    "vote",
    "xgboost_sentinel",
    "xgboost_soil",
    "lightgbm_root",
    "lightgbm_zero_as_missing",
]


def converted(name):
    if name.startswith("lightgbm"):
        pytest.importorskip("lightgbm")
    estimator, X = fitted(name)
    return estimator, shearcast.convert(estimator, X)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", CASES)
def test_the_model_agrees_on_rows_that_convert_never_saw(name):
    estimator, model = converted(name)
    rows = table(CASES[name][0], rows=1000, seed=7)[0]
    expected = estimator.predict(rows).reshape(len(rows), -1)
    assert model.error_share(model.evaluate(rows).values, expected).max() <= 1

    read = {value for step in model.steps for value in step.reads} | set(model.results)
    assert all(read & set(writes) for _, writes in model.wiring()), "a step is dead"
    if not name.startswith("pca"):
        forests = [step for step in model.steps if isinstance(step.stage, Forest)]
        assert all(max(step.reads) < len(model.inputs) for step in forests)


@pytest.mark.parametrize("name", CASES if os.environ.get("SHEARCAST_FULL_MATRIX") else QUICK)
def test_every_artifact_agrees(name, tmp_path):
    verdict = shearcast.export(converted(name)[1], tmp_path, name="su", targets=ARTIFACTS)
    if verdict.exit_code == 3:
        pytest.skip("an artifact cannot be run here")
    assert verdict.passed
    assert [check.rows > 400 for check in verdict.checks] == [True] * len(ARTIFACTS)


def test_chains_share_their_scaler():
    kinds = [type(step.stage).__name__ for step in converted("one_for_each_output")[1].steps]
    assert kinds == ["Scale", "Kernel", "Kernel"]


def test_a_linear_kernel_keeps_no_training_rows():
    linear, curved = converted("svr_linear")[1], converted("svr_poly")[1]
    assert isinstance(linear.steps[-1].stage, Dense)
    assert np.shape(linear.steps[-1].stage.weights) == (6, 1)
    assert "holds_training_rows" not in linear.provenance
    assert curved.provenance["holds_training_rows"]
