"""Rows that reach each split of a forest and sit on the nearest value either side of it."""

from collections.abc import Iterator

import numpy as np

from shearcast.model import Array, Forest, Input, Model, Step
from shearcast.model.boxes import NO_BOUND, leaf_boxes
from shearcast.model.forest import LEAF
from shearcast.model.numbers import FLOAT32, FLOAT64, SPREADSHEET, Grid
from shearcast.model.sampling import draw_in_range

# Every artifact runs every row, so the rows for a very large forest are limited by the work they cause.
# The verdict states the share of splits that they reach.
MAX_ROWS_TIMES_NODES = 2_000_000_000
MAX_ROWS_TIMES_TREES = 3_000_000
EVERY_CORNER_UP_TO = 2_500
MAX_FINE_ROWS = 600

LEFT, RIGHT, MISSING = range(3)
_BATCH = 256
_FAR = 1e30  # a threshold beyond this only separates missing values from numbers


class _Splits:
    """A forest's splits, and which of their sides rows have sat on so far."""

    def __init__(self, model: Model, step: Step) -> None:
        assert isinstance(step.stage, Forest)
        self.model, self.forest, self.reads = model, step.stage, step.reads
        self.inputs: dict[int, Input] = {
            feature: model.inputs[value]
            for feature, value in enumerate(step.reads)
            if value < len(model.inputs)
        }
        self.boxes = leaf_boxes(
            self.forest,
            {f: list(column.categories.values()) for f, column in self.inputs.items() if column.categories},
        )
        self.sides = FLOAT32.around(self.forest.threshold)
        # On categories and computed values there is no edge to sit on: reaching a side is enough.
        self.has_edge = np.isin(self.forest.feature, list(self.inputs)) & ~self.forest.is_categorical
        self.has_edge &= np.abs(self.forest.threshold) < _FAR
        self.seen = np.zeros((len(self.forest.feature), 3), dtype=bool)
        self.reached = np.zeros(len(self.forest.feature), dtype=bool)

    def visit(self, rows: Array) -> None:
        forest = self.forest
        x = self.model.trace(rows, stop=max(self.reads) + 1)[:, self.reads]
        row = np.repeat(np.arange(len(x)), len(forest.roots))
        node = np.tile(forest.roots, len(x))
        while node.size:
            self.reached[node] = True
            is_split = forest.feature[node] != LEAF
            row, node = row[is_split], node[is_split]
            value = x[row, forest.feature[node]]
            left = forest.goes_left(node, value)
            side = np.where(np.isnan(value), MISSING, np.where(left, LEFT, RIGHT))
            on_edge = value == np.where(left, self.sides[LEFT][node], self.sides[RIGHT][node])
            counts = on_edge | ~self.has_edge[node] | (side == MISSING)
            self.seen[node[counts], side[counts]] = True
            node = np.where(left, forest.left[node], forest.right[node])

    def edges(self, leaves: Array, sides: Array) -> Array:
        """Per corner and column, the split whose edge it sits on, or NO_BOUND."""
        own = np.where(sides[:, None] == LEFT, self.boxes.up_to_split[leaves], self.boxes.above_split[leaves])
        return np.where(self.has_edge[own], own, NO_BOUND)

    def are_news(self, leaves: Array, sides: Array) -> Array:
        edges = self.edges(leaves, sides)
        unseen = (edges != NO_BOUND) & ~self.seen[edges, sides[:, None]]
        return unseen.any(axis=1) | ~self.reached[self.forest.leaves[leaves]]

    def corners(self, leaves: Array, sides: Array, grid: Grid, rng: np.random.Generator) -> Array:
        """A row in each leaf's box: its top corner for LEFT, its bottom corner for RIGHT.

        Every split's left edge is the top of some leaf below it and its right edge the bottom of another, so
        corners reach them all. For MISSING, each input that may be missing there is.
        """
        rows = np.column_stack([draw_in_range(c, len(leaves), rng) for c in self.model.inputs])
        rows = FLOAT32.nearest(rows)
        for feature, column in self.inputs.items():
            values = rows[:, self.reads[feature]]
            if column.categories:
                allowed = self.boxes.allowed[feature][leaves]
                choice = (allowed * rng.random(allowed.shape)).argmax(axis=1)
                values[:], empty = np.array(list(column.categories.values()))[choice], ~allowed.any(axis=1)
            else:
                above, up_to = self.boxes.above[leaves, feature], self.boxes.up_to[leaves, feature]
                bottom = grid.around(above.clip(-_FAR, _FAR))[RIGHT]
                top = grid.around(up_to.clip(-_FAR, _FAR))[LEFT]
                values[:] = np.clip(values, bottom, top)
                np.copyto(values, top, where=(sides == LEFT) & (np.abs(up_to) < _FAR))
                np.copyto(values, bottom, where=(sides == RIGHT) & (np.abs(above) < _FAR))
                empty = bottom > top
            if column.allow_missing:
                values[self.boxes.missing[leaves, feature] & (empty | (sides == MISSING))] = np.nan
        return rows


def _forests(model: Model) -> Iterator[_Splits]:
    return (_Splits(model, step) for step in model.steps if isinstance(step.stage, Forest))


def split_rows(model: Model, rng: np.random.Generator) -> Iterator[Array]:
    forests = [step.stage for step in model.steps if isinstance(step.stage, Forest)]
    for splits in _forests(model):
        limit = min(
            MAX_ROWS_TIMES_NODES // sum(len(forest.feature) for forest in forests),
            MAX_ROWS_TIMES_TREES // sum(len(forest.roots) for forest in forests),
        )
        yield from _rows_for(splits, max(_BATCH, limit // len(forests)), rng)


def _rows_for(splits: _Splits, limit: int, rng: np.random.Generator) -> Iterator[Array]:
    leaf_count = len(splits.forest.leaves)
    leaves, sides = np.divmod(rng.permutation(2 * leaf_count), 2)
    # One corner sits on several edges, in its own tree and by chance in others: keep those that add one.
    chosen = np.zeros(len(leaves), dtype=bool)
    for start in range(0, len(leaves), _BATCH):
        batch = np.arange(start, min(start + _BATCH, len(leaves)))
        batch = batch[splits.are_news(leaves[batch], sides[batch])]
        rows = splits.corners(leaves[batch], sides[batch], FLOAT32, rng)
        splits.visit(rows)
        chosen[batch] = True
        yield rows
        if chosen.sum() >= limit:
            break
    spare = np.flatnonzero(~chosen)[: max(0, min(limit, EVERY_CORNER_UP_TO) - chosen.sum())]
    yield splits.corners(leaves[spare], sides[spare], FLOAT32, rng)

    # Wider number types tell closer values apart. How they lower a threshold needs only one probe of each.
    edges = splits.edges(leaves[chosen], sides[chosen])
    corner, feature = np.nonzero(edges != NO_BOUND)
    keys = np.column_stack([feature, splits.forest.threshold[edges[corner, feature]], sides[chosen][corner]])
    fine = np.unique(corner[np.unique(keys, axis=0, return_index=True)[1]])[: min(MAX_FINE_ROWS, limit // 4)]
    for grid in (SPREADSHEET, FLOAT64):
        yield splits.corners(leaves[chosen][fine], sides[chosen][fine], grid, rng)

    gaps = [feature for feature, column in splits.inputs.items() if column.allow_missing]
    with_gaps = rng.permutation(np.flatnonzero(splits.boxes.missing[:, gaps].any(axis=1)))[: limit // 2]
    yield splits.corners(with_gaps, np.full(len(with_gaps), MISSING), FLOAT32, rng)
    # Each draw picks another of a leaf's categories.
    draws = 3 * max((allowed.shape[1] for allowed in splits.boxes.allowed.values()), default=0)
    again = np.tile(rng.permutation(leaf_count), draws)[: min(limit, EVERY_CORNER_UP_TO) // 2]
    yield splits.corners(again, np.full(len(again), LEFT), FLOAT32, rng)


def split_coverage(model: Model, rows: Array) -> float | None:
    """The share of the reachable edges of splits on inputs that `rows` sit on. None if there are none."""
    seen = total = 0
    for splits in _forests(model):
        forest, boxes = splits.forest, splits.boxes
        for start in range(0, len(rows), 4 * _BATCH):
            splits.visit(rows[start : start + 4 * _BATCH])
        gaps = np.array([f in splits.inputs and splits.inputs[f].allow_missing for f in range(forest.width)])
        has_numbers = boxes.above < boxes.up_to
        for feature, allowed in boxes.allowed.items():
            has_numbers[:, feature] = allowed.any(axis=1)
        open_box = (has_numbers | (boxes.missing & gaps)).all(axis=1)
        for side, bounds in ((LEFT, boxes.up_to_split), (RIGHT, boxes.above_split)):
            nodes = np.unique(bounds[open_box[:, None] & has_numbers & (bounds != NO_BOUND)])
            nodes = nodes[splits.has_edge[nodes]]
            seen, total = seen + splits.seen[nodes, side].sum(), total + len(nodes)
    return float(seen / total) if total else None
