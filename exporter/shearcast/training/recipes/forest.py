"""A random forest, tuned by a particle swarm.

The swarm's thousands of forests are never grown. For each leaf size and number of features, a few
full-depth trees are grown on every fold. Cutting those short gives every depth and minimum split.
Their scatter gives every number of trees, since the variance of a mean of T trees falls as 1/T.
"""

from bisect import bisect_right
from dataclasses import dataclass, replace
from math import prod

import numpy as np
from sklearn.ensemble import RandomForestRegressor
from sklearn.tree import DecisionTreeRegressor

from shearcast.model import Array
from shearcast.training.optimisers import ParticleSwarm
from shearcast.training.recipes.base import (
    Choice,
    Fit,
    Options,
    Recipe,
    Sample,
    Task,
    make_optimiser,
    optimiser_options,
    steps,
)
from shearcast.training.recipes.tree_size import likely_bytes, likely_thresholds, trees_that_fit
from shearcast.training.result import Curve, FlashPoint
from shearcast.training.search import search_space
from shearcast.training.splits import assign_folds, fold_rows

MOST_ROWS_A_TREE = 2000
"""Larger tables give each tree a sample of this size, so that trees stay as small as the search saw them."""
_START = {"trees": 5000, "depth": 12, "min_split": 2, "min_leaf": 3, "features": 0.6}
_TREES_TO_RANK_BY = 24


class Forest(Recipe):
    name = "pso-rf"
    title = "random forest tuned by particle swarm"
    learner = "forest"
    splits_inputs = True

    def defaults(self, effort: str, inputs: int) -> Options:
        shape = {"depth": tuple(range(1, 21)), "min_split": tuple(range(2, 11))}
        if effort == "paper":
            return optimiser_options(ParticleSwarm, **shape) | {
                "trees": tuple(range(1, 1001)),
                "min_leaf": tuple(range(1, 11)),
                "features": steps(0.4, 1, 0.05),
                "repeats": 10,
                "sampled_trees": 40,
                "score": "r",
            }
        return optimiser_options(ParticleSwarm, population=16, iterations=12, **shape) | {
            "trees": (100,),
            "min_leaf": (1, 3, 8),
            "features": (0.4, 0.6, 1.0),
            "repeats": 1,
            "sampled_trees": 12,
            "score": "rmse",
        }

    def starting_point(self, inputs: int) -> Options:
        return {name: (value,) for name, value in _START.items() if name != "trees"}

    def search(self, task: Task) -> Choice:
        if prod(map(len, task.space.values())) == 1:
            return super().search(task)
        forests = _Forests(task)
        optimiser = make_optimiser(ParticleSwarm, task.options)
        # Shallow trees fit small budgets, so the swarm always has one candidate that does.
        start = _START | {"depth": min(_START["depth"], (task.flash // 64).bit_length() - 2)}
        values, history = search_space(optimiser, task.space, forests.losses, task.rng(), start)
        name, sign = ("R", -1) if task.options["score"] == "r" else ("RMSE", 1)
        return Choice(
            task.options | values | {"trees": forests.estimate(values, task.flash).trees},
            convergence=Curve("iteration", f"cross-validated {name}", tuple(sign * loss for loss in history)),
            flash_curve=forests.flash_curve(values),
        )

    def cross_predict(self, task: Task, settings: Options) -> Array:
        return super().cross_predict(task, settings | {"trees": min(settings["trees"], _TREES_TO_RANK_BY)})

    def fit(self, sample: Sample, settings: Options, seed: int, flash: int) -> Fit:
        forest = RandomForestRegressor(
            settings["trees"],
            max_depth=settings["depth"],
            min_samples_split=settings["min_split"],
            min_samples_leaf=settings["min_leaf"],
            max_features=float(settings["features"]),
            max_samples=min(len(sample), MOST_ROWS_A_TREE),
            random_state=seed,
        ).fit(sample.X, sample.y)
        trees = trees_that_fit(map(_splits, forest.estimators_), flash)
        forest.estimators_, forest.n_estimators = forest.estimators_[:trees], trees
        return Fit(forest, settings | {"trees": trees})


def _splits(estimator: DecisionTreeRegressor) -> list[tuple[int, float]]:
    tree = estimator.tree_
    inner = tree.children_left >= 0
    return list(zip(tree.feature[inner].tolist(), tree.threshold[inner].tolist(), strict=True))


@dataclass(frozen=True, eq=False)
class _Moments:
    """Of out-of-fold predictions by endlessly many trees. Each array is [depth, minimum split]."""

    squared_error: Array
    covariance: Array
    variance: Array
    scatter: Array
    """The variance among single trees."""
    splits: Array
    """In one tree, were it grown on the final rows."""


class _Forests:
    """The expected score and size of any forest in a task's space."""

    def __init__(self, task: Task) -> None:
        self.task = task
        self.thresholds = likely_thresholds(task.sample.X)
        self.variance = float(task.sample.y.var())
        count, rng = task.folds.max() + 1, task.rng()
        more = [assign_folds(task.sample.groups, count, rng) for _ in range(task.options["repeats"] - 1)]
        self.divisions = [task.folds, *more]
        self.grown: dict[tuple[int, int], _Moments] = {}
        self.examples: dict[tuple[int, int], Options] = {}

    def losses(self, candidates: list[Options]) -> list[float]:
        kinds = [kind for kind in dict.fromkeys(map(self._kind, candidates)) if kind not in self.grown]
        calls = [(self.task, self.divisions, *kind) for kind in kinds]
        self.grown.update(zip(kinds, self.task.spread(_grow, calls), strict=True))
        self.examples.update((self._kind(candidate), candidate) for candidate in candidates)
        points = [self.estimate(candidate, self.task.flash) for candidate in candidates]
        return [self._loss(point) if point.flash <= self.task.flash else np.inf for point in points]

    def estimate(self, candidate: Options, flash: float) -> FlashPoint:
        """With as many of its trees as fit, but at least one."""
        moments = self.grown[self._kind(candidate)]
        cell = tuple(self.task.options[name].index(candidate[name]) for name in ("depth", "min_split"))
        splits = float(moments.splits[cell])

        def size(trees: int) -> int:
            return likely_bytes(trees, splits, self.thresholds)

        trees = max(1, bisect_right(range(1, candidate["trees"] + 1), flash, key=size))
        noise = moments.scatter[cell] / trees
        spread = (self.variance * max(moments.variance[cell] + noise, 0)) ** 0.5
        error = max(moments.squared_error[cell] + noise, 0) ** 0.5
        return FlashPoint(size(trees), trees, float(error), float(moments.covariance[cell] / (spread or 1)))

    def flash_curve(self, chosen: Options) -> tuple[FlashPoint, ...]:
        """The best forest for budgets from a few trees to no limit, over every depth of the kinds grown."""
        options = self.task.options
        most = {"trees": max(options["trees"]), "min_split": options["min_split"][0]}
        shapes = [
            kind | most | {"depth": depth} for kind in self.examples.values() for depth in options["depth"]
        ]
        shapes.append(chosen)
        curve: list[FlashPoint] = []
        for flash in sorted({*(2**power for power in range(12, 25)), self.task.flash}):
            points = [point for shape in shapes if (point := self.estimate(shape, flash)).flash <= flash]
            best = min(points, key=self._loss, default=None)
            if best and (not curve or self._loss(best) < self._loss(curve[-1])):
                curve.append(best)
        return tuple(curve)

    def _kind(self, candidate: Options) -> tuple[int, int]:
        return candidate["min_leaf"], max(1, int(candidate["features"] * self.task.sample.X.shape[1]))

    def _loss(self, point: FlashPoint) -> float:
        return -point.r if self.task.options["score"] == "r" else point.rmse


def _grow(task: Task, divisions: list[Array], min_leaf: int, features: int) -> _Moments:
    X, y = task.sample.X.astype(np.float32), task.sample.y
    depths, min_splits = np.array(task.options["depth"]), np.array(task.options["min_split"])
    count = task.options["sampled_trees"]
    centred = y - y.mean()
    totals = np.zeros((5, len(depths), len(min_splits)))
    # Every kind of tree draws the same bootstrap samples, so that luck does not decide between kinds.
    draws, random_state = task.rng(), np.random.RandomState(task.seed)
    learner = DecisionTreeRegressor(
        max_depth=int(depths.max()),
        min_samples_leaf=min_leaf,
        max_features=features,
        random_state=random_state,
    )
    for folds in divisions:
        means, scatters = np.empty((2, len(depths), len(min_splits), len(y)))
        splits = []
        for train, test in fold_rows(folds):
            weights = draws.multinomial(len(train), np.full(len(train), 1 / len(train)), count).astype(float)
            inputs, targets = X[train], centred[train]
            trees = [learner.fit(inputs, targets, drawn, check_input=False).tree_ for drawn in weights]
            predictions, fold_splits = cut_short(trees, X[test], depths, min_splits)
            means[..., test], scatters[..., test] = predictions.mean(axis=2), predictions.var(axis=2, ddof=1)
            splits.append(fold_splits * min(task.final_rows, MOST_ROWS_A_TREE) / len(train))
        scatter = scatters.mean(axis=-1)
        totals += [
            ((means - centred) ** 2).mean(axis=-1) - scatter / count,
            (means * centred).mean(axis=-1),
            means.var(axis=-1) - scatter / count,
            scatter,
            np.mean(splits, axis=0),
        ]
    moments = _Moments(*totals / len(divisions))
    return replace(moments, splits=np.minimum(moments.splits, 2.0 ** depths[:, None] - 1))


def cut_short(trees: list, X: Array, depths: Array, min_splits: Array) -> tuple[Array, Array]:
    """What scikit-learn trees would be under each limit on depth and on the rows needed to split.

    Gives their predictions as [depths, min_splits, trees, rows], and their mean number of splits.
    """
    sizes = [tree.node_count for tree in trees]
    roots = np.cumsum([0, *sizes[:-1]])
    left, right, feature, threshold, rows_in, value = (
        np.concatenate([getattr(tree, name) for tree in trees])
        for name in ("children_left", "children_right", "feature", "threshold", "n_node_samples", "value")
    )
    inner, offsets = left >= 0, np.repeat(roots, sizes)
    left, right = (np.where(inner, child + offsets, np.arange(len(inner))) for child in (left, right))
    feature, rows_in = feature * inner, rows_in * inner  # a leaf leads to itself, and never has rows to split

    path, level, splits_at = [np.repeat(roots[:, None], len(X), axis=1)], roots, []
    for _ in range(depths.max()):
        nodes, level = path[-1], level[inner[level]]
        path.append(
            np.where(X[np.arange(len(X)), feature[nodes]] <= threshold[nodes], left[nodes], right[nodes])
        )
        splits_at.append((rows_in[level] >= min_splits[:, None]).sum(axis=1))
        level = np.concatenate([left[level], right[level]])
    paths = np.array(path)
    # Nodes hold ever fewer rows along a path, so counting those with enough gives the depth where it ends.
    ends = (rows_in[paths] >= min_splits[:, None, None, None]).sum(axis=1)
    values = value.ravel()[paths]
    at_end = np.take_along_axis(values, ends.clip(max=depths.max()), axis=0)
    predictions = np.where(ends <= depths[:, None, None, None], at_end, values[depths, None])
    return predictions, np.cumsum(splits_at, axis=0)[depths - 1] / len(trees)
