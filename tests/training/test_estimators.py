import numpy as np
import pytest
from scipy import stats
from sklearn.linear_model import Ridge
from sklearn.model_selection import GroupKFold, KFold, cross_val_score
from sklearn.tree import DecisionTreeRegressor
from sklearn.utils.estimator_checks import parametrize_with_checks

import shearcast
from shearcast.training import (
    ELMRegressor,
    FrogLeaping,
    ParticleSwarm,
    SalpSwarm,
    SwarmSearchCV,
    TansigNetwork,
    WindDriven,
)
from shearcast.training.elm import monte_carlo
from shearcast.training.metrics import r2, rmse
from shearcast.training.network import _nguyen_widrow, _Problem
from shearcast.training.splits import random_splits
from training_tables import curved_rows


@parametrize_with_checks(
    [
        ELMRegressor(),
        TansigNetwork(),
        TansigNetwork(optimiser=WindDriven(8, 5), steps=20, validation_share=0.2),
        SwarmSearchCV(Ridge(), {"alpha": [0.1, 1.0]}, optimiser=SalpSwarm(2, 1), cv=2, error_score="raise"),
    ]
)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize("squashed", [False, True])
def test_the_jacobian_is_the_slope_of_the_predictions(squashed):
    rng = np.random.default_rng(0)
    problem = _Problem(np.vstack([rng.normal(size=(3, 8)), np.ones(8)]), np.zeros(8), 4, squashed)
    weights = rng.normal(size=problem.weight_count)
    nudges = 1e-6 * np.eye(len(weights))
    slopes = (problem.forward(weights + nudges)[1] - problem.forward(weights - nudges)[1]) / 2e-6
    np.testing.assert_allclose(problem.jacobian(weights, *problem.forward(weights)), slopes, atol=1e-7)


def test_nguyen_widrow_rows_have_one_length_and_evenly_spread_biases():
    hidden = _nguyen_widrow(10, 5, np.random.default_rng(0))[:55].reshape(5, 11)
    length = 0.7 * 5**0.1
    np.testing.assert_allclose(np.linalg.norm(hidden[:, :-1], axis=1), length)
    np.testing.assert_allclose(hidden[:, -1] * np.sign(hidden[:, 0]), length * np.linspace(-1, 1, 5))


@pytest.mark.parametrize(
    "network",
    [
        TansigNetwork(),
        TansigNetwork(output="tansig"),
        TansigNetwork(optimiser=WindDriven(20, 20), steps=0),
        TansigNetwork(optimiser=FrogLeaping(10, 10), steps=0, output="tansig"),
    ],
)
def test_the_exported_network_is_the_one_that_was_trained(network):
    X, y = curved_rows(120)
    network.set_params(random_state=0).fit(X, y)
    exported = shearcast.convert(network, X).predict(X)
    assert rmse(y, exported) == pytest.approx(network.loss_curve_[-1], rel=1e-4)


def test_the_validation_stop_prevents_overfitting_with_more_weights_than_rows():
    rng = np.random.default_rng(0)
    X = rng.uniform(size=(540, 4))
    y = X[:, 0] + rng.normal(0, 0.2, 540)

    def error(share):
        nets = [TansigNetwork(10, decay=0, validation_share=share, random_state=seed) for seed in range(3)]
        return np.mean([rmse(y[40:], net.fit(X[:40], y[:40]).predict(X[40:])) for net in nets])

    assert error(0.25) < 0.7 * error(0)


def test_decay_does_not_erase_a_pure_interaction():
    X = np.random.default_rng(0).uniform(-1, 1, (150, 3))
    y = X[:, 0] * X[:, 1]
    assert TansigNetwork(random_state=0).fit(X, y).score(X, y) > 0.98


@pytest.mark.parametrize("estimator", [TansigNetwork(8), ELMRegressor(60, steepness=4)])
def test_one_mistyped_input_does_not_spoil_the_scaling(estimator):
    X, y = curved_rows(400)
    X[0, 0] = 5170
    estimator.set_params(random_state=0).fit(X[:300], y[:300])
    assert r2(y[300:], estimator.predict(X[300:])) > 0.85


def test_the_elm_is_a_ridge_regression_on_sigmoids_of_inputs_scaled_to_the_unit_range():
    X, y = curved_rows(80)
    machine = ELMRegressor(12, random_state=0).fit(X, y)
    layer = machine.stages_[1]
    assert max(np.abs(layer.weights).max(), np.abs(layer.bias).max()) <= 1
    hidden = 1 / (1 + np.exp(-((X - X.min(axis=0)) / np.ptp(X, axis=0) @ layer.weights + layer.bias)))
    np.testing.assert_allclose(machine.predict(X), Ridge(1e-3).fit(hidden, y).predict(hidden), rtol=1e-7)


@pytest.mark.parametrize("width", [2, 4])
def test_a_monte_carlo_run_is_an_ordinary_fit_on_its_split(width):
    X, y = curved_rows(90)
    X, groups = X[:, :width], np.arange(90) // 7
    split_rng, layer_rng = np.random.default_rng(3).spawn(2)
    train = random_splits(groups, 0.7, 1, split_rng)[0]
    layer = layer_rng.uniform(-1, 1, (40, width + 1))
    scaled = (X - X[train].min(axis=0)) / np.ptp(X[train], axis=0)
    hidden = 1 / (1 + np.exp(-(scaled @ layer[:, :-1].T + layer[:, -1])))
    predicted = Ridge(1e-3, solver="svd").fit(hidden[train], y[train]).predict(hidden[~train])
    scores = monte_carlo(X, y, 40, runs=1, groups=groups, seed=3)
    assert scores["rmse"][0] == pytest.approx(rmse(y[~train], predicted), rel=1e-4)


def test_monte_carlo_gives_every_run_its_own_scores():
    X, y = curved_rows(60)
    scores = monte_carlo(X, y, 5, runs=300, groups=np.arange(60) ** 2 // 200)
    assert len(set(scores["rmse"])) == 300
    assert (scores["mae"] <= scores["rmse"]).all()


def test_swarm_search_takes_lists_distributions_and_groups():
    X, y = curved_rows(120)
    groups = np.arange(120) // 10
    space = {
        "max_depth": stats.randint(1, 9),
        "ccp_alpha": stats.loguniform(1e-3, 10),
        "splitter": ["best", "random"],
    }
    tree, swarm = DecisionTreeRegressor(random_state=0), ParticleSwarm(5, 4)
    search = SwarmSearchCV(tree, space, optimiser=swarm, cv=GroupKFold(3), random_state=0)
    search.fit(X, y, groups=groups)
    again = cross_val_score(search.best_estimator_, X, y, groups=groups, cv=GroupKFold(3)).mean()
    assert search.best_score_ == pytest.approx(again) == search.convergence_[-1]
    assert type(search.best_params_["max_depth"]) is int
    np.testing.assert_allclose(shearcast.convert(search, X).predict(X), search.predict(X))


def test_swarm_search_scores_each_candidate_once_on_the_same_folds():
    X, y = curved_rows(40)
    space = {"copy_X": [True], "tol": np.geomspace(1e-6, 1e-3, 12)}  # neither changes a fit
    search = SwarmSearchCV(Ridge(), space, optimiser=SalpSwarm(3, 12), cv=KFold(3, shuffle=True))
    results = search.set_params(random_state=0).fit(X, y).cv_results_
    assert 3 < len(results["params"]) == len(set(results["param_tol"]))
    assert len(set(results["mean_test_score"])) == 1
