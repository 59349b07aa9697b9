"""Each library's trees, in whatever order it keeps their nodes, to one Forest."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from shearcast.errors import ShearcastError
from shearcast.importers.bisection import LARGEST
from shearcast.importers.signals import Signals, as_category, through
from shearcast.model import Array, Forest
from shearcast.model.forest import LEAF
from shearcast.model.size import require_within_limits


@dataclass(frozen=True)
class Tree:
    """Node 0 is the root, and a leaf has a negative `left`. A row goes left when x <= threshold."""

    feature: Array
    threshold: Array
    left: Array
    right: Array
    missing_left: Array
    value: Array
    codes_going_left: Mapping[int, Sequence[int]] = field(default_factory=dict)
    """For each node that splits on categories."""


def stump(threshold: float, left: float, right: float) -> Tree:
    """One split of the first column, with missing values going right."""
    return _of_nodes((0, threshold, 1, 2, False, 0), _leaf(left), _leaf(right))


def _leaf(value: float) -> tuple[float, ...]:
    return LEAF, 0, LEAF, LEAF, False, value


def _of_nodes(*nodes: tuple[float, ...]) -> Tree:
    feature, threshold, left, right, missing_left, value = map(np.array, zip(*nodes, strict=True))
    return Tree(feature, threshold, left, right, missing_left, value)


def summed(trees: Sequence[Tree], signals: Signals, base: float = 0.0) -> Signals:
    """The one signal that is `base` plus a leaf of each tree."""
    forest = join(trees, len(signals), base)
    for feature in np.unique(forest.feature[forest.is_categorical]):
        as_category(signals[feature])
    return through(signals, forest)


def join(trees: Sequence[Tree], width: int, base: float) -> Forest:
    trees = trees or [_of_nodes(_leaf(0.0))]
    sizes = [len(tree.left) for tree in trees]
    require_within_limits(width, nodes=sum(sizes))
    starts = np.cumsum([0, *sizes[:-1]])
    tree_of = np.repeat(np.arange(len(trees)), sizes)

    def joined(name: str) -> Array:
        return np.concatenate([getattr(tree, name) for tree in trees])

    splits = joined("left") >= 0
    left, right = joined("left") + starts[tree_of], joined("right") + starts[tree_of]
    order = _reachable(starts, splits, left, right)
    order = order[np.argsort(tree_of[order], kind="stable")]
    place = np.zeros(len(splits), dtype=int)
    place[order] = np.arange(len(order))

    sets: dict[tuple[int, ...], int] = {}
    set_of = np.full(len(splits), -1)
    for tree, start in zip(trees, starts, strict=True):
        for node, codes in tree.codes_going_left.items():
            set_of[start + node] = sets.setdefault(tuple(map(int, codes)), len(sets))

    return Forest(
        width=width,
        base=float(base),
        roots=place[starts],
        feature=np.where(splits, joined("feature").astype(int), LEAF)[order],
        threshold=np.where(splits & (set_of < 0), joined("threshold"), 0.0).clip(-LARGEST, LARGEST)[order],
        left=np.where(splits, place[left * splits], LEAF)[order],
        right=np.where(splits, place[right * splits], LEAF)[order],
        missing_left=(splits & joined("missing_left").astype(bool))[order],
        value=np.where(splits, 0.0, joined("value"))[order],
        category_set=set_of[order] if sets else None,
        category_sets=tuple(sets),
    )


def _reachable(roots: Array, splits: Array, left: Array, right: Array) -> Array:
    """The nodes level by level. Pruning leaves dead ones in XGBoost's arrays."""
    levels, count = [roots], len(roots)
    while (parents := levels[-1][splits[levels[-1]]]).size:
        levels.append(np.column_stack([left[parents], right[parents]]).ravel())
        count += len(levels[-1])
        if count > len(splits) or not 0 <= levels[-1].min() <= levels[-1].max() < len(splits):
            raise ShearcastError("The model is damaged: a tree has a cycle, or a child that does not exist.")
    return np.concatenate(levels)


def set_bits(words: Sequence[int] | Array) -> list[int]:
    """The members of a set that is kept as 32-bit words."""
    bits = np.unpackbits(np.array(words, dtype="<u4").view(np.uint8), bitorder="little")
    return np.flatnonzero(bits).tolist()
