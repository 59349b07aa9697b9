"""The papers' protocols in CPU time, beside the ordinary way of running them.

    python benchmarks/training.py PEER_PYTHON [--only NAME ...] [--full]

PEER_PYTHON is an interpreter with mealpy, hpelm, scikit-learn and xgboost; mealpy pins an old numpy, so it
needs an environment of its own. Both sides run on one thread, on synthetic tables of each paper's shape.
A slow ordinary run is cut short and its time scaled up; --full runs SSA-XGBoost and WDO to the end.
"""

import argparse
import json
import os
import runpy
import subprocess
import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import numpy as np
from sklearn.ensemble import RandomForestRegressor
from sklearn.model_selection import GridSearchCV, KFold, RepeatedKFold, cross_val_score
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.svm import SVR
from xgboost import XGBRegressor

CASES = {
    # name: (table, recipe, goal)
    "SSA-XGBoost": ("ssa-xgboost", "ssa-xgboost", 4),
    "PSO-RF": ("pso-rf", "pso-rf", 200),
    "WDO": ("wdo-ann", "wdo-ann", 30),
    "SVR grid": ("penetrometer", "svr", 100),
    "BPNN": ("penetrometer", "bpnn", 10),
    "ELM study": ("elm", "elm", 2),
}
FOLDS = KFold(5, shuffle=True, random_state=0)
Fitter = Callable[[Any, Any], Callable[[Any], Any]]
Measured = tuple[float, float, str]
"""CPU seconds, the RMSE on rows that the search never scored, and how it was run."""


def fresh_rmse(fit: Fitter, X: Any, y: Any, repeats: int = 4) -> float:
    """The chosen settings on new folds. A search's own best score is partly luck."""
    folds = RepeatedKFold(n_splits=5, n_repeats=repeats, random_state=1).split(X)
    return float(np.sqrt(np.mean([np.mean((fit(X[a], y[a])(X[b]) - y[b]) ** 2) for a, b in folds])))


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    start = time.process_time()
    result = work()
    return time.process_time() - start, result


def ours(recipe_name: str, X: Any, y: Any) -> Measured:
    from shearcast.training.elm import monte_carlo
    from shearcast.training.recipes import RECIPES
    from shearcast.training.recipes.base import Sample, Task
    from shearcast.training.workers import spread, workers

    if recipe_name == "elm":
        sizes = range(5, 61, 5)
        seconds, errors = timed(lambda: [monte_carlo(X, y, neurons)["rmse"].mean() for neurons in sizes])
        return seconds, min(errors), ""
    recipe, no_limit = RECIPES[recipe_name], 2**40
    folds = np.empty(len(y), dtype=int)
    for number, (_, rows) in enumerate(FOLDS.split(X)):
        folds[rows] = number
    sample = Sample(X, y, np.arange(len(y)))
    task = Task(sample, folds, recipe.defaults("paper", X.shape[1]), 0, no_limit, len(y), spread)
    with workers():
        seconds, choice = timed(lambda: recipe.search(task))
        if recipe_name == "wdo-ann":  # its search is its fit
            seconds = timed(lambda: recipe.fit(sample.at_most(len(y) * 4 // 5, 0), choice.settings, 0, 0))[0]

    def fit(X: Any, y: Any) -> Any:
        return recipe.fit(Sample(X, y, np.arange(len(y))), choice.settings, 0, no_limit).estimator.predict

    return seconds, fresh_rmse(fit, X, y, 1 if recipe_name in ("wdo-ann", "pso-rf") else 4), ""


def swarm(kind: Any, low: Any, high: Any, loss: Any) -> Any:
    from mealpy import FloatVar

    problem = {"bounds": FloatVar(lb=low, ub=high), "minmax": "min", "obj_func": loss, "log_to": None}
    return kind.solve(problem, seed=0).solution


def ordinary_xgboost(X: Any, y: Any, full: bool) -> Measured:
    from mealpy import SSO

    def learner(at: Any) -> Any:
        return XGBRegressor(n_estimators=50, learning_rate=at[0], subsample=at[1], n_jobs=1)

    def loss(at: Any) -> float:
        return -cross_val_score(learner(at), X, y, cv=FOLDS, scoring="neg_root_mean_squared_error").mean()

    iterations = 100 if full else 4
    seconds, best = timed(lambda: swarm(SSO.OriginalSSO(iterations, 40), [0.01, 0.2], [0.5, 0.8], loss))
    error = fresh_rmse(lambda X, y: learner(best).fit(X, y).predict, X, y)
    how = f"mealpy + `cross_val_score`, {iterations} of 100 iterations"
    return seconds * 101 / (iterations + 1), error, how


def ordinary_forest(X: Any, y: Any, full: bool) -> Measured:
    from mealpy import PSO

    def learner(at: Any, trees: int) -> Any:
        depth, split, leaf = (round(value) for value in at[:3])
        shape = {"max_depth": depth, "min_samples_split": split, "min_samples_leaf": leaf}
        return RandomForestRegressor(trees, max_features=at[3], random_state=0, **shape)

    def pearson(estimator: Any, X: Any, y: Any) -> float:
        return np.corrcoef(estimator.predict(X), y)[0, 1]

    def loss(at: Any) -> float:
        return -cross_val_score(learner(at, 100), X, y, cv=FOLDS, scoring=pearson).mean()

    particles = PSO.OriginalPSO(2, 8, c1=1.49618, c2=1.49618, w=0.7298)
    seconds, best = timed(lambda: swarm(particles, [1, 2, 1, 0.4], [20, 10, 10, 1], loss))
    error = fresh_rmse(lambda X, y: learner(best, 500).fit(X, y).predict, X, y, 1)
    # 100 particles x 51 populations x 10 repeats x a mean of 500 trees, over what was run.
    scale = (100 * 51 * 10 * 500) / (8 * 3 * 100)
    return seconds * scale, error, "mealpy + `cross_val_score`, 12,000 of 127 million trees"


def ordinary_wind(X: Any, y: Any, full: bool) -> Measured:
    from mealpy import WDO

    iterations, width = 1000 if full else 100, X.shape[1]

    def network(weights: Any, X: Any) -> Any:
        return np.tanh(X @ weights[:-11].reshape(width, 5) + weights[-11:-6]) @ weights[-6:-1] + weights[-1]

    def fit(X: Any, y: Any) -> Any:
        scaler, centre, reach = MinMaxScaler((-1, 1)).fit(X), (y.max() + y.min()) / 2, np.ptp(y) / 2
        inputs, targets, limits = scaler.transform(X), (y - centre) / reach, np.full(5 * width + 11, 2.0)

        def loss(weights: Any) -> float:
            return np.sqrt(np.mean((network(weights, inputs) - targets) ** 2))

        best = swarm(WDO.OriginalWDO(iterations, 300), -limits, limits, loss)
        return lambda X: network(best, scaler.transform(X)) * reach + centre

    seconds, error = timed(lambda: fresh_rmse(fit, X, y, 1))
    return seconds / 5 * 1001 / (iterations + 1), error, f"mealpy, {iterations:,} of 1,000 iterations"


def ordinary_svr(X: Any, y: Any, full: bool) -> Measured:
    # Every eighth power each way. The cap is LIBSVM's own; scikit-learn's default is none at all.
    powers = 2.0 ** np.arange(-40, 41, 8)
    learner = make_pipeline(StandardScaler(), SVR(max_iter=10_000_000))
    search = GridSearchCV(learner, {"svr__C": powers, "svr__gamma": powers}, cv=FOLDS)
    scaled = (y - y.mean()) / y.std()
    seconds = timed(lambda: search.set_params(scoring="neg_mean_squared_error").fit(X, scaled))[0]
    # Untimed: every power near the best cell, so that the score is the whole grid's.
    near = {name: value * 2.0 ** np.arange(-6, 7) for name, value in search.best_params_.items()}
    best = search.set_params(param_grid=near).fit(X, scaled).best_estimator_
    error = fresh_rmse(lambda X, y: best.fit(X, y).predict, X, scaled) * y.std()
    return seconds * 81**2 / len(powers) ** 2, error, "`GridSearchCV`, 121 of 6,561 cells"


def ordinary_network(X: Any, y: Any, full: bool) -> Measured:
    scaled, cut = (y - y.mean()) / y.std(), round(0.7 * len(y))

    def fit(X: Any, y: Any, neurons: int, seed: int = 0) -> Any:
        network = MLPRegressor(hidden_layer_sizes=[neurons], activation="tanh", random_state=seed)
        network.set_params(learning_rate_init=0.01, max_iter=1000)
        return make_pipeline(MinMaxScaler((-1, 1)), network).fit(X, y).predict

    def error(neurons: int) -> float:
        fits = [fit(X[:cut], scaled[:cut], neurons, seed) for seed in range(10)]
        return np.mean([np.mean((predict(X[cut:]) - scaled[cut:]) ** 2) for predict in fits])

    seconds, best = timed(lambda: min(range(3, 13), key=error))
    return seconds, fresh_rmse(lambda X, y: fit(X, y, best), X, scaled) * y.std(), "`MLPRegressor`, Adam"


def ordinary_elm(X: Any, y: Any, full: bool) -> Measured:
    from hpelm import ELM

    rng, cut = np.random.default_rng(0), round(0.7 * len(y))

    def run(neurons: int) -> tuple[float, ...]:
        train, test = np.split(rng.permutation(len(y)), [cut])
        scaled = (X - X[train].min(axis=0)) / np.ptp(X[train], axis=0)
        machine = ELM(X.shape[1], 1, norm=1e-3, accelerator="basic", tprint=1e9)
        layer = rng.uniform(-1, 1, (X.shape[1] + 1, neurons))
        machine.add_neurons(neurons, "sigm", layer[:-1], layer[-1])
        machine.train(scaled[train], y[train, None], "r")
        predicted = machine.predict(scaled[test])[:, 0]
        misses = predicted - y[test]
        return np.sqrt(np.mean(misses**2)), np.abs(misses).mean(), np.corrcoef(predicted, y[test])[0, 1]

    seconds, errors = timed(lambda: [np.mean([run(h)[0] for _ in range(1000)]) for h in range(5, 61, 5)])
    return seconds, min(errors), "hpelm"


ORDINARY = dict(
    zip(
        CASES,
        [ordinary_xgboost, ordinary_forest, ordinary_wind, ordinary_svr, ordinary_network, ordinary_elm],
        strict=True,
    )
)


def answer_as_peer() -> None:
    warnings.simplefilter("ignore")
    name, X, y, full = json.load(sys.stdin)
    print(json.dumps(ORDINARY[name](np.array(X), np.array(y), full)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("peer_python")
    parser.add_argument("--only", nargs="+", choices=CASES, default=CASES)
    parser.add_argument("--full", action="store_true")
    arguments = parser.parse_args()
    papers = runpy.run_path(str(Path(__file__).parents[1] / "trained" / "remake.py"))
    print("| Protocol | Ordinary way | Its CPU s | Our CPU s | Faster | Goal | Its RMSE | Our RMSE |")
    print("|---|---|--:|--:|--:|--:|--:|--:|")
    for name in arguments.only:
        source, recipe, goal = CASES[name]
        paper = papers["PAPERS"][source]
        table = papers["synthetic_table"](paper, seed=1).to_numpy()
        X, y = np.ascontiguousarray(table[:, : len(paper.inputs)]), table[:, len(paper.inputs)]
        request = json.dumps([name, X.tolist(), y.tolist(), arguments.full])
        # -P keeps this folder's tables.py from hiding the package that hpelm imports.
        command = [arguments.peer_python, "-P", __file__, "--as-peer"]
        reply = subprocess.run(command, input=request, text=True, stdout=subprocess.PIPE, check=True).stdout
        slow, its_error, how = json.loads(reply.splitlines()[-1])
        fast, our_error, _ = ours(recipe, X, y)
        print(
            f"| {name} | {how} | {slow:,.1f} | {fast:.2f} | {slow / fast:,.1f}x | {goal}x "
            f"| {its_error:.4g} | {our_error:.4g} |",
            flush=True,
        )


if __name__ == "__main__":
    answer_as_peer() if sys.argv[1:] == ["--as-peer"] else main()
