"""The Python and ONNX artifacts beside m2cgen's and skl2onnx's, on synthetic tables.

Needs m2cgen, skl2onnx and onnxmltools. A time is the least CPU time of alternating rounds on one thread.
"""

import sys
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import m2cgen
import numpy as np
import onnxmltools
import onnxruntime
import skl2onnx
from onnxmltools.convert.common.data_types import FloatTensorType
from sklearn.base import clone
from sklearn.cross_decomposition import PLSRegression
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LinearRegression
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR
from xgboost import XGBRegressor

import shearcast
from shearcast.backends import onnx, python
from shearcast.backends.artifact import Options


def synthetic(rows: int, inputs: int, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(seed)
    unit = rng.random((rows, inputs))
    strength = (
        60 + 25 * np.sin(3 * unit[:, 0]) * unit[:, 1] - 30 * unit[:, 2] ** 2 + 8 * unit[:, 3:].sum(axis=1)
    )
    return (unit * np.geomspace(3, 90, inputs) + 1).round(2), strength + rng.normal(0, 3, rows)


def scaled(estimator: Any) -> Pipeline:
    return make_pipeline(StandardScaler(), estimator)


def network(*layers: int, activation: str = "tanh") -> Pipeline:
    return scaled(
        MLPRegressor(
            hidden_layer_sizes=layers, activation=activation, solver="lbfgs", max_iter=100, random_state=0
        )
    )


def boosted(trees: int, depth: int) -> XGBRegressor:
    # m2cgen needs the intercept spelt out.
    return XGBRegressor(n_estimators=trees, max_depth=depth, learning_rate=0.1, base_score=70.0, n_jobs=1)


CASES = [
    ("SVR, C 10", scaled(SVR(C=10, epsilon=4)), 150, 4),
    ("SVR, C 100", scaled(SVR(C=100)), 400, 6),
    ("SVR, C 10", scaled(SVR(C=10, epsilon=1)), 1000, 10),
    ("SVR, C 10,000", scaled(SVR(C=1e4, gamma=0.03)), 300, 6),
    ("XGBoost, 50 trees of depth 3", boosted(50, 3), 400, 6),
    ("XGBoost, 50 trees of depth 6", boosted(50, 6), 400, 6),
    ("XGBoost, 300 trees of depth 6", boosted(300, 6), 1000, 10),
    ("Forest, 10 trees", RandomForestRegressor(10, random_state=0), 150, 4),
    ("Forest, 50 trees", RandomForestRegressor(50, random_state=0), 400, 6),
    ("Network, 5 tanh", network(5), 400, 10),
    ("Network, 64 and 32 relu", network(64, 32, activation="relu"), 400, 6),
    ("PLS", PLSRegression(3), 400, 6),
    ("Linear", LinearRegression(), 400, 4),
    ("Linear, scaled", scaled(LinearRegression()), 400, 12),
]


def fitted() -> Iterator[tuple[str, Any, shearcast.Model, np.ndarray]]:
    """Each case whose label holds the command's argument, with 10,000 new rows inside its ranges."""
    for label, estimator, count, inputs in CASES:
        if "".join(sys.argv[1:]) in label:
            rows, strength = synthetic(count, inputs)
            estimator = clone(estimator).fit(rows, strength)
            fresh = synthetic(10_000, inputs, seed=1)[0].clip(rows.min(axis=0), rows.max(axis=0))
            yield f"{label}; {count} x {inputs}", estimator, shearcast.convert(estimator, rows), fresh


def race(*contenders: Callable[[], object]) -> list[float]:
    """Microseconds for one call of each."""

    def once(contender: Callable[[], object], repeats: int) -> float:
        start = time.process_time()
        for _ in range(repeats):
            contender()
        return (time.process_time() - start) / repeats

    repeats = [max(1, round(0.01 / max(once(contender, 2), 1e-6))) for contender in contenders]
    rounds = [[once(*entry) for entry in zip(contenders, repeats, strict=True)] for _ in range(11)]
    return list(np.min(rounds, axis=0) * 1e6)


def python_row(estimator: Any, model: shearcast.Model, rows: np.ndarray) -> list[str] | None:
    is_pipeline = isinstance(estimator, Pipeline)
    last = estimator[-1] if is_pipeline else estimator
    if not isinstance(last, SVR | XGBRegressor | RandomForestRegressor):
        return None
    sources = [python.generate(model, Options()).files["model.py"].decode(), m2cgen.export_to_python(last)]
    ours: dict[str, Any] = {"__name__": __name__ + "_artifact"}
    theirs: dict[str, Any] = {}
    exec(sources[0], ours)
    exec(sources[1], theirs)
    predict, score, rows = ours["predict"], theirs["score"], rows[:200]
    # m2cgen takes no pipeline, so its rows are scaled beforehand, off the clock.
    given, prepared = rows.tolist(), (estimator[0].transform(rows) if is_pipeline else rows).tolist()
    times = race(lambda: [predict(*row) for row in given], lambda: [score(row) for row in prepared])
    return [*compared(*np.divide(times, len(rows))), *compared(*(len(source) / 1000 for source in sources))]


def onnx_row(estimator: Any, model: shearcast.Model, rows: np.ndarray) -> list[str]:
    single = rows.astype(np.float32)
    if isinstance(estimator, XGBRegressor):
        peer = onnxmltools.convert_xgboost(
            estimator, initial_types=[("X", FloatTensorType([None, rows.shape[1]]))]
        )
    else:
        peer = skl2onnx.to_onnx(estimator, single[:1], target_opset={"": 17, "ai.onnx.ml": 3})
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = 1
    settings.log_severity_level = 3
    contents = [onnx.generate(model, Options()).files["model.onnx"], peer.SerializeToString()]
    sessions = [onnxruntime.InferenceSession(content, settings) for content in contents]

    def calls(batch: np.ndarray) -> list[Callable[[], Any]]:
        return [partial(session.run, None, {session.get_inputs()[0].name: batch}) for session in sessions]

    reference = estimator.predict(rows).reshape(-1, 1)
    wrong = [(model.error_share(call()[0], reference) > 1).sum() for call in calls(single)]
    return [
        sessions[0].get_modelmeta().custom_metadata_map["arithmetic"],
        *compared(*race(*calls(single))),
        *compared(*race(*calls(single[:1]))),
        f"{wrong[0]} / {wrong[1]}",
    ]


def compared(ours: float, theirs: float) -> list[str]:
    return [
        " / ".join(f"{x:,.0f}" if x >= 100 else f"{x:.1f}" for x in (ours, theirs)),
        f"{theirs / ours:.2f}x",
    ]


def print_table(headings: list[str], rows: list[list[str]]) -> None:
    for cells in [headings, ["---"] * len(headings), *rows]:
        print(f"| {' | '.join(cells)} |")
    print()


def main() -> None:
    warnings.simplefilter("ignore")
    sys.setrecursionlimit(20_000)  # for m2cgen
    python_rows, onnx_rows = [], []
    for label, *case in fitted():
        if row := python_row(*case):
            python_rows.append([label, *row])
        onnx_rows.append([label, *onnx_row(*case)])
    model = "Model; training rows x inputs"
    print_table([model, "µs, ours / m2cgen", "Faster", "kB, ours / m2cgen", "Smaller"], python_rows)
    timings = ["10,000 rows: µs, ours / peer", "Faster", "1 row: µs, ours / peer", "Faster"]
    print_table([model, "Arithmetic", *timings, "Rows out of tolerance, ours / peer"], onnx_rows)


if __name__ == "__main__":
    main()
