"""Each leaf of a forest as the box of values that reach it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from shearcast.model.arrays import Array
from shearcast.model.forest import LEAF, Forest

NO_BOUND = -1


@dataclass(frozen=True, eq=False)
class Boxes:
    """One row per entry of `forest.leaves`, one column per value the forest reads.

    A number x reaches the leaf when above < x <= up_to. A box may be empty for numbers and still be
    reached by a missing value.
    """

    above: Array
    up_to: Array
    above_split: Array
    up_to_split: Array
    """The nodes that set those bounds, or NO_BOUND where the bound is infinite."""
    missing: Array
    """Whether a missing value reaches the leaf."""
    allowed: dict[int, Array]
    """For each categorical column, [leaves, codes]: whether that code reaches the leaf."""


def leaf_boxes(forest: Forest, categories: Mapping[int, Sequence[int]]) -> Boxes:
    """`categories` gives the codes of each categorical column of the forest."""
    shape = (len(forest.feature), forest.width)
    above_split = np.full(shape, NO_BOUND, dtype=np.int32)
    up_to_split = np.full(shape, NO_BOUND, dtype=np.int32)
    missing = np.ones(shape, dtype=bool)
    allowed = {column: np.ones((shape[0], len(codes)), dtype=bool) for column, codes in categories.items()}
    floors, ceilings = np.append(forest.threshold, -np.inf), np.append(forest.threshold, np.inf)

    for nodes in forest.levels():
        left, right, feature = forest.left[nodes], forest.right[nodes], forest.feature[nodes]
        for table in (above_split, up_to_split, missing, *allowed.values()):
            table[left] = table[right] = table[nodes]
        missing[left, feature] &= forest.missing_left[nodes]
        missing[right, feature] &= ~forest.missing_left[nodes]
        numeric, threshold = ~forest.is_categorical[nodes], forest.threshold[nodes]
        tighter = numeric & (threshold < ceilings[up_to_split[nodes, feature]])
        up_to_split[left[tighter], feature[tighter]] = nodes[tighter]
        tighter = numeric & (threshold > floors[above_split[nodes, feature]])
        above_split[right[tighter], feature[tighter]] = nodes[tighter]
        for column, codes in categories.items():
            here = feature == column
            goes_left = forest.goes_left(nodes[here, None], np.array(codes, dtype=float)[None, :])
            allowed[column][left[here]] &= goes_left
            allowed[column][right[here]] &= ~goes_left

    leaves = forest.feature == LEAF
    above_split, up_to_split = above_split[leaves], up_to_split[leaves]
    allowed = {column: table[leaves] for column, table in allowed.items()}
    return Boxes(
        floors[above_split], ceilings[up_to_split], above_split, up_to_split, missing[leaves], allowed
    )
