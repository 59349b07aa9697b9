"""A forest's leaves as whole numbers of one unit."""

from dataclasses import dataclass, replace

import numpy as np

from shearcast.backends.c.layers import Trees
from shearcast.model import Array, Forest, Model, Step
from shearcast.model.forest import LEAF


@dataclass(frozen=True, eq=False)
class Leaves:
    forest: Forest
    """With whole-number leaves and no base."""
    unit: float
    low: int
    high: int
    """Bounds on the total. Partial totals may wrap: they are unsigned."""

    def total(self, x: Array) -> Array:
        return self.forest.apply(x).astype(np.int64)


def per_tree(forest: Forest, reduce: np.ufunc, values: Array) -> Array:
    """`reduce` over the leaves of each tree, for a value per node."""
    return reduce.reduceat(values[forest.leaves], np.searchsorted(forest.leaves, forest.roots))


def splits_below(forest: Forest) -> Array:
    """For each node, the splits in its subtree."""
    below = np.zeros(len(forest.feature), dtype=np.int64)
    for nodes in reversed(list(forest.levels())):
        below[nodes] = 1 + below[forest.left[nodes]] + below[forest.right[nodes]]
    return below


def allowance(model: Model, layer: Trees, rows: Array, reference: Array) -> float:
    """The error in this forest's total that would use up the whole tolerance on the most sensitive row."""
    forest, steps = layer.forest, list(model.steps)
    nudge = 1e-7 * (abs(forest.base) + per_tree(forest, np.maximum, np.abs(forest.value)).sum()) or 1.0
    steps[layer.step] = Step(replace(forest, base=forest.base + nudge), steps[layer.step].reads)
    moved = replace(model, steps=tuple(steps)).evaluate(rows).values
    return nudge / max(float(model.error_share(moved, reference).max()), 1e-9)


def quantise(forest: Forest, error: float) -> Leaves:
    """As coarse as can be while the roundings of all the trees, even all one way, stay within `error`."""
    values = np.where(forest.feature == LEAF, forest.value, 0.0)
    largest = max(-per_tree(forest, np.minimum, values).sum(), per_tree(forest, np.maximum, values).sum())
    finest = max(largest / (2**31 - 2 * len(forest.roots)), np.abs(values).max() / 2**29, 1e-300)
    unit = max(2 * error / len(forest.roots), finest)
    whole = np.rint(values / unit)
    low, high = (int(per_tree(forest, reduce, whole).sum()) for reduce in (np.minimum, np.maximum))
    return Leaves(replace(forest, value=whole, base=0.0), float(unit), low, high)


def some_trees(forest: Forest, first: int, stop: int) -> Forest:
    start, end = np.append(forest.roots, len(forest.feature))[[first, stop]]
    nodes = {
        name: getattr(forest, name)[start:end] for name in ("feature", "threshold", "missing_left", "value")
    }
    nodes |= {name: getattr(forest, name)[start:end] - start for name in ("left", "right")}
    sets = None if forest.category_set is None else forest.category_set[start:end]
    return replace(forest, roots=forest.roots[first:stop] - start, category_set=sets, **nodes)
