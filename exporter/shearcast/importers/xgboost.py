"""XGBoost, read from the JSON form of its model."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
import xgboost

from shearcast.errors import ShearcastError
from shearcast.importers.signals import (
    TO_FLOAT32,
    Blank,
    Fill,
    Signal,
    Signals,
    Source,
    as_category,
    pandas_codes,
    softplus,
    through,
    unbiased,
)
from shearcast.importers.tracing import refuse, regressor
from shearcast.importers.trees import Tree, summed
from shearcast.model import Array, Dense, Map

_LINKS = {
    "reg:squarederror": None,
    "reg:linear": None,
    "reg:squaredlogerror": None,
    "reg:pseudohubererror": None,
    "reg:absoluteerror": None,
    "reg:quantileerror": None,
    "reg:expectileerror": None,
    "reg:logistic": "logistic",
    "reg:gamma": "exp",
    "reg:tweedie": "exp",
    "count:poisson": "exp",
    "survival:cox": "exp",
    "survival:aft": "exp",
}
_LEAST_STEP = 1e-6  # between one expectile and the next


@dataclass(frozen=True)
class XGBoostBooster:
    """A Booster with an estimator's interface. It has no record of the value that marked a gap."""

    booster: xgboost.Booster
    missing: float

    @property
    def feature_names_in_(self) -> Any:
        return self.booster.feature_names

    @property
    def n_features_in_(self) -> int:
        return self.booster.num_features()

    def predict(self, rows: Any) -> Array:
        types = None if hasattr(rows, "columns") else self.booster.feature_types
        matrix = xgboost.DMatrix(rows, missing=self.missing, feature_types=types, enable_categorical=True)
        return self.booster.predict(matrix)


@regressor.register(XGBoostBooster)
def _booster(bare: XGBoostBooster, signals: Signals) -> Signals:
    return _traced(bare.booster, bare.missing, signals)


@regressor.register(xgboost.XGBModel)
def _wrapper(wrapper: xgboost.XGBModel, signals: Signals) -> Signals:
    booster = up_to_best_iteration(wrapper.get_booster())
    return _traced(booster, np.nan if wrapper.missing is None else wrapper.missing, signals)


def up_to_best_iteration(booster: xgboost.Booster) -> xgboost.Booster:
    if booster.attr("best_iteration") is None:
        return booster
    kind = json.loads(booster.save_config())["learner"]["gradient_booster"]["name"]
    return booster if kind == "gblinear" else booster[: booster.best_iteration + 1]


def _traced(booster: xgboost.Booster, missing: float, signals: Signals) -> Signals:
    learner = json.loads(booster.save_raw("json"))["learner"]
    objective = learner["objective"]["name"]
    if objective not in _LINKS:
        kind = "classifier" if objective.startswith(("binary:", "multi:")) else "model"
        refuse(f"an XGBoost {kind} with objective={objective!r}")
    link = _LINKS[objective]
    outer = learner["gradient_booster"]
    model = outer.get("gbtree", outer)["model"]
    bases = _margins(learner["learner_model_param"], objective)
    signals = list(_as_read(signals, learner.get("feature_types", []), model, missing))

    if outer["name"] == "gblinear":
        weights = np.reshape(model["weights"], (-1, len(bases)))
        outputs = through([s.then(Fill(0.0)) for s in signals], Dense(weights[:-1], weights[-1] + bases))
    else:
        drops = outer.get("weight_drop") or model.get("weight_drop") or [1.0] * len(model["trees"])
        forests: list[list[Tree]] = [[] for _ in bases]
        for tree, group, weight in zip(model["trees"], model["tree_info"], drops, strict=True):
            for offset, values in enumerate(_leaf_values(tree).T):
                forests[group + offset].append(_tree(tree, values * weight))
        outputs = [summed(trees, signals, base)[0] for trees, base in zip(forests, bases, strict=True)]
    if objective == "reg:expectileerror":
        return _stacked(outputs)
    if objective == "reg:quantileerror" and len(outputs) > 1 and _sorts_quantiles(booster, len(outputs)):
        return _sorted(outputs)
    return through(outputs, Map(link, len(outputs))) if link else outputs


def _sorts_quantiles(booster: xgboost.Booster, count: int) -> bool:
    """Newer releases do, so that quantiles never cross."""
    falling = -1e30 * np.arange(count)[None, :]
    row = xgboost.DMatrix(np.full((1, booster.num_features()), np.nan), base_margin=falling)
    quantiles = booster.predict(row, validate_features=False)[0]
    return bool(quantiles[0] < quantiles[-1])


def _sorted(signals: Signals) -> Signals:
    """An odd-even sort. Each exchange moves relu(a - b) from a to b."""
    signals = list(signals)
    for turn in range(len(signals)):
        for first in range(turn % 2, len(signals) - 1, 2):
            pair = signals[first : first + 2]
            excess = through(pair, unbiased([[1], [-1]]), Map("relu", 1))
            signals[first : first + 2] = through(pair + excess, unbiased([[1, 0], [0, 1], [-1, 1]]))
    return signals


def _stacked(margins: Signals) -> Signals:
    """Each expectile is the one before it plus a step that is always positive."""
    count = len(margins)
    if count == 1:
        return margins
    steps = [softplus(margin) for margin in margins[1:]]
    return through(
        [margins[0], *steps], Dense(np.triu(np.ones((count, count))), _LEAST_STEP * np.arange(count))
    )


def _margins(parameters: dict[str, str], objective: str) -> Array:
    """`base_score` is stored as a prediction, but the trees are added before the link."""
    scores = np.broadcast_to(json.loads(parameters["base_score"]), int(parameters.get("num_target", 1)))
    if objective == "reg:expectileerror":
        steps = np.maximum(np.diff(scores.astype(np.float32)).astype(float) - _LEAST_STEP, _LEAST_STEP)
        return np.append(scores[0], steps + np.log(-np.expm1(-steps)))
    if _LINKS[objective] == "logistic":
        return np.log(scores / (1 - scores))
    return np.log(scores) if _LINKS[objective] == "exp" else scores


def _as_read(signals: Signals, types: list[str], model: dict[str, Any], missing: float) -> Iterator[Signal]:
    """The columns as the trees see them."""
    stored = model.get("cats", {}).get("enc", [])
    for index, signal in enumerate(signals):
        if types and types[index] == "c":
            labels = _labels(stored[index] if stored else {}, as_category(signal))
            if labels:
                signal = pandas_codes(signal, labels)
        signal = signal.then(TO_FLOAT32)
        if signal.sparse:
            signal = signal.then(
                Blank(0.0, "a sparse matrix (sparse_threshold), whose zeros XGBoost takes for gaps")
            )
        if not np.isnan(missing):
            signal = signal.then(Blank(float(np.float32(missing)), f"XGBoost's missing={missing:g}"))
        yield signal


def _labels(stored: dict[str, Any], source: Source) -> list[Any] | None:
    """The categories of the training DataFrame, which XGBoost has stored since 3.1."""
    if "offsets" not in stored:
        return stored.get("values") or source.dtype_labels
    if not stored["offsets"]:
        return source.dtype_labels
    if "utf8_bytes" in stored:
        return _cut(bytes(stored["utf8_bytes"]), stored["offsets"])
    text = bytes(value % 256 for value in stored["values"])
    # XGBoost 3.2 counts characters where it means bytes, which garbles labels that are not ASCII.
    offered = [str(label) for label in source.dtype_labels or ()]
    if [0, *accumulate(map(len, offered))] == stored["offsets"] and "".join(offered).encode().startswith(
        text
    ):
        return source.dtype_labels
    if not text.isascii() and xgboost.__version__.startswith(("3.1.", "3.2.")):
        raise ShearcastError(
            f"XGBoost {xgboost.__version__} garbles labels that are not ASCII, as in {source.name!r}. "
            "Call shearcast.convert with the DataFrame that the model was trained on."
        )
    return _cut(text, stored["offsets"])


def _cut(text: bytes, offsets: list[int]) -> list[str]:
    return [text[start:end].decode(errors="replace") for start, end in pairwise(offsets)]


def _leaf_values(tree: dict[str, Any]) -> Array:
    """[nodes, outputs]"""
    width = int(tree["tree_param"]["size_leaf_vector"])
    if width <= 1:
        return np.array(tree["split_conditions"], dtype=float)[:, None]
    leaves = np.array(tree["left_children"]) < 0
    return np.reshape(tree["leaf_weights"], (-1, width))[np.where(leaves, tree["right_children"], 0)]


def _tree(tree: dict[str, Any], values: Array) -> Tree:
    left, right = np.array(tree["left_children"]), np.array(tree["right_children"])
    missing_left = np.array(tree["default_left"], dtype=bool)
    spans = zip(tree["categories_nodes"], tree["categories_segments"], tree["categories_sizes"], strict=True)
    sets = {node: tree["categories"][start : start + size] for node, start, size in spans if left[node] >= 0}
    # XGBoost sends the members of a set to the right.
    turned = list(sets)
    left[turned], right[turned], missing_left[turned] = right[turned], left[turned], ~missing_left[turned]
    # x < t is x <= the number before t.
    below = np.nextafter(np.array(tree["split_conditions"], dtype=np.float32).astype(float), -np.inf)
    return Tree(np.array(tree["split_indices"]), below, left, right, missing_left, values, sets)
