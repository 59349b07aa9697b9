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
        # Beyond C = 2^8 the multipliers are huge and cancel, which 32-bit arithmetic cannot follow.
        if effort == "paper":
            return {"c": _powers(-40, 8, 1), "gamma": _powers(-40, 40, 1), "epsilon": 0.1, "refinements": 2}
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
        cells = _score_grid(task, cs, gammas) or _sweep(task, cs[-1:], gammas[:1], prune=False)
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


def _sweep(task: Task, cs: tuple[float, ...], gammas: tuple[float, ...], prune: bool = True) -> list[_Cell]:
    """For each gamma, raise C on kernels computed once, over the stretch where it matters."""
    X, y = task.sample.X, task.sample.y
    folds = fold_rows(task.folds)
    scaled = [_scaler(X[train]).transform(X) for train, _ in folds]
    distances = [
        cdist(rows, rows[train], "sqeuclidean") for rows, (train, _) in zip(scaled, folds, strict=True)
    ]
    cells: list[_Cell] = []
    for gamma in gammas:
        kernels = [np.exp(-gamma * distance) for distance in distances]
        kernels = [
            (kernel[train], kernel[test]) for kernel, (train, test) in zip(kernels, folds, strict=True)
        ]
        # No multiplier exceeds C, which bounds how far any two held-out predictions can differ.
        reach = max(np.abs(held - fitted.mean(axis=0)).sum(axis=1).max() for fitted, held in kernels)
        errors: list[float] = []
        for c in (c for c in cs if c * reach >= _FLAT or not prune):
            predictions, bounded, stalled = np.empty(len(y)), False, False
            for (train, test), (fitted, held) in zip(folds, kernels, strict=True):
                machine = _solve(fitted, y[train], c, task.options["epsilon"], kernel="precomputed")
                multipliers = machine.dual_coef_[0]
                predictions[test] = held[:, machine.support_] @ multipliers + machine.intercept_[0]
                bounded |= bool((np.abs(multipliers) >= machine.C).any())
                stalled |= bool(machine.fit_status_)
            errors.append(float(rmse(y, predictions)))
            cells.append(_Cell(errors[-1], c, gamma, predictions))
            # With no multiplier at its bound a larger C changes nothing; past the best C it only overfits.
            if not bounded or stalled or errors[-1] > 1.03 * min(errors):
                break
    return cells
