"""A forest's splits in the one form that the tree operator is fast for: feature <= threshold."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from shearcast.backends.onnx.graph import Graph
from shearcast.backends.onnx.inputs import Inputs, is_each_category
from shearcast.backends.onnx.stages import dense
from shearcast.backends.simplify import may_be_nan
from shearcast.model import Array, Dense, Forest, Input

_TREES_WORTH_TURNING = 8
_TRIAL_ROWS = 200


@dataclass(frozen=True, eq=False)
class Splits:
    """The [N, features] tensor that is tested, and arrays over all the forest's nodes."""

    tensor: str
    feature: Array
    threshold: Array
    if_true: Array
    if_false: Array
    true_if_missing: Array


def lower_splits(graph: Graph, inputs: Inputs, stage: Forest, reads: Sequence[int]) -> Splits:
    feature, threshold = stage.feature.clip(0), stage.threshold.copy()
    values = np.array(reads)[feature]
    is_numeric = (stage.feature >= 0) & ~stage.is_categorical
    raw = is_numeric & (values < len(inputs.columns))
    threshold[raw] = inputs.cuts(threshold[raw])
    threshold[stage.leaves] = 0.0

    # The operator cannot test a set, so each distinct test becomes a feature that is 1 for the right side.
    parts, width = [graph.read(reads)], len(reads)
    for value in np.unique(values[stage.is_categorical]).tolist():
        nodes = np.flatnonzero(stage.is_categorical & (values == value))
        sides, test_of = _set_tests(graph, stage, nodes, inputs.columns[value], graph.read([value]))
        parts.append(sides)
        feature[nodes], threshold[nodes] = width + test_of, 0.5
        width += test_of.max() + 1
    tensor = graph.transpose(graph.stack(parts))

    # onnxruntime is quicker to follow a failed test, so where most rows pass, the test becomes -x < -t.
    turned = np.zeros(len(feature), dtype=bool)
    if len(stage.roots) >= _TREES_WORTH_TURNING:
        # Not next to zero, where the new threshold would be denormal and some runtimes round it away.
        turned = is_numeric & _mostly_left(stage) & (np.abs(threshold) > np.finfo(np.float32).tiny)
    if turned.any():
        tensor = graph.add("Concat", tensor, graph.add("Neg", tensor), axis=1)
        feature[turned] += width
        with np.errstate(over="ignore"):
            threshold[turned] = np.nextafter(-threshold[turned].astype(graph.dtype), -np.inf)

    # Following a missing value costs time at every node, so it is asked for only where one can come.
    can_be_missing = is_numeric & np.array(may_be_nan(inputs.columns, reads))[stage.feature]
    if_true, if_false = np.where(turned, [stage.right, stage.left], [stage.left, stage.right])
    return Splits(
        tensor, feature, threshold, if_true, if_false, can_be_missing & (stage.missing_left != turned)
    )


def _set_tests(graph: Graph, stage: Forest, nodes: Array, column: Input, x: str) -> tuple[str, Array]:
    """A tensor with a row for each distinct test that the `nodes` make of `x`, and each node's row in it."""
    codes = [np.nan, *column.categories.values()]
    goes_right = np.column_stack([~stage.goes_left(nodes, np.full(len(nodes), code)) for code in codes])
    tests, test_of = np.unique(goes_right.astype(int), axis=0, return_inverse=True)
    # A missing value matches no category, and so keeps the bias.
    sides = Dense((tests[:, 1:] - tests[:, :1]).T, tests[:, 0])
    return dense(graph, sides, is_each_category(graph, column, x)), test_of.ravel()


def _mostly_left(stage: Forest) -> Array:
    """A guess for each node, from rows drawn among the thresholds, which lie much as the data did."""
    rng, x = np.random.default_rng(0), np.zeros((_TRIAL_ROWS, stage.width))
    for column in np.unique(stage.feature[stage.splits]):
        x[:, column] = rng.choice(stage.threshold[stage.feature == column], _TRIAL_ROWS)
    lead = np.zeros(len(stage.feature))
    rows, nodes = np.arange(_TRIAL_ROWS).repeat(len(stage.roots)), np.tile(stage.roots, _TRIAL_ROWS)
    while (inner := stage.feature[nodes] >= 0).any():
        rows, nodes = rows[inner], nodes[inner]
        left = stage.goes_left(nodes, x[rows, stage.feature[nodes]])
        np.add.at(lead, nodes, np.where(left, 1.0, -1.0))
        nodes = np.where(left, stage.left[nodes], stage.right[nodes])
    return lead > 0
