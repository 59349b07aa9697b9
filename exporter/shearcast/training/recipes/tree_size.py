"""How many trees fit in flash. Each tree counts as one more split, for its extra leaf."""

from collections.abc import Iterable

import numpy as np

from shearcast.model import Array
from shearcast.model.size import packed_bytes
from shearcast.training.recipes.base import TooLargeError


def trees_that_fit(trees: Iterable[list[tuple[int, float]]], flash: int) -> int:
    """How many of these leading trees, each a list of (input, threshold), are within `flash`."""
    count, splits, thresholds = 0, 0, set()
    for tree in trees:
        splits += len(tree) + 1
        thresholds.update(tree)
        needed = packed_bytes(splits=splits, thresholds=len(thresholds))
        if needed > flash:
            if not count:
                raise TooLargeError(needed, flash)
            break
        count += 1
    return count


def likely_thresholds(X: Array) -> int:
    """About how many distinct thresholds any number of trees will find: midpoints of nearby values."""
    return 2 * sum(len(np.unique(column)) for column in X.T)


def likely_bytes(trees: int, splits_each: float, thresholds: int) -> int:
    """The size of trees not yet grown. The final fit is measured, and cut if this fell short."""
    splits = round(trees * splits_each)
    return packed_bytes(splits=splits + trees, thresholds=min(splits, thresholds))
