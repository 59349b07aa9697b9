"""A forest as one TreeEnsembleRegressor."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from onnx import numpy_helper

from shearcast.backends.onnx.graph import Graph, Precision
from shearcast.backends.onnx.inputs import Inputs
from shearcast.backends.onnx.splits import lower_splits
from shearcast.model import Array, Forest


def forest(graph: Graph, inputs: Inputs, stage: Forest, reads: Sequence[int]) -> str:
    splits = lower_splits(graph, inputs, stage, reads)
    first = stage.roots[stage.tree_of]
    is_split = stage.feature >= 0
    node_ids = np.arange(len(stage.feature)) - first
    leaves, base = _centred_leaves(stage)
    parts = (
        _coarse_and_fine(leaves, len(stage.roots)) if graph.precision is Precision.EXACT else leaves[None, :]
    )
    inner_base = base if graph.precision is Precision.SINGLE else 0.0
    sums = graph.add(
        "TreeEnsembleRegressor",
        splits.tensor,
        domain="ai.onnx.ml",
        n_targets=len(parts),
        nodes_treeids=stage.tree_of.tolist(),
        nodes_nodeids=node_ids.tolist(),
        nodes_featureids=splits.feature.tolist(),
        nodes_modes=np.where(is_split, "BRANCH_LEQ", "LEAF").tolist(),
        nodes_truenodeids=np.where(is_split, splits.if_true - first, 0).tolist(),
        nodes_falsenodeids=np.where(is_split, splits.if_false - first, 0).tolist(),
        nodes_missing_value_tracks_true=splits.true_if_missing.astype(int).tolist(),
        target_treeids=np.tile(stage.tree_of[stage.leaves], len(parts)).tolist(),
        target_nodeids=np.tile(node_ids[stage.leaves], len(parts)).tolist(),
        target_ids=np.repeat(np.arange(len(parts)), len(stage.leaves)).tolist(),
        **_numbers(
            graph,
            nodes_values=splits.threshold,
            target_weights=parts.ravel(),
            base_values=[inner_base] * len(parts),
        ),
    )
    if graph.precision is Precision.SINGLE:
        return graph.transpose(sums, to_shape=(1, -1))
    sums = graph.transpose(graph.cast(sums, np.float32, float))
    return graph.product(graph.constant("ones", np.ones((1, len(parts)))), sums, graph.column("base", base))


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
