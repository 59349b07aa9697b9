"""The user's estimators and rows: which column is which, and how to ask for a prediction."""

import sys
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from shearcast.errors import ShearcastError
from shearcast.importers.composites import first_step
from shearcast.importers.signals import Signal, Signals, Source
from shearcast.importers.tracing import predict
from shearcast.model import Array, split_unit

_USUAL_SENTINELS = (-999, -9999, -99999)


def with_estimator_interface(estimator: Any, missing: float | None) -> Any:
    if is_booster(estimator, "xgboost"):
        from shearcast.importers import xgboost

        return xgboost.XGBoostBooster(estimator, np.nan if missing is None else missing)
    if missing is not None:
        raise ShearcastError("`missing` (--missing) is only for an XGBoost Booster or model file.")
    if is_booster(estimator, "lightgbm"):
        from shearcast.importers import lightgbm

        return lightgbm.LightGBMBooster(estimator)
    return estimator


def is_booster(estimator: Any, library: str) -> bool:
    return library in sys.modules and isinstance(estimator, sys.modules[library].Booster)


def column_names(estimator: Any) -> list[str] | None:
    """The names it was fitted with."""
    names = getattr(first_step(estimator), "feature_names_in_", None)
    # LightGBM makes up these for an array.
    if names is None or list(names) == [f"Column_{index}" for index in range(len(names))]:
        return None
    return [str(name) for name in names]


def column_count(estimator: Any) -> int | None:
    with warnings.catch_warnings(action="ignore"):  # XGBoost repeats its deprecations here
        return getattr(first_step(estimator), "n_features_in_", None)


def columns_wanted(estimator: Any) -> tuple[list[str] | None, int, list[str]]:
    """Its columns' names, their number, and the names of those that hold categories."""
    names, count = column_names(estimator), column_count(estimator)
    if not count:
        predict(estimator, [])  # says why, if it is unfitted or no regressor
        raise ShearcastError(f"{type(estimator).__name__} does not say how many columns it takes.")
    sources = [Source(name) for name in names or [f"x{index}" for index in range(count)]]
    predict(estimator, [Signal(source) for source in sources])
    return names, count, [source.name for source in sources if source.categorical and names]


def refuse_likely_sentinels(cells: dict[int, pd.Series], headings: dict[int, str]) -> None:
    for position, column in cells.items():
        for value in column[column.isin(_USUAL_SENTINELS)].head(1):
            raise ShearcastError(
                f"Column {headings[position]!r} holds {value:g}. An XGBoost Booster or file does not record "
                f"whether that marked a gap: give missing={value:g} (--missing {value:g}) if so, else nan."
            )


def as_table(rows: Any) -> pd.DataFrame:
    if isinstance(rows, pd.DataFrame):
        table = rows
    elif hasattr(rows, "columns"):
        table = pd.DataFrame({name: np.asarray(rows[name]) for name in rows.columns})
    else:
        cells = rows.toarray() if sparse.issparse(rows) else rows
        cells = cells if isinstance(cells, np.ndarray) else np.array(cells, dtype=object)
        if cells.ndim != 2:
            raise ShearcastError(f"X must be a table with a row for each sample, not of shape {cells.shape}.")
        table = pd.DataFrame(cells).infer_objects()
    if table.empty:
        raise ShearcastError("X is empty. It must hold the rows that the model was trained on.")
    return table


def position_of(name: str, headings: Sequence[str]) -> int:
    """XGBoost allows no unit in brackets, and LightGBM writes a space as an underscore."""

    def loose(heading: str) -> str:
        return split_unit(heading)[0].replace(" ", "_")

    found = [index for index, heading in enumerate(headings) if heading == name]
    found = found or [index for index, heading in enumerate(headings) if loose(heading) == loose(name)]
    if len(found) != 1:
        raise ShearcastError(
            f"The model needs exactly one column named {name!r}. The rows have: {', '.join(headings)}."
        )
    units = split_unit(name)[1], split_unit(headings[found[0]])[1]
    if all(units) and units[0] != units[1]:
        raise ShearcastError(
            f"Column {split_unit(name)[0]!r} is in {units[1]}, but the model needs {units[0]}."
        )
    return found[0]


@dataclass(frozen=True)
class Original:
    """An estimator, and where its columns are in the user's table."""

    estimator: Any
    names: list[str] | None
    positions: list[int]
    takes_sparse: bool

    @classmethod
    def on(cls, estimator: Any, width: int, headings: list[str] | None, takes_sparse: bool) -> "Original":
        names, count = column_names(estimator), column_count(estimator)
        if names and headings:
            return cls(estimator, names, [position_of(name, headings) for name in names], takes_sparse)
        if count not in (None, width):
            raise ShearcastError(
                f"{type(estimator).__name__} takes {count} columns, but the rows have {width}."
                + " It was fitted without names, so give exactly its columns, in order." * (not names)
            )
        return cls(estimator, names, list(range(width)), takes_sparse)

    def traced(self, sources: dict[int, Source]) -> Signals:
        signals = [Signal(sources[position], sparse=self.takes_sparse) for position in self.positions]
        return predict(self.estimator, signals)

    def predict(self, columns: dict[int, Any]) -> Array:
        """[rows, outputs], from each column of the table by its position."""
        table = pd.DataFrame({index: columns[position] for index, position in enumerate(self.positions)})
        if self.names:
            table.columns = self.names
        rows: Any = table
        if self.takes_sparse:
            rows = sparse.csr_matrix(table.to_numpy(dtype=float))
        elif not self.names and all(dtype == np.float64 for dtype in table.dtypes):
            rows = np.array(table, order="C")
        try:
            with warnings.catch_warnings(action="ignore"):
                answers = self.estimator.predict(rows)
        except Exception as error:
            name = type(self.estimator).__name__
            raise ShearcastError(f"{name}.predict failed on the rows it was given: {error}") from error
        return np.asarray(answers, dtype=float).reshape(len(table), -1)
