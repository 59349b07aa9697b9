"""Conversion on synthetic tables: who gets each case right, what large models cost, and predict's speed.

    python benchmarks/conversion.py [agreement] [scale] [predict]

Needs the `benchmarks` and `lightgbm` extras, gcc, and a system that can fork. Times are CPU seconds.
"""

import contextlib
import json
import multiprocessing
import os
import resource
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import emlearn
import m2cgen
import numpy as np
import onnxmltools
import onnxruntime
import skl2onnx
import tl2cgen
import treelite
from lightgbm import LGBMModel
from onnxmltools.convert.common.data_types import FloatTensorType
from sklearn.linear_model import Ridge
from sklearn.tree import DecisionTreeRegressor
from threadpoolctl import threadpool_limits
from xgboost import XGBModel

import shearcast
from shearcast.model import TOLERANCE, Probes

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import estimator_cases as cases

AGREEMENT = {
    "linear": "Linear",
    "pls": "PLS",
    "svr_unscaled": "RBF SVR",
    "svr_rbf": "Scaler, RBF SVR",
    "mlp_tanh": "Scaler, MLP",
    "log_log": "Log inputs and target",
    "forest": "Random forest",
    "StandardScaler_forest": "Scaler, forest",
    "forest_gaps": "Forest with NaN",
    "forest_two": "Forest, two outputs",
    "histogram_poisson": "HistGradientBoosting, poisson",
    "histogram_soil_numbers": "HistGradientBoosting, categories",
    "xgboost": "XGBoost",
    "xgboost_named": "XGBoost, column names",
    "xgboost_stopped": "XGBoost, early stopping",
    "xgboost_gamma": "XGBoost, gamma",
    "xgboost_dart": "XGBoost, dart",
    "xgboost_sentinel": "XGBoost, missing=-999",
    "xgboost_soil": "XGBoost, categories",
    "lightgbm_l2": "LightGBM",
    "lightgbm_zero_as_missing": "LightGBM, zero_as_missing",
    "lightgbm_soil": "LightGBM, categories",
}
Answers = Iterator[Callable[[], Any]]
"""A peer's ways of answering. The best one counts."""


def through_m2cgen(estimator: Any, rows: np.ndarray) -> Answers:
    if isinstance(estimator, XGBModel):
        # It reads the intercept from the wrapper, where XGBoost no longer puts it.
        learner = json.loads(estimator.get_booster().save_config())["learner"]
        estimator.base_score = json.loads(learner["learner_model_param"]["base_score"])[0]
    module: dict[str, Any] = {}
    exec(m2cgen.export_to_python(estimator), module)
    for kind in (np.float64, np.float32):
        yield lambda kind=kind: [module["score"](row) for row in rows.astype(kind).tolist()]


def through_emlearn(estimator: Any, rows: np.ndarray) -> Answers:
    yield lambda: emlearn.convert(estimator, method="inline", dtype="float").predict(rows)
    yield lambda: emlearn.convert(estimator).predict(rows)


def in_onnxruntime(graph: Any, rows: np.ndarray) -> Any:
    session = onnxruntime.InferenceSession(graph.SerializeToString())
    return session.run(None, {session.get_inputs()[0].name: rows})[0]


def through_skl2onnx(estimator: Any, rows: np.ndarray) -> Answers:
    for typed in (rows, rows.astype(np.float32)):
        yield lambda typed=typed: in_onnxruntime(skl2onnx.to_onnx(estimator, typed[:1]), typed)


def through_onnxmltools(estimator: Any, rows: np.ndarray) -> Answers:
    types = [("x", FloatTensorType([None, rows.shape[1]]))]
    convert = onnxmltools.convert_xgboost if isinstance(estimator, XGBModel) else onnxmltools.convert_lightgbm
    yield lambda: in_onnxruntime(convert(estimator, initial_types=types), rows.astype(np.float32))


def through_tl2cgen(estimator: Any, rows: np.ndarray) -> Answers:
    if isinstance(estimator, XGBModel):
        rounds = getattr(estimator, "best_iteration", estimator.n_estimators - 1) + 1
        model = treelite.frontend.from_xgboost(estimator.get_booster()[:rounds])
    elif isinstance(estimator, LGBMModel):
        model = treelite.frontend.from_lightgbm(estimator.booster_)
    else:
        model = treelite.sklearn.import_model(estimator)
    tl2cgen.export_lib(model, toolchain="gcc", libpath="./model.so", nthread=1)
    predictor = tl2cgen.Predictor("./model.so", nthread=1)
    for kind in (np.float64, np.float32):
        typed = rows.astype(kind).astype(predictor.threshold_type)
        yield lambda typed=typed: predictor.predict(tl2cgen.DMatrix(typed))


PEERS = {
    "m2cgen": through_m2cgen,
    "emlearn": through_emlearn,
    "skl2onnx": through_skl2onnx,
    "onnxmltools": through_onnxmltools,
    "tl2cgen": through_tl2cgen,
}


def apart(work: Iterator[str], seconds: int = 120) -> str:
    """The last result of `work`, run in a process and folder of its own: a peer may crash, hang or litter."""
    receiver, sender = multiprocessing.Pipe(duplex=False)

    def child(folder: str) -> None:
        os.chdir(folder)
        for stream in (1, 2):
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
        for result in work:
            sender.send(result)

    with tempfile.TemporaryDirectory() as folder:
        process = multiprocessing.get_context("fork").Process(target=child, args=(folder,))
        process.start()
        process.join(seconds)
        result = "hangs" if process.is_alive() else "crashes"
        process.kill()
    while receiver.poll():
        result = receiver.recv()
    return result


def judged(
    peer: Callable[..., Answers], estimator: Any, rows: np.ndarray, expected: np.ndarray
) -> Iterator[str]:
    if isinstance(estimator, XGBModel):
        # The peers take columns by position, and gaps as NaN.
        estimator.get_booster().feature_names = None
        rows = np.where(rows == estimator.missing, np.nan, rows)
    outcomes = []
    with contextlib.suppress(Exception):
        for answer in peer(estimator, rows):
            with contextlib.suppress(Exception):
                errors = np.abs(np.reshape(answer(), (len(rows), -1)) - expected).max(axis=1)
                outcomes.append(np.mean(~(errors <= TOLERANCE * np.abs(expected).max())))
                yield f"{100 * min(outcomes):.1f} % wrong" if min(outcomes) else "right"
    if not outcomes:
        yield "–"


def through_shearcast(estimator: Any, X: Any, rows: np.ndarray, expected: np.ndarray) -> Iterator[str]:
    model = replace(shearcast.convert(estimator, X), training_probes=Probes(rows, expected))
    yield "right" if shearcast.export(model, "out", name="su").passed else "not checked"


def agreement() -> None:
    print(f"| Case | shearcast | {' | '.join(PEERS)} |\n{'|---' * (len(PEERS) + 2)}|")
    for name, title in AGREEMENT.items():
        estimator, X = cases.fitted(name)
        table = cases.table(cases.CASES[name][0], rows=1000, seed=7)[0]
        expected = estimator.predict(table).reshape(len(table), -1)
        if name.endswith("_soil"):
            table = table.assign(soil=table.soil.cat.codes.replace(-1, np.nan))
        rows = np.asarray(table, dtype=float)
        cells = [apart(through_shearcast(estimator, X, rows, expected))]
        cells += [apart(judged(peer, estimator, rows, expected), 30) for peer in PEERS.values()]
        print(f"| {title} | {' | '.join(cells)} |", flush=True)


def seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def cost(estimator: Any, X: np.ndarray, y: np.ndarray) -> Iterator[str]:
    estimator.fit(X, y)
    models = []
    taken = seconds(lambda: models.append(shearcast.convert(estimator, X)))
    nodes = sum(len(getattr(step.stage, "feature", ())) for step in models[0].steps)
    title = models[0].provenance["description"] + f", {nodes:,} nodes" * bool(nodes)
    if hasattr(estimator, "get_depth"):
        title += f", {estimator.get_depth()} levels"
    yield f"| {title} | {taken:.2f} | {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10} |"


def scale() -> None:
    print("| Model | convert, s | Peak memory, MiB |\n|---|---|---|")
    steps = np.arange(201.0)
    for job in [
        *((cases.forest(n_estimators=n, max_depth=None), *cases.table(rows=160)) for n in (500, 1000, 2000)),
        (DecisionTreeRegressor(), steps[:, None], steps % 2),
        *((cases.svr(epsilon=0.001), *cases.table(rows=count)) for count in (2000, 4000)),
    ]:
        print(apart(cost(*job)), flush=True)


def predict() -> None:
    print("| Model | Its own predict, s | Model.predict, s | Ratio |\n|---|---|---|---|")
    rows = cases.table(rows=1_000_000, seed=7)[0]
    for title, estimator in {
        "Ridge": Ridge(),
        "Scaler, MLP 6-20-1": cases.network((20,), activation="tanh"),
        "Scaler, RBF SVR": cases.svr(epsilon=12),
        "Scaler, cubic SVR": cases.svr(kernel="poly", coef0=1, epsilon=12),
        "Decision tree": DecisionTreeRegressor(random_state=0),
        "Random forest, 30 trees": cases.forest(n_estimators=30, max_depth=None),
        "Gradient boosting, 100 trees": cases.boosting(n_estimators=100),
        "XGBoost, 100 trees of depth 6": cases.xgb(n_estimators=100, max_depth=6),
        "XGBoost, 30 trees of depth 10": cases.xgb(n_estimators=30, max_depth=10),
        "LightGBM, 50 trees": cases.lgbm(n_estimators=50, num_leaves=31),
    }.items():
        X, y = cases.table(rows=2000)
        model = shearcast.convert(estimator.fit(X, y), X)
        rounds = [[seconds(partial(each.predict, rows)) for each in (estimator, model)] for _ in range(2)]
        own, ours = np.min(rounds, axis=0)
        print(f"| {title} | {own:.3f} | {ours:.3f} | {ours / own:.2f} |", flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    np.seterr(all="ignore")  # importing emlearn makes numpy raise on underflow
    parts = {part.__name__: part for part in (agreement, scale, predict)}
    with threadpool_limits(1):
        for part in sys.argv[1:] or parts:
            parts[part]()
            print()
