"""Training's speed, accuracy and scale. Each prints a Markdown table.

    python benchmarks/training.py speed PEER_PYTHON [--only NAME ...] [--full]
    python benchmarks/training.py accuracy REAL_DATA_FOLDER [--seeds N]
    python benchmarks/training.py scale [--rows N ...]

speed: the papers' protocols in CPU time on one thread, beside the ordinary way, on synthetic tables of
each paper's shape. A slow ordinary run is cut short and its time scaled up; --full runs SSA-XGBoost and
WDO to the end. PEER_PYTHON has mealpy, hpelm, scikit-learn and xgboost: mealpy pins an old numpy, so it
needs an environment of its own.

accuracy: auto beside a default forest and a default XGBoost, on the same grouped folds of real tables.

scale: `shearcast build` with default settings on large synthetic tables. Needs psutil.
"""

import argparse
import contextlib
import json
import os
import runpy
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestRegressor
from sklearn.model_selection import GridSearchCV, KFold, RepeatedKFold, cross_val_predict, cross_val_score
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
REAL_TABLES = {
    "bgs_uk_su_709": ["su_kPa"],
    "bgs_uk_su_265": ["su_kPa"],
    "bgs_uk_shearbox_200": ["cohesion_kPa", "friction_angle_deg"],
    "concrete_yeh": ["strength_MPa"],
}
FOLDS = KFold(5, shuffle=True, random_state=0)
# A search's score on its own folds is partly luck, so the chosen settings also meet new ones.
NEW_FOLDS = RepeatedKFold(n_splits=5, n_repeats=4, random_state=1)
Fitter = Callable[[Any, Any], Callable[[Any], Any]]
Measured = tuple[float, str, str]
"""CPU seconds, the errors as text, and how it was run."""


def cross_validated(fit: Fitter, X: Any, y: Any, *splitters: Any, unit: float = 1.0) -> str:
    def error(splitter: Any) -> float:
        return np.sqrt(np.mean([np.mean((fit(X[a], y[a])(X[b]) - y[b]) ** 2) for a, b in splitter.split(X)]))

    return " / ".join(f"{unit * error(splitter):.4g}" for splitter in splitters)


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
        return seconds, f"{min(errors):.4g}", ""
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

    return (
        seconds,
        cross_validated(
            fit, X, y, *{"wdo-ann": [FOLDS], "bpnn": [NEW_FOLDS]}.get(recipe_name, [FOLDS, NEW_FOLDS])
        ),
        "",
    )


def swarm(kind: Any, low: Any, high: Any, loss: Any) -> Any:
    from mealpy import FloatVar

    problem = {"bounds": FloatVar(lb=low, ub=high), "minmax": "min", "obj_func": loss, "log_to": None}
    return kind.solve(problem, seed=0).solution


def ordinary_xgboost(X: Any, y: Any, full: bool) -> Measured:
    from mealpy import SSO

    def learner(at: Any) -> Any:
        # Seeded as the recipe is, so that both searches meet the same objective.
        seeding = {"random_state": 0, "seed_per_iteration": True}
        return XGBRegressor(n_estimators=50, learning_rate=at[0], subsample=at[1], n_jobs=1, **seeding)

    def loss(at: Any) -> float:
        return -cross_val_score(learner(at), X, y, cv=FOLDS, scoring="neg_root_mean_squared_error").mean()

    iterations = 100 if full else 4
    seconds, best = timed(lambda: swarm(SSO.OriginalSSO(iterations, 40), [0.01, 0.2], [0.5, 0.8], loss))
    error = cross_validated(lambda X, y: learner(best).fit(X, y).predict, X, y, FOLDS, NEW_FOLDS)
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
    error = cross_validated(lambda X, y: learner(best, 500).fit(X, y).predict, X, y, FOLDS, NEW_FOLDS)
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

    seconds, error = timed(lambda: cross_validated(fit, X, y, FOLDS))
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
    error = cross_validated(lambda X, y: best.fit(X, y).predict, X, scaled, FOLDS, NEW_FOLDS, unit=y.std())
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
    return (
        seconds,
        cross_validated(lambda X, y: fit(X, y, best), X, scaled, NEW_FOLDS, unit=y.std()),
        "`MLPRegressor`, Adam",
    )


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
    return seconds, f"{min(errors):.4g}", "hpelm"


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


def speed(arguments: argparse.Namespace) -> None:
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
            f"| {its_error} | {our_error} |",
            flush=True,
        )


def accuracy(arguments: argparse.Namespace) -> None:
    from shearcast.tables import Dataset
    from shearcast.training import Settings, train
    from shearcast.training.metrics import r2
    from shearcast.training.splits import fold_rows

    rivals = (RandomForestRegressor(random_state=0), XGBRegressor(n_jobs=1))
    print("| Table | Target | Seed | auto R² | Forest R² | XGBoost R² | Coverage | Below |", end=" ")
    print("Skill | Winner | CPU s |\n|---|---|--:|--:|--:|--:|--:|--:|---|---|--:|")
    for name, targets in REAL_TABLES.items():
        frame = pd.read_csv(arguments.folder / f"{name}.csv")
        if "project" not in frame:  # one concrete mix is tested at several ages
            frame["project"] = frame.groupby(list(frame.columns[:7])).ngroup().astype(str)
        dataset = Dataset.from_frame(frame, targets, group="project")
        for seed in range(arguments.seeds):
            seconds, training = timed(partial(train, dataset, Settings(seed=seed)))
            for index, output in enumerate(training.outputs):
                X, y, folds = (
                    dataset.inputs,
                    dataset.targets[output.heading].to_numpy(),
                    fold_rows(training.folds),
                )
                scores = [
                    output.metrics["r2"],
                    *(r2(y, cross_val_predict(r, X, y, cv=folds)) for r in rivals),
                ]
                cells = [name, output.heading, seed, *(f"{score:.3f}" for score in scores)]
                quarters = np.array_split(np.argsort(training.held_out[:, index]), 4)
                below = [np.mean(y[rows] < training.lower[rows, index]) for rows in quarters[::3]]
                cells += [f"{output.coverage:.0%}", " / ".join(f"{share:.0%}" for share in below)]
                cells += ["yes" if training.model.outputs[index].accuracy.has_skill else "no"]
                cells += [f"`{output.recipe}`, {output.form}", f"{seconds / len(targets):.0f}"]
                print("|", " | ".join(map(str, cells)), "|", flush=True)


def layered_clay(rows: int) -> pd.DataFrame:
    """Synthetic: strength falls with the liquidity index, rises with depth, and steps up at a layer."""
    rng = np.random.default_rng(0)
    site, depth, liquid = rng.integers(0, 50, rows), rng.uniform(1, 30, rows), rng.uniform(30, 90, rows)
    plastic, liquidity = 0.3 * liquid + rng.normal(6, 1.5, rows), rng.uniform(0, 1, rows)
    water = plastic + (liquid - plastic) * liquidity
    su = 120 * np.exp(-2 * liquidity) + 2 * depth + 25 * (depth > 12)
    su *= rng.lognormal(0, 0.2, rows) * rng.lognormal(0, 0.1, 50)[site]
    columns = {"depth": depth, "w": water, "LL": liquid, "PL": plastic, "su": su}
    return pd.DataFrame({"site": [f"S{number}" for number in site]} | columns).round(2)


def scale(arguments: argparse.Namespace) -> None:
    import psutil

    print("| Rows | Wall s | CPU s | Peak MiB, all processes | Recipe | Held-out R² |")
    print("|--:|--:|--:|--:|---|--:|")
    for rows in arguments.rows:
        with tempfile.TemporaryDirectory() as folder:
            layered_clay(rows).to_csv(Path(folder, "clay.csv"), index=False)
            command = [sys.executable, "-m", "shearcast", "build", "clay.csv", "--target", "su", "-o", "out"]
            start, peak, cpu = time.perf_counter(), 0, {}
            build = psutil.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
            while build.poll() is None:
                with contextlib.suppress(psutil.NoSuchProcess):
                    family = [build, *build.children(recursive=True)]
                    peak = max(peak, sum(process.memory_info().rss for process in family))
                    cpu |= {process.pid: sum(process.cpu_times()[:2]) for process in family}
                time.sleep(0.2)
            if build.returncode:
                sys.exit(f"The build on {rows:,} rows ended with status {build.returncode}.")
            card = json.loads(Path(folder, "out", "model.json").read_bytes())["provenance"]["training"]
        output, wall = card["outputs"]["su"], time.perf_counter() - start
        print(
            f"| {rows:,} | {wall:.0f} | {sum(cpu.values()):.0f} | {peak >> 20:,} | `{output['recipe']}` "
            f"| {output['held_out']['r2']:.2f} |",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(required=True)
    parsers = {function: commands.add_parser(function.__name__) for function in (speed, accuracy, scale)}
    for function, command in parsers.items():
        command.set_defaults(run=function)
    parsers[speed].add_argument("peer_python")
    parsers[speed].add_argument("--only", nargs="+", choices=CASES, default=CASES)
    parsers[speed].add_argument("--full", action="store_true")
    parsers[accuracy].add_argument("folder", type=Path)
    parsers[accuracy].add_argument("--seeds", type=int, default=3)
    parsers[scale].add_argument("--rows", type=int, nargs="+", default=[1000, 10_000, 100_000])
    arguments = parser.parse_args()
    arguments.run(arguments)


if __name__ == "__main__":
    answer_as_peer() if sys.argv[1:] == ["--as-peer"] else main()
