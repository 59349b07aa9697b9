"""Support vector regression with an RBF kernel, on a grid of C and gamma.

C and epsilon are in standard deviations of the target, and gamma is for standardised inputs.
"""

import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.exceptions import ConvergenceWarning
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

from shearcast.model import Array
from shearcast.training.metrics import rmse
from shearcast.training.recipes.base import (
    Choice,
    Fit,
    Options,
    Recipe,
    Sample,
    Task,
    best_so_far,
    steps,
    within_flash,
)
from shearcast.training.scaling import far_out
from shearcast.training.splits import fold_rows

_FLAT = 0.01  # predictions that cannot vary by this many standard deviations are just the mean
_MOST_WEIGHT = 10_000  # multipliers that total more than this cancel too much for 32-bit fixed point
_ITERATIONS_A_ROW = 100
_GAMMAS_PER_CALL = 8  # they share each fold's distances


@dataclass(frozen=True, eq=False)
class _Cell:
    error: float
    c: float
    gamma: float
    predictions: Array


def _powers(first: float, last: float, step: float, factor: float = 1.0) -> tuple[float, ...]:
    return tuple(factor * 2.0**power for power in steps(first, last, step))


class SupportVectors(Recipe):
    name = learner = "svr"
    title = "support vector regression"
    most_rows = 3000

    def defaults(self, effort: str, inputs: int) -> Options:
        if effort == "paper":
            return {"c": _powers(-40, 40, 1), "gamma": _powers(-40, 40, 1), "epsilon": 0.1, "refinements": 2}
        return {
            "c": _powers(-3, 5, 2),
            "gamma": _powers(-5, 1, 1.5, 1 / inputs),
            "epsilon": 0.1,
            "refinements": 0,
        }

    def starting_point(self, inputs: int) -> Options:
        return {"c": (0.5, 4.0), "gamma": (0.3 / inputs,)}

    def search(self, task: Task) -> Choice:
        cs, gammas = task.options["c"], task.options["gamma"]
        if len(task.sample) > _most_vectors(task.sample, task.flash):
            middle = task.options | {"c": 1.0, "gamma": 0.3 / task.sample.X.shape[1]}
            epsilon = self.fit(task.sample, middle, task.seed, task.flash).settings["epsilon"]
            task = replace(task, options=task.options | {"epsilon": epsilon})
        cells = _score_grid(task, cs, gammas)
        if not cells:  # every cell predicts the mean
            return Choice(task.options | {"c": cs[0], "gamma": gammas[0]})
        for halving in range(1, task.options["refinements"] + 1):
            best = min(cells, key=lambda cell: cell.error)
            around = 2.0 ** (np.array([-1, 0, 1]) / 2**halving)
            near = [
                np.unique((at * around).clip(grid[0], grid[-1]))
                for at, grid in [(best.c, cs), (best.gamma, gammas)]
            ]
            cells += _score_grid(task, *(tuple(values.tolist()) for values in near))
        best = min(cells, key=lambda cell: cell.error)
        curve = best_so_far("candidate", (cell.error for cell in cells))
        return Choice(task.options | {"c": best.c, "gamma": best.gamma}, best.predictions, curve)

    def fit(self, sample: Sample, settings: Options, seed: int, flash: int) -> Fit:
        scaler, most = _scaler(sample.X), _most_vectors(sample, flash)
        inputs, epsilon = scaler.transform(sample.X), settings["epsilon"]
        while True:
            machine = _solve(inputs, sample.y, settings["c"], epsilon, gamma=settings["gamma"])
            if len(machine.support_) <= most:
                return Fit(make_pipeline(scaler, machine), settings | {"epsilon": epsilon})
            # Only rows outside the tube are vectors: widen it until few enough would be.
            misses = np.sort(np.abs(machine.predict(inputs) - sample.y)) / sample.y.std()
            epsilon = float(f"{max(1.03 * epsilon, 0.01, misses[-most] * 0.9):.4g}")


def _most_vectors(sample: Sample, flash: int) -> int:
    inputs = sample.X.shape[1]
    return max(within_flash(tuple(range(8, max(len(sample), 8) + 1)), inputs + 1, inputs, flash))


def _scaler(X: Array) -> StandardScaler:
    return StandardScaler().fit(np.where(far_out(X), np.nan, X))


def _solve(X: Array, y: Array, c: float, epsilon: float, **kernel: Any) -> SVR:
    """Scaling C, epsilon and the tolerance by the target's spread is the same as scaling the target."""
    unit = float(y.std()) or 1.0
    machine = SVR(
        C=c * unit, epsilon=epsilon * unit, tol=1e-3 * unit, max_iter=_ITERATIONS_A_ROW * len(y), **kernel
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        return machine.fit(X, y)


def _score_grid(task: Task, cs: tuple[float, ...], gammas: tuple[float, ...]) -> list[_Cell]:
    starts = range(0, len(gammas), _GAMMAS_PER_CALL)
    calls = [(task, cs, gammas[start : start + _GAMMAS_PER_CALL]) for start in starts]
    return [cell for cells in task.spread(_sweep, calls) for cell in cells]


def _sweep(task: Task, cs: tuple[float, ...], gammas: tuple[float, ...]) -> list[_Cell]:
    """For each gamma, raise C on kernels computed once, over the stretch where it matters."""
    folds = [_Fold(task.sample, train, test) for train, test in fold_rows(task.folds)]
    cells: list[_Cell] = []
    for gamma in gammas:
        reach = max([fold.set_gamma(gamma) for fold in folds])
        errors: list[float] = []
        for c in (c for c in cs if c * reach >= _FLAT):
            predictions = np.empty(len(task.sample))
            machines = [fold.predict_into(predictions, c, task.options["epsilon"]) for fold in folds]
            shares = [np.abs(machine.dual_coef_) / machine.C for machine in machines]
            total = c * sum(share.sum() for share in shares) / sum(len(fold.y) for fold in folds)
            # The least C on offer is exempt, so that a user who fixes a large one gets it.
            if total * task.final_rows > _MOST_WEIGHT and c > task.options["c"][0]:
                break
            errors.append(float(rmse(task.sample.y, predictions)))
            cells.append(_Cell(errors[-1], c, gamma, predictions))
            # With no multiplier at its bound a larger C changes nothing; past the best C it only overfits.
            bounded = any((share >= 1).any() for share in shares)
            stalled = any(machine.fit_status_ for machine in machines)
            if not bounded or stalled or errors[-1] > 1.03 * min(errors):
                break
    return cells


class _Fold:
    """The kernel of all rows against one fold's training rows, which come first."""

    def __init__(self, sample: Sample, train: Array, test: Array) -> None:
        self.y, self.test = sample.y[train], test
        scaled = _scaler(sample.X[train]).transform(sample.X[np.concatenate([train, test])])
        self.distances = cdist(scaled, scaled[: len(train)], "sqeuclidean")
        self.kernel = np.empty_like(self.distances)
        self.fitted, self.held = np.split(self.kernel, [len(train)])

    def set_gamma(self, gamma: float) -> float:
        """Returns how far a held-out prediction can be from the mean one, for each unit of C."""
        np.exp(np.multiply(self.distances, -gamma, out=self.kernel), out=self.kernel)
        return float(np.abs(self.held - self.fitted.mean(axis=0)).sum(axis=1).max())

    def predict_into(self, predictions: Array, c: float, epsilon: float) -> SVR:
        machine = _solve(self.fitted, self.y, c, epsilon, kernel="precomputed")
        predictions[self.test] = (
            self.held[:, machine.support_] @ machine.dual_coef_[0] + machine.intercept_[0]
        )
        return machine
