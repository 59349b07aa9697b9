"""Size and speed of workbooks for models fitted to synthetic tables. Times are CPU seconds on one thread.

The last table sets the rules beside the usual way to put trees in a sheet: one nested IF for each tree.
"""

import io
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import formualizer
import numpy as np
import xlsxwriter
from sklearn.ensemble import RandomForestRegressor
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR
from xgboost import XGBRegressor
from xlsxwriter.utility import xl_rowcol_to_cell

import shearcast
from shearcast.backends import excel
from shearcast.backends.artifact import Options
from shearcast.backends.excel.package import calculated
from shearcast.conformance.harness import Harness
from shearcast.model import Forest, Model

OPTIONS = Options(name="su")
BOOSTED = "XGBoost, 50 trees of depth 6"
CASES = {
    "tanh network 10-5-1": (
        make_pipeline(
            StandardScaler(), MLPRegressor(hidden_layer_sizes=5, activation="tanh", random_state=0)
        ),
        500,
        10,
    ),
    BOOSTED: (XGBRegressor(n_estimators=50, max_depth=6, learning_rate=0.1, n_jobs=1), 2000, 7),
    "SVR, 2,000 vectors": (make_pipeline(StandardScaler(), SVR(epsilon=0.0)), 2000, 6),
    "Forest, 1,000 trees, 199,000 nodes": (
        RandomForestRegressor(1000, max_leaf_nodes=100, random_state=0),
        400,
        6,
    ),
    "The same on 12 inputs": (RandomForestRegressor(1000, max_leaf_nodes=100, random_state=0), 400, 12),
}


def timed(work: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    start = time.process_time()
    return work(*arguments), time.process_time() - start


def fitted(estimator: Any, rows: int, inputs: int) -> tuple[Model, np.ndarray]:
    rng = np.random.default_rng(0)
    X = rng.uniform(1, 100, (rows, inputs)).round(2)
    y = 60 + 20 * np.sin(X / 30) @ rng.normal(size=inputs) + rng.normal(0, 5, rows)
    return shearcast.convert(estimator.fit(X, y), X), X


def recalculation(workbook: formualizer.Workbook, name: str, cells: np.ndarray) -> float:
    area = next(area for area in workbook.get_named_ranges() if area["name"] == name)
    workbook.set_values_batch(area["sheet"], area["start_row"], area["start_col"], cells.tolist())
    return timed(workbook.evaluate_all)[1]


def nested_ifs(forest: Forest) -> bytes:
    def tree(node: int, row: int) -> str:
        if forest.feature[node] < 0:
            return f"{forest.value[node]:.15G}"
        test = f"{xl_rowcol_to_cell(row, int(forest.feature[node]))}<={forest.threshold[node]:.15G}"
        return f"IF({test},{tree(forest.left[node], row)},{tree(forest.right[node], row)})"

    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        sheet = book.add_worksheet("Trees")
        book.define_name(
            "inputs", f"=Trees!$A$1:{xl_rowcol_to_cell(OPTIONS.rows - 1, forest.width - 1, True, True)}"
        )
        for row in range(OPTIONS.rows):
            sheet.write_row(row, forest.width, [f"={tree(root, row)}" for root in forest.roots])
    return file.getvalue()


def main() -> None:
    warnings.simplefilter("ignore")
    print("| Model | File, kB | Write, s | Open, s | One sample, ms | Probes | Check, s |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for title, case in CASES.items():
        model, X = fitted(*case)
        artifact, writing = timed(excel.generate, model, OPTIONS)
        content = artifact.files["su.xlsx"]
        workbook, opening = timed(calculated, content)
        sample = max(recalculation(workbook, "sample_inputs", row[:, None]) for row in X[:5])
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "excel").mkdir()
            Path(folder, "excel", "su.xlsx").write_bytes(content)
            check, checking = timed(Harness(model).check, Path(folder), "excel", OPTIONS)
        assert check.outcome == "passed", check.detail
        print(
            f"| {title} | {len(content) / 1000:,.0f} | {writing:.1f} | {opening:.1f} | {sample * 1000:.1f} "
            f"| {check.rows:,} | {checking:.1f} |",
            flush=True,
        )

    model, X = fitted(*CASES[BOOSTED])
    forms = {
        "Table of rules": excel.generate(model, OPTIONS).files["su.xlsx"],
        "Nested IFs": nested_ifs(next(step.stage for step in model.steps if isinstance(step.stage, Forest))),
    }
    print(f"\n| {BOOSTED}, {OPTIONS.rows} rows | File, kB | Open, s | Rows a second |\n|---|--:|--:|--:|")
    for title, content in forms.items():
        workbook, opening = timed(calculated, content)
        seconds = min(recalculation(workbook, "inputs", rows) for rows in np.split(X[: 3 * OPTIONS.rows], 3))
        print(f"| {title} | {len(content) / 1000:,.0f} | {opening:.2f} | {OPTIONS.rows / seconds:,.0f} |")


if __name__ == "__main__":
    main()
