"""A sum of decision trees, as parallel arrays over all their nodes."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from shearcast.model.arrays import Array, require, set_array
from shearcast.model.descent import Descent

LEAF = -1


@dataclass(frozen=True, eq=False)
class Forest:
    """`base` plus one leaf value from each tree. A forest has one output.

    A row goes left at a split when x <= threshold, or when x is missing and `missing_left` is set.
    A split whose `category_set` is not -1 sends the codes in that entry of `category_sets` left instead.
    Each tree's nodes are contiguous, start at its root, and come after their parents.
    """

    width: int
    base: float
    roots: Array
    feature: Array
    """The column a split reads, or LEAF."""
    threshold: Array
    """Always finite: a split that sends every number one way holds the largest float of that sign."""
    left: Array
    right: Array
    missing_left: Array
    value: Array
    category_set: Array | None = None
    category_sets: tuple[tuple[int, ...], ...] = ()

    def __post_init__(self) -> None:
        count = len(set_array(self, "feature", (None,), int))
        set_array(self, "roots", (None,), int)
        for name, dtype in [("threshold", float), ("left", int), ("right", int), ("value", float)]:
            set_array(self, name, (count,), dtype)
        set_array(self, "missing_left", (count,), bool)
        if self.category_set is not None:
            sets = set_array(self, "category_set", (count,), int)
            require(((sets >= -1) & (sets < len(self.category_sets))).all(), "Forest lacks a category set")
        require(np.isfinite(self.base), "Forest.base is not finite")
        require(((self.feature >= LEAF) & (self.feature < self.width)).all(), "Forest reads a missing column")
        self._check_shape()

    def _check_shape(self) -> None:
        count = len(self.feature)
        in_order = len(self.roots) and self.roots[0] == 0 and (np.diff([*self.roots, count]) > 0).all()
        require(in_order, "Forest.roots must rise from 0 and stay below the number of nodes")
        ends = np.append(self.roots[1:], count)[self.tree_of[self.splits]]
        for children in (self.left[self.splits], self.right[self.splits]):
            astray = self.splits[(children <= self.splits) | (children >= ends)]
            require(not astray.size, f"Forest node {astray[:1]} has a cycle or a child outside its tree")
        entries = np.concatenate([self.roots, self.left[self.splits], self.right[self.splits]])
        require((np.bincount(entries, minlength=count) == 1).all(), "Forest has a shared or unreachable node")

    @property
    def width_in(self) -> int:
        return self.width

    @property
    def width_out(self) -> int:
        return 1

    @cached_property
    def splits(self) -> Array:
        return np.flatnonzero(self.feature != LEAF)

    @cached_property
    def leaves(self) -> Array:
        return np.flatnonzero(self.feature == LEAF)

    @cached_property
    def tree_of(self) -> Array:
        return np.repeat(np.arange(len(self.roots)), np.diff([*self.roots, len(self.feature)]))

    @cached_property
    def is_categorical(self) -> Array:
        """Per node, whether it splits on a set of categories."""
        if self.category_set is None:
            return np.zeros(len(self.feature), dtype=bool)
        return (self.category_set >= 0) & (self.feature != LEAF)

    def codes_going_left(self, node: int) -> tuple[int, ...]:
        assert self.category_set is not None
        return self.category_sets[self.category_set[node]]

    def levels(self) -> Iterator[Array]:
        """The splits of all trees, depth by depth: a walk from the top that needs no recursion."""
        nodes = self.roots
        while (nodes := nodes[self.feature[nodes] != LEAF]).size:
            yield nodes
            nodes = np.concatenate([self.left[nodes], self.right[nodes]])

    @cached_property
    def _set_members(self) -> Array:
        return np.array([index * 2**24 + code for index, s in enumerate(self.category_sets) for code in s])

    def goes_left(self, nodes: Array, x: Array) -> Array:
        """The split rule, for each split in `nodes` and the value `x` of the column it reads."""
        left = x <= self.threshold[nodes]
        if self.category_set is not None:
            sets = self.category_set[nodes]
            left = np.where(sets >= 0, np.isin(sets * 2**24 + x, self._set_members), left)
        return np.where(np.isnan(x), self.missing_left[nodes], left)

    @cached_property
    def _descent(self) -> Descent:
        return Descent(self)

    def apply(self, x: Array) -> Array:
        return (self.base + self._descent.total(x))[:, None]
