"""A forest as one TreeEnsembleRegressor."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from onnx import numpy_helper

from shearcast.backends.onnx.graph import Graph, Precision
from shearcast.backends.onnx.inputs import Inputs, is_each_category
from shearcast.backends.onnx.stages import dense
from shearcast.backends.simplify import may_be_nan
from shearcast.model import Array, Dense, Forest, Input


def forest(graph: Graph, inputs: Inputs, stage: Forest, reads: Sequence[int]) -> str:
    feature, threshold = stage.feature.clip(0), stage.threshold.copy()
    numeric = stage.splits[~stage.is_categorical[stage.splits]]
    values = np.array(reads)[feature]
    raw = numeric[values[numeric] < len(inputs.columns)]
    threshold[raw] = inputs.cuts(threshold[raw])
    threshold[stage.leaves] = 0.0
    # Following a missing value costs time at every node, so it is asked for only where one can come.
    can_be_missing = np.array(may_be_nan(inputs.columns, reads))[feature[numeric]]
    missing_left = np.zeros(len(feature), dtype=int)
    missing_left[numeric] = stage.missing_left[numeric] & can_be_missing

    # The operator cannot test a set, so each distinct test becomes a feature that is 1 for the right side.
    features, height = [graph.read(reads)], len(reads)
    for value in np.unique(values[stage.is_categorical]).tolist():
        nodes = np.flatnonzero(stage.is_categorical & (values == value))
        sides, test_of = _set_tests(graph, stage, nodes, inputs.columns[value], graph.read([value]))
        features.append(sides)
        feature[nodes], threshold[nodes] = height + test_of, 0.5
        height += test_of.max() + 1

    first = stage.roots[stage.tree_of]
    is_split = stage.feature >= 0
    node_ids = np.arange(len(feature)) - first
    leaves, base = _centred_leaves(stage)
    parts = (
        _coarse_and_fine(leaves, len(stage.roots)) if graph.precision is Precision.EXACT else leaves[None, :]
    )
    inner_base = base if graph.precision is Precision.SINGLE else 0.0
    sums = graph.add(
        "TreeEnsembleRegressor",
        graph.transpose(graph.stack(features)),
        domain="ai.onnx.ml",
        n_targets=len(parts),
        nodes_treeids=stage.tree_of.tolist(),
        nodes_nodeids=node_ids.tolist(),
        nodes_featureids=feature.tolist(),
        nodes_modes=np.where(is_split, "BRANCH_LEQ", "LEAF").tolist(),
        nodes_truenodeids=np.where(is_split, stage.left - first, 0).tolist(),
        nodes_falsenodeids=np.where(is_split, stage.right - first, 0).tolist(),
        nodes_missing_value_tracks_true=missing_left.tolist(),
        target_treeids=np.tile(stage.tree_of[stage.leaves], len(parts)).tolist(),
        target_nodeids=np.tile(node_ids[stage.leaves], len(parts)).tolist(),
        target_ids=np.repeat(np.arange(len(parts)), len(stage.leaves)).tolist(),
        **_numbers(
            graph, nodes_values=threshold, target_weights=parts.ravel(), base_values=[inner_base] * len(parts)
        ),
    )
    if graph.precision is Precision.SINGLE:
        return graph.transpose(sums, to_shape=(1, -1))
    sums = graph.transpose(graph.cast(sums, np.float32, float))
    return graph.product(graph.constant("ones", np.ones((1, len(parts)))), sums, graph.column("base", base))


def _set_tests(graph: Graph, stage: Forest, nodes: Array, column: Input, x: str) -> tuple[str, Array]:
    """A tensor with a row for each distinct test that the `nodes` make of `x`, and each node's row in it."""
    codes = [np.nan, *column.categories.values()]
    goes_right = np.column_stack([~stage.goes_left(nodes, np.full(len(nodes), code)) for code in codes])
    tests, test_of = np.unique(goes_right.astype(int), axis=0, return_inverse=True)
    # A missing value matches no category, and so keeps the bias.
    sides = Dense((tests[:, 1:] - tests[:, :1]).T, tests[:, 0])
    return dense(graph, sides, is_each_category(graph, column, x)), test_of.ravel()


def _centred_leaves(stage: Forest) -> tuple[Array, float]:
    """With each tree's mean moved into the base, the running sum and its rounding stay small."""
    leaves, tree = stage.value[stage.leaves], stage.tree_of[stage.leaves]
    means = np.bincount(tree, leaves) / np.bincount(tree)
    return leaves - means[tree], stage.base + float(means.sum())


def _coarse_and_fine(leaves: Array, trees: int) -> Array:
    """The operator returns float32 whatever it takes. For more digits it sums two parts of each leaf."""
    step = 2.0 ** (np.frexp(np.abs(leaves).max() * trees)[1] - 23)
    coarse = np.round(leaves / step) * step  # any sum of these is a float32
    return np.array([coarse, leaves - coarse])


def _numbers(graph: Graph, **lists: Any) -> dict[str, Any]:
    if graph.precision is Precision.SINGLE:
        return {name: np.asarray(values, dtype=float).tolist() for name, values in lists.items()}
    return {
        f"{name}_as_tensor": numpy_helper.from_array(np.asarray(values)) for name, values in lists.items()
    }
