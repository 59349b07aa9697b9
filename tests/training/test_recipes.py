"""Each recipe's shortcuts, against the ordinary way to the same numbers."""

import numpy as np
import pytest
from sklearn.compose import TransformedTargetRegressor
from sklearn.cross_decomposition import PLSRegression
from sklearn.model_selection import GridSearchCV, LeaveOneGroupOut, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR
from sklearn.tree import DecisionTreeRegressor

from shearcast.training.metrics import r2, rmse
from shearcast.training.overrides import KINDS
from shearcast.training.recipes import RECIPES
from shearcast.training.recipes.base import Recipe, Sample, Task
from shearcast.training.recipes.forest import _Forests, cut_short
from shearcast.training.recipes.plsr import left_out_predictions
from shearcast.training.splits import fold_rows
from training_tables import curved_rows

AMPLE = 2**30


def task_for(name, effort, rows=100, flash=AMPLE, **changes):
    sample = Sample(*curved_rows(rows), np.arange(rows))
    return Task(sample, np.arange(rows) % 4, RECIPES[name].defaults(effort, 4) | changes, 0, flash, rows)


def test_paper_effort_has_the_papers_budgets():
    def paper(name, *keys):
        options = RECIPES[name].defaults("paper", 4)
        return [(v[0], v[-1]) if isinstance(v := options[key], tuple) else v for key in keys]

    for name in ("ssa-xgboost", "rs-xgboost"):
        settings = paper(name, "population", "iterations", "trees", "learning_rate", "subsample")
        assert settings == [40, 100, (50, 50), (0.01, 0.5), (0.2, 0.8)]
    assert paper("pso-rf", "population", "iterations", "repeats", "trees") == [100, 50, 10, (1, 1000)]
    assert paper("elm", "neurons", "repeats") == [(5, 60), 1000]
    assert paper("bpnn", "neurons", "repeats") == [(3, 12), 10]
    assert paper("wdo-ann", "population", "iterations", "steps") == [300, 1000, 0]
    assert paper("sfla-ann", "population", "iterations", "steps", "reach") == [10, 1000, 0, 1]


def test_every_setting_can_be_overridden():
    used = {name for r in RECIPES.values() for effort in ("quick", "paper") for name in r.defaults(effort, 4)}
    assert used == KINDS.keys() - {"folds", "log_target", "log_inputs"}


@pytest.mark.parametrize("name", ["elm", "bpnn", "svr"])
def test_the_papers_own_way_of_choosing_learns_a_curved_table(name):
    fewer = {"elm": {"repeats": 10}, "bpnn": {"repeats": 2}, "svr": {"refinements": 1}}[name]
    task, (X, y) = task_for(name, "paper", rows=80, **fewer), curved_rows(200, seed=1)
    fit = RECIPES[name].fit(task.sample, RECIPES[name].search(task).settings, 0, AMPLE)
    assert r2(y, fit.estimator.predict(X)) > {"elm": 0.55, "bpnn": 0.9, "svr": 0.9}[name]


def test_boosting_folds_in_step_gives_the_predictions_of_separate_fits():
    recipe, task = RECIPES["ssa-xgboost"], task_for("ssa-xgboost", "quick", iterations=1, trees=(5, 10, 30))
    choice = recipe.search(task)
    np.testing.assert_array_equal(choice.predictions, recipe.cross_predict(task, choice.settings))
    assert choice.convergence.values[-1] == rmse(task.sample.y, choice.predictions)


def test_a_tree_cut_short_is_the_tree_grown_with_those_limits():
    # One input, so that no tie between inputs is settled at random.
    X, y = curved_rows(150)
    X = X[:, :1].astype(np.float32)
    depths, min_splits = np.array([1, 3, 6, 20]), np.array([2, 5, 30])
    full = DecisionTreeRegressor(max_depth=20).fit(X[:100], y[:100]).tree_
    predictions, splits = cut_short([full, full], X[100:], depths, min_splits)
    for d, s in np.ndindex(splits.shape):
        tree = DecisionTreeRegressor(max_depth=depths[d], min_samples_split=min_splits[s])
        np.testing.assert_allclose(predictions[d, s, 1], tree.fit(X[:100], y[:100]).predict(X[100:]))
        assert splits[d, s] == tree.get_n_leaves() - 1


@pytest.mark.parametrize(("trees", "seeds"), [(2, 25), (60, 2)])
def test_the_forest_search_expects_the_score_that_real_forests_get(trees, seeds):
    task = task_for("pso-rf", "paper", repeats=1)
    shape = {"trees": trees, "depth": 5, "min_split": 4, "min_leaf": 2, "features": 0.75}
    forests = _Forests(task)
    forests.losses([shape])
    real = [
        Recipe.cross_predict(RECIPES["pso-rf"], Task(task.sample, task.folds, {}, seed, AMPLE, 100), shape)
        for seed in range(seeds)
    ]
    expected = rmse(task.sample.y, np.array(real)).mean()
    assert forests.estimate(shape, AMPLE).rmse == pytest.approx(expected, rel=0.04)


def test_the_flash_curve_shows_what_the_budget_costs():
    choice = RECIPES["pso-rf"].search(task_for("pso-rf", "quick", flash=6000))
    sizes, errors = zip(*((point.flash, point.rmse) for point in choice.flash_curve), strict=True)
    assert sizes[0] <= 6000 < sizes[-1]
    assert list(sizes) == sorted(sizes)
    assert list(errors) == sorted(errors, reverse=True)


@pytest.mark.parametrize("group_size", [1, 7])
def test_left_out_predictions_are_scikit_learns(group_size):
    (X, y), groups = curved_rows(30), np.arange(30) // group_size
    for count, predictions in enumerate(left_out_predictions(X, y, groups, 4), 1):
        expected = cross_val_predict(PLSRegression(count), X, y, groups=groups, cv=LeaveOneGroupOut())
        np.testing.assert_allclose(predictions, expected, rtol=1e-7)


def test_plsr_takes_the_least_aic_and_no_component_for_a_derived_input():
    X, y = curved_rows(60)
    sample = Sample(np.column_stack([X, X[:, 2] - X[:, 1]]), y, np.arange(60))
    choice = RECIPES["plsr"].search(
        Task(sample, np.arange(60) % 5, {"components": (1, 2, 3, 4, 5)}, 0, AMPLE, 60)
    )
    errors = [cross_val_predict(PLSRegression(p), sample.X, y, cv=60) - y for p in (1, 2, 3, 4)]
    aic = [60 * np.log(error @ error) + 2 * p for p, error in enumerate(errors, 1)]
    assert choice.convergence.values == pytest.approx(aic)
    assert choice.settings["components"] == np.argmin(aic) + 1


def test_the_pruned_svr_grid_finds_the_full_grids_best_cell():
    cs, gammas = tuple(2.0 ** np.arange(-16, 9, 4)), tuple(2.0 ** np.arange(-23, 20, 7))
    task = task_for("svr", "paper", rows=80, c=cs, gamma=gammas, refinements=0)
    choice = RECIPES["svr"].search(task)
    learner = TransformedTargetRegressor(make_pipeline(StandardScaler(), SVR()), transformer=StandardScaler())
    grid = {"regressor__svr__C": cs, "regressor__svr__gamma": gammas}
    full = GridSearchCV(learner, grid, cv=fold_rows(task.folds), scoring="neg_mean_squared_error")
    full.fit(task.sample.X, task.sample.y)
    assert [choice.settings["c"], choice.settings["gamma"]] == list(full.best_params_.values())
    assert choice.convergence.values[-1] ** 2 == pytest.approx(-full.best_score_, rel=0.01)
    assert len(choice.convergence.values) < len(cs) * len(gammas) / 2
