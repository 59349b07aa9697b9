"""LightGBM, read from the text form of its model, which holds flat arrays however deep the trees are."""

import re
from dataclasses import dataclass
from typing import Any

import lightgbm
import numpy as np

from shearcast.errors import ShearcastError
from shearcast.importers.signals import (
    Blank,
    Curve,
    Signals,
    Source,
    as_category,
    pandas_codes,
    softplus,
    through,
)
from shearcast.importers.tracing import refuse, regressor
from shearcast.importers.trees import Tree, set_bits, summed
from shearcast.model import Array, Map

_LINKS = {
    **dict.fromkeys(["regression", "regression_l1", "huber", "fair", "quantile", "mape", "custom"]),
    **dict.fromkeys(["poisson", "gamma", "tweedie"], "exp"),
    "cross_entropy": "logistic",
    "cross_entropy_lambda": "softplus",
}
_SMALLEST = float(np.float32(1e-35))
_TINY_IS_ZERO = Curve(lambda x: np.where(np.abs(x) <= _SMALLEST, 0.0, x))
# The bits of a split's decision_type.
_ON_CATEGORIES, _DEFAULT_LEFT, _ZERO_IS_MISSING, _NAN_IS_MISSING = 1, 2, 4, 8


@dataclass(frozen=True)
class LightGBMBooster:
    """A Booster with an estimator's interface."""

    booster: lightgbm.Booster

    @property
    def feature_names_in_(self) -> list[str]:
        return self.booster.feature_name()

    @property
    def n_features_in_(self) -> int:
        return self.booster.num_feature()

    def predict(self, rows: Any) -> Any:
        return self.booster.predict(rows)


@regressor.register
def _traced(estimator: lightgbm.LGBMModel | LightGBMBooster, signals: Signals) -> Signals:
    booster = estimator.booster if isinstance(estimator, LightGBMBooster) else estimator.booster_
    # Like predict, this stops at the best iteration.
    text = booster.model_to_string().partition("\nend of trees")[0]
    header, *blocks = (
        dict(line.partition("=")[::2] for line in block.splitlines()) for block in re.split(r"\nTree=", text)
    )
    objective, *flags = header.get("objective", "custom").split()
    if objective not in _LINKS:
        kind = "classifier" if objective.startswith(("binary", "multiclass")) else "model"
        refuse(f"a LightGBM {kind} with objective={objective!r}")
    if any(block.get("is_linear") == "1" for block in blocks):
        refuse("a LightGBM model with linear_tree=True")

    on_categories = [info != "none" and info[0] != "[" for info in header["feature_infos"].split()]
    signals = _coded(signals, booster, on_categories)
    zero_is_missing = {
        feature
        for block in blocks
        for feature, kind in zip(block["split_feature"].split(), block["decision_type"].split(), strict=True)
        if int(kind) & _ZERO_IS_MISSING and not int(kind) & _ON_CATEGORIES
    }
    for index, signal in enumerate(signals):
        if on_categories[index]:
            as_category(signal)
        signals[index] = signal.then(Curve(np.trunc) if on_categories[index] else _TINY_IS_ZERO)
        if str(index) in zero_is_missing:
            signals[index] = signals[index].then(Blank(0.0, "LightGBM's zero_as_missing"))

    weight = 1 / len(blocks) if "average_output" in header else 1.0
    total = summed([_tree(block, weight) for block in blocks], signals)
    link = "signed_square" if "sqrt" in flags else _LINKS[objective]
    if link == "softplus":
        return [softplus(total[0])]
    return through(total, Map(link, 1)) if link else total


def _coded(signals: Signals, booster: lightgbm.Booster, on_categories: list[bool]) -> Signals:
    """LightGBM stores the labels of each pandas category column, but not which columns those were."""
    stored, signals = booster.pandas_categorical or [], list(signals)
    by_dtype = [
        index
        for index, signal in enumerate(signals)
        if isinstance(signal.origin, Source) and signal.origin.dtype_labels and not signal.operations
    ]
    declared = booster.params.get("categorical_column") or booster.params.get("categorical_feature") or []
    by_use = sorted({*np.flatnonzero(on_categories).tolist(), *(c for c in declared if isinstance(c, int))})
    columns = by_dtype if len(by_dtype) == len(stored) else by_use
    if stored and len(columns) != len(stored):
        raise ShearcastError(
            f"LightGBM was trained with {len(stored)} columns of the category dtype, and does not say which. "
            "Call shearcast.convert with the DataFrame that it was trained on."
        )
    for index, labels in zip(columns, stored, strict=False):
        signals[index] = pandas_codes(signals[index], labels)
    return signals


def _tree(block: dict[str, str], weight: float) -> Tree:
    """The splits come first and the leaves after them. A child of -1 - n is leaf n."""

    def numbers(name: str, dtype: type = int) -> Array:
        return np.array(block.get(name, "").split(), dtype=dtype)

    kind, threshold, leaves = (
        numbers("decision_type"),
        numbers("threshold", float),
        numbers("leaf_value", float),
    )
    on_categories = (kind & _ON_CATEGORIES) > 0
    # A split that was trained without gaps reads NaN as zero.
    has_default = (kind & (_ZERO_IS_MISSING | _NAN_IS_MISSING)) > 0
    missing_left = np.where(has_default, (kind & _DEFAULT_LEFT) > 0, threshold >= 0) & ~on_categories
    bounds, words = numbers("cat_boundaries"), numbers("cat_threshold")
    sets = {
        node: set_bits(words[bounds[int(threshold[node])] : bounds[int(threshold[node]) + 1]])
        for node in np.flatnonzero(on_categories).tolist()
    }
    left, right = (np.where(c < 0, len(kind) + ~c, c) for c in map(numbers, ("left_child", "right_child")))
    padding = np.full(len(leaves), -1)
    feature, threshold, left, right, missing_left = (
        np.append(part, padding) for part in (numbers("split_feature"), threshold, left, right, missing_left)
    )
    return Tree(
        feature, threshold, left, right, missing_left, np.append(np.zeros(len(kind)), leaves * weight), sets
    )
