"""A network given as published weights, in MATLAB's terms. docs/supported-models.md describes the file."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from shearcast.errors import ShearcastError
from shearcast.importers.original import position_of
from shearcast.model import Array, Dense, Map, Scale, Stage
from shearcast.model.arrays import require
from shearcast.model.numbers import TYPED

# The Map function of each, and its definition, which `predict` uses so that it is a second opinion.
_ACTIVATIONS: dict[str, tuple[str | None, Callable[[Array], Array]]] = {
    "tansig": ("tanh", lambda n: 2 * expit(2 * n) - 1),
    "logsig": ("logistic", expit),
    "poslin": ("relu", lambda n: n * (n > 0)),
    "purelin": (None, lambda n: n),
}
_SAMPLE_ROWS = 500


@dataclass(frozen=True)
class _Column:
    heading: str
    limits: tuple[float, float]
    scaled_to: tuple[float, float]
    """The same as `limits` for a column that is not scaled."""


@dataclass(frozen=True)
class _Layer:
    weights: Array
    """A row for each neuron."""
    biases: Array
    activation: str


@dataclass(frozen=True)
class PublishedNetwork:
    inputs: list[_Column]
    layers: list[_Layer]
    outputs: list[_Column]

    def predict(self, rows: Any) -> Array:
        x = _remapped(np.asarray(rows, dtype=float), *_ends(self.inputs))
        for layer in self.layers:
            x = _ACTIVATIONS[layer.activation][1](x @ layer.weights.T + layer.biases)
        return _remapped(x, *_ends(self.outputs)[::-1])

    def shearcast_stages(self) -> list[Stage]:
        stages: list[Stage] = [_scale(*_ends(self.inputs))]
        for layer in self.layers:
            stages.append(Dense(layer.weights.T, layer.biases))
            if function := _ACTIVATIONS[layer.activation][0]:
                stages.append(Map(function, len(layer.biases)))
        return [*stages, _scale(*_ends(self.outputs)[::-1])]

    def rows(self, data: pd.DataFrame | None) -> pd.DataFrame:
        """Stand-ins for the training rows, which span the file's ranges, and the user's rows within them."""
        headings = [column.heading for column in self.inputs]
        limits = _ends(self.inputs)[0]
        spread = np.random.default_rng(0).uniform(limits[0], limits[1], (_SAMPLE_ROWS, len(headings)))
        rows = np.vstack([limits, TYPED.nearest(spread)])
        if data is not None:
            places = [position_of(heading, list(map(str, data.columns))) for heading in headings]
            rows = np.vstack([rows, data.iloc[:, places].to_numpy(dtype=float, na_value=np.nan)])
        return pd.DataFrame(rows[((rows >= limits[0]) & (rows <= limits[1])).all(axis=1)], columns=headings)


def _ends(columns: list[_Column]) -> tuple[Array, Array]:
    """[2, columns] in the user's units, and the same as the network has them."""
    return np.array([c.limits for c in columns]).T, np.array([c.scaled_to for c in columns]).T


def _remapped(x: Array, old: Array, new: Array) -> Array:
    return (new[1] - new[0]) * (x - old[0]) / (old[1] - old[0]) + new[0]


def _scale(old: Array, new: Array) -> Scale:
    gain = (new[1] - new[0]) / (old[1] - old[0])
    return Scale(gain, new[0] - gain * old[0])


def network_from(document: dict[str, Any]) -> PublishedNetwork:
    parts = ("inputs", "layers", "outputs")
    _check_keys(document, "the file", required=parts)
    for part in parts:
        require(
            isinstance(document[part], list) and document[part], f"{part} must be a list, as in [[{part}]]"
        )
    inputs = [_column(entry, f"input {n}", is_input=True) for n, entry in enumerate(document["inputs"], 1)]
    outputs = [
        _column(entry, f"output {n}", is_input=False) for n, entry in enumerate(document["outputs"], 1)
    ]
    layers, width = [], len(inputs)
    for number, entry in enumerate(document["layers"], 1):
        layers.append(_layer(entry, f"layer {number}", width))
        width = len(layers[-1].biases)
    require(width == len(outputs), f"the last layer has {width} neurons for {len(outputs)} outputs")
    return PublishedNetwork(inputs, layers, outputs)


def _check_keys(entry: Any, where: str, required: tuple[str, ...], optional: tuple[str, ...] = ()) -> None:
    keys = (*required, *optional)
    require(isinstance(entry, dict), f"{where} must be a table with the keys {', '.join(keys)}")
    for key in entry:
        require(key in keys, f"{where} has the unknown key {key!r} (it may have {', '.join(keys)})")
    for key in required:
        require(key in entry, f"{where} lacks {key!r}")


def _column(entry: Any, where: str, *, is_input: bool) -> _Column:
    _check_keys(entry, where, ("name",), ("unit", "mapminmax", "scaled_to", *["range"] * is_input))
    name, unit = entry["name"], entry.get("unit", "")
    require(
        isinstance(name, str) and name.strip() and isinstance(unit, str), f"{where} needs a name in quotes"
    )
    heading, where = f"{name} [{unit}]" if unit else name, f"{where} ({name})"
    if is_input:
        require(
            ("mapminmax" in entry) != ("range" in entry),
            f"{where} needs either mapminmax = [min, max], or range = [min, max] if it is not scaled",
        )
    if "mapminmax" not in entry:
        require("scaled_to" not in entry, f"{where} has scaled_to without mapminmax")
        limits = _pair(entry.get("range", [0, 1]), f"range of {where}")
        return _Column(heading, limits, limits)
    scaled_to = _pair(entry.get("scaled_to", [-1, 1]), f"scaled_to of {where}")
    return _Column(heading, _pair(entry["mapminmax"], f"mapminmax of {where}"), scaled_to)


def _layer(entry: Any, where: str, width: int) -> _Layer:
    _check_keys(entry, where, ("weights", "biases", "activation"))
    activation, rows = entry["activation"], entry["weights"]
    known = isinstance(activation, str) and activation in _ACTIVATIONS
    require(known, f"{where} has the activation {activation!r}, not one of {', '.join(_ACTIVATIONS)}")
    biases = _numbers(entry["biases"], f"biases of {where}")
    # MATLAB's jsonencode writes a single row or column without the outer brackets.
    if not (isinstance(rows, list) and rows and isinstance(rows[0], list)):
        rows = rows if width == 1 and isinstance(rows, list) else [rows]
    weights = [_numbers(row, f"row {n} of the weights of {where}") for n, row in enumerate(rows, 1)]
    for number, row in enumerate(weights, 1):
        if len(row) != width:
            raise ShearcastError(
                f"row {number} of the weights of {where} has {len(row)} numbers, but {width} values "
                "enter the layer (write a row for each neuron)"
            )
    require(
        len(weights) == len(biases), f"{where} has {len(weights)} rows of weights and {len(biases)} biases"
    )
    return _Layer(np.array(weights), np.array(biases), activation)


def _numbers(value: Any, what: str) -> list[float]:
    values = value if isinstance(value, list) else [value]
    for item in values:
        is_number = type(item) in (int, float) and abs(item) <= sys.float_info.max
        require(is_number, f"{what}: {item!r} is not a finite number")
    return [float(item) for item in values]


def _pair(value: Any, what: str) -> tuple[float, float]:
    ends = _numbers(value, what)
    require(len(ends) == 2 and ends[0] < ends[1], f"{what} must be [min, max], with min below max")
    return ends[0], ends[1]
