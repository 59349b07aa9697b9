"""XGBoost, tuned by a salp swarm or by random search."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import xgboost

from shearcast.model import Array
from shearcast.training.metrics import rmse
from shearcast.training.optimisers import Optimiser
from shearcast.training.recipes.base import (
    Choice,
    Fit,
    Options,
    Recipe,
    Sample,
    Task,
    best_so_far,
    make_optimiser,
    optimiser_options,
    steps,
)
from shearcast.training.recipes.tree_size import likely_bytes, likely_thresholds, trees_that_fit
from shearcast.training.search import search_space
from shearcast.training.splits import fold_rows

_START = {"learning_rate": 0.15, "subsample": 0.7, "depth": 4, "min_leaf": 5}
_CANDIDATES_PER_CALL = 8  # they share each fold's DMatrix
_LEAST_GAIN = 0.003  # more trees must cut the RMSE by this share to be worth their flash and time


@dataclass(frozen=True, eq=False)
class _Trial:
    error: float
    trees: int
    predictions: Array


class Boosting(Recipe):
    learner = "xgboost"
    splits_inputs = True

    def __init__(self, name: str, title: str, optimiser: type[Optimiser]) -> None:
        self.name, self.title, self.optimiser = name, title, optimiser

    def defaults(self, effort: str, inputs: int) -> Options:
        if effort == "paper":
            return optimiser_options(self.optimiser, population=40, iterations=100) | {
                "trees": (50,),
                "learning_rate": steps(0.01, 0.5, 0.01),
                "subsample": steps(0.2, 0.8, 0.01),
                "depth": (6,),
                "min_leaf": (1,),
                "bins": 256,
                "leaf_ridge": 1.0,
            }
        return optimiser_options(self.optimiser, population=3, iterations=3) | {
            "trees": (20, 35, 60, 100, 150, 200),
            "learning_rate": (0.06, 0.1, 0.15, 0.2, 0.25),
            "subsample": (0.4, 0.55, 0.7, 0.8),
            "depth": (2, 3, 4, 5, 6),
            "min_leaf": (1, 2, 5, 10, 20),
            "bins": 64,
            "leaf_ridge": 10.0,
        }

    def starting_point(self, inputs: int) -> Options:
        return {name: (value,) for name, value in _START.items()} | {"population": 1, "iterations": 0}

    def search(self, task: Task) -> Choice:
        space = {name: task.space[name] for name in _START}
        trials: dict[tuple[Any, ...], _Trial] = {}

        def errors_of(candidates: list[Options]) -> list[float]:
            starts = range(0, len(candidates), _CANDIDATES_PER_CALL)
            calls = [(task, candidates[start : start + _CANDIDATES_PER_CALL]) for start in starts]
            scored = [trial for batch in task.spread(_cross_validate, calls) for trial in batch]
            trials.update(zip((tuple(values.values()) for values in candidates), scored, strict=True))
            return [trial.error for trial in scored]

        optimiser = make_optimiser(self.optimiser, task.options)
        values, history = search_space(optimiser, space, errors_of, task.rng(), _START)
        best = trials[tuple(values.values())]
        settings = task.options | values | {"trees": best.trees}
        return Choice(settings, best.predictions, best_so_far("iteration", history))

    def fit(self, sample: Sample, settings: Options, seed: int, flash: int) -> Fit:
        parameters = _parameters(settings, seed)

        def boosted(trees: int) -> xgboost.XGBRegressor:
            return xgboost.XGBRegressor(n_estimators=trees, **parameters).fit(sample.X, sample.y)

        estimator = boosted(settings["trees"])
        trees = trees_that_fit(_splits(estimator.get_booster()), flash)
        return Fit(estimator if trees == settings["trees"] else boosted(trees), settings | {"trees": trees})


def _parameters(settings: Options, seed: int) -> dict[str, Any]:
    return {
        "learning_rate": settings["learning_rate"],
        "subsample": settings["subsample"],
        "max_depth": settings["depth"],
        "min_child_weight": settings["min_leaf"],
        "reg_lambda": settings["leaf_ridge"],
        "max_bin": settings["bins"],
        "n_jobs": 1,
        "random_state": seed,
        # Boosters share one random generator. This keeps each independent of what ran between its rounds.
        "seed_per_iteration": True,
    }


def _cross_validate(task: Task, candidates: list[Options]) -> list[_Trial]:
    X, y = task.sample.X, task.sample.y
    folds = [
        (xgboost.DMatrix(X[train], y[train], nthread=1), xgboost.DMatrix(X[test], nthread=1), test)
        for train, test in fold_rows(task.folds)
    ]
    thresholds = min(likely_thresholds(X), task.options["bins"] * X.shape[1])
    return [_boost_folds(task, candidate, folds, thresholds) for candidate in candidates]


def _boost_folds(task: Task, candidate: Options, folds: list[Any], thresholds: int) -> _Trial:
    """Boost all folds in step, so that one pass tries every number of trees and stops at the best."""
    parameters = _parameters(task.options | candidate, task.seed)
    boosters = [xgboost.Booster(parameters, [train, test]) for train, test, _ in folds]
    best, grown = None, 0
    for wanted in task.options["trees"]:
        trees = wanted
        for index, (booster, (train, _, _)) in enumerate(zip(boosters, folds, strict=True)):
            for iteration in range(grown, trees):
                booster.update(train, iteration)
            if index == 0:
                trees = _affordable(task, booster, train.num_row(), candidate["depth"], trees, thresholds)
        predictions = np.empty(len(task.sample))
        for booster, (_, test, rows) in zip(boosters, folds, strict=True):
            predictions[rows] = booster.predict(test, iteration_range=(0, trees), validate_features=False)
        trial = _Trial(float(rmse(task.sample.y, predictions)), trees, predictions)
        if best and trial.error > best.error * (1 - _LEAST_GAIN):
            break
        best, grown = trial, trees
        if trees < wanted:
            break
    assert best
    return best


def _affordable(
    task: Task, booster: xgboost.Booster, rows: int, depth: int, trees: int, thresholds: int
) -> int:
    """How many of a fold's trees would fit in flash, had they been grown on the final rows."""
    most_splits = min(2**depth, task.final_rows) - 1
    if likely_bytes(trees, most_splits, thresholds) <= task.flash:
        return trees
    splits = np.minimum(
        [len(tree) * task.final_rows / rows for tree in _splits(booster)], most_splits
    ).cumsum()
    sizes = [likely_bytes(count, total / count, thresholds) for count, total in enumerate(splits, 1)]
    return max(1, sum(size <= task.flash for size in sizes))


def _splits(booster: xgboost.Booster) -> Iterator[list[tuple[int, float]]]:
    for tree in json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]["model"]["trees"]:
        nodes = zip(tree["left_children"], tree["split_indices"], tree["split_conditions"], strict=True)
        yield [(feature, threshold) for left, feature, threshold in nodes if left != -1]
