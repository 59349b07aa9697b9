"""The studies beside the usual way of doing the same, in CPU time on one thread and on synthetic tables.

Needs hpelm. The usual way runs a tenth of the ELM's runs and a fifth of the forests; its time is scaled up.
"""

import contextlib
import io
import time
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestRegressor
from sklearn.inspection import partial_dependence, permutation_importance
from threadpoolctl import threadpool_limits

import shearcast
from runtimes import print_table, synthetic
from shearcast.tables import Dataset
from shearcast.training import studies

with warnings.catch_warnings(action="ignore"):
    import hpelm


def split(rows: int, share: float, rng: np.random.Generator) -> list[np.ndarray]:
    return np.split(rng.permutation(rows), [round(share * rows)])


def scores(measured: np.ndarray, predicted: np.ndarray) -> tuple[float, float, float]:
    errors = measured - predicted
    return np.sqrt(np.mean(errors**2)), np.abs(errors).mean(), np.corrcoef(measured, predicted)[0, 1]


def hpelm_rmse(X: np.ndarray, y: np.ndarray, neurons: int, runs: int) -> float:
    rng, results = np.random.default_rng(0), []
    for _ in range(runs):
        train, test = split(len(y), 0.7, rng)
        scaled = (X - X[train].min(axis=0)) / np.ptp(X[train], axis=0)
        machine = hpelm.ELM(X.shape[1], 1, accelerator="basic")
        machine.add_neurons(
            neurons, "sigm", rng.uniform(-1, 1, (X.shape[1], neurons)), rng.uniform(-1, 1, neurons)
        )
        machine.train(scaled[train], y[train, None], "r")
        results.append(scores(y[test], machine.predict(scaled[test]).ravel()))
    return np.mean(results, axis=0)[0]


def hpelm_neurons(X: np.ndarray, y: np.ndarray) -> float:
    return min(hpelm_rmse(X, y, neurons, 100) for neurons in range(5, 61, 5))


def hpelm_elimination(X: np.ndarray, y: np.ndarray) -> float:
    best = hpelm_rmse(X, y, 20, 100)
    while X.shape[1] > 1:
        errors = [hpelm_rmse(np.delete(X, column, axis=1), y, 20, 100) for column in range(X.shape[1])]
        X, best = np.delete(X, np.argmin(errors), axis=1), min(best, *errors)
    return best


def forest_shares(X: np.ndarray, y: np.ndarray) -> float:
    rng, means = np.random.default_rng(0), []
    for percent in range(30, 91, 10):
        train, test = split(len(y), percent / 100, rng)
        predicted = RandomForestRegressor(random_state=0).fit(X[train], y[train]).predict(X)
        means.append(scores(y[test], predicted[test])[0])
    return np.mean(means)


def inspect(forest: RandomForestRegressor, X: np.ndarray, y: np.ndarray) -> None:
    permutation_importance(forest, X, y, n_repeats=10, random_state=0)
    for column in range(X.shape[1]):
        partial_dependence(forest, X, [column], grid_resolution=20, method="brute")


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    start = time.process_time()
    with contextlib.redirect_stdout(io.StringIO()):
        result = work()
    return time.process_time() - start, result


def compare(rows: int, inputs: int) -> list[list[str]]:
    X, y = synthetic(rows, inputs)
    table = pd.DataFrame(X, columns=[f"x{column}" for column in range(inputs)]).assign(su=y)
    data = Dataset.from_frame(table, ["su"])
    forest = RandomForestRegressor(50, random_state=0).fit(X, y)
    model = shearcast.convert(forest, X)
    cases = [
        ("neurons", partial(studies.neuron_count, data), "hpelm", hpelm_neurons, 10, np.min),
        ("elimination", partial(studies.backward_elimination, data), "hpelm", hpelm_elimination, 10, np.min),
        (
            "share, 5 runs",
            partial(studies.training_share, data, runs=5),
            "scikit-learn",
            forest_shares,
            5,
            np.mean,
        ),
        (
            "importance",
            partial(studies.importance, model, X),
            "scikit-learn",
            partial(inspect, forest),
            1,
            None,
        ),
    ]
    lines = []
    for name, ours, peer, theirs, factor, summary in cases:
        (our_time, study), (their_time, their_rmse) = timed(ours), timed(partial(theirs, X, y))
        their_time *= factor
        errors = f"{summary(study.table['Mean RMSE']):.2f} / {their_rmse:.2f}" if summary else ""
        times = [f"{our_time:.2f} / {their_time:.2f}", f"{their_time / our_time:.1f}x"]
        lines.append([name, f"{rows} x {inputs}", peer, *times, errors])
    return lines


if __name__ == "__main__":
    with threadpool_limits(1):
        headings = ["Study", "Rows x inputs", "Peer", "Seconds, ours / peer", "Faster", "RMSE, ours / peer"]
        print_table(headings, [*compare(150, 4), *compare(500, 6)])
