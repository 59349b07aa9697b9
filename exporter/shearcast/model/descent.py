"""Takes many rows down many trees with a few array operations.

The top of each tree is settled at once, by the QuickScorer method: a word has a bit for each exit from the
top, each split that sends the row right clears the exits on its left, and the lowest bit that remains is
where the row comes out. What a column clears depends only on its rank among the thresholds, so is a table.
Below the top, rows walk one level at a time.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from shearcast.model.arrays import Array

if TYPE_CHECKING:
    from shearcast.model.forest import Forest

_EXITS = 64
_TREES_PER_GROUP = 64  # a group's tables grow with the square of this
_FEWEST_TREES_FOR_TABLES = 6  # with fewer, ranking the columns costs more than it saves
_BLOCK_ROWS = 8192
_CACHED_ITEMS = 32768
_LEVELS_PER_SWEEP = 2
_SHARE_WORTH_A_SWEEP = 0.6  # rows that have arrived stay in the arrays until this few are still walking


@dataclass(frozen=True)
class _Group:
    """The tops of some trees."""

    tables: dict[int, tuple[Array, Array]]
    """For each column: its rank -> a row of the table, and the table: [rows, trees] words."""
    exits: Array
    """The node at each exit, tree by tree."""
    starts: Array
    """Where each tree's exits start."""


class Descent:
    def __init__(self, forest: "Forest") -> None:
        self.forest = forest
        levels = list(forest.levels())
        splits = np.concatenate([forest.splits[:0], *levels])
        splits = splits[np.argsort(forest.tree_of[splits], kind="stable")]  # by tree, then by level
        self.codes = np.unique([code for codes in forest.category_sets for code in codes]).astype(float)
        self.coded = np.unique(forest.feature[forest.is_categorical])
        self._prepare_walk(splits)
        self.cuts: dict[int, Array] = {}
        self.groups: list[_Group] = []
        if len(forest.roots) >= max(_FEWEST_TREES_FOR_TABLES, len(np.unique(forest.feature[splits])) // 2):
            self._prepare_tops(levels, splits)

    def total(self, x: Array) -> Array:
        """The sum of the leaves that each row reaches."""
        totals = np.zeros(len(x))
        for start in range(0, len(x), _BLOCK_ROWS):
            self._add_block(x[start : start + _BLOCK_ROWS], totals[start : start + _BLOCK_ROWS])
        return totals

    def _prepare_walk(self, splits: Array) -> None:
        """Renumber the nodes so that a right child follows its left, and let a leaf lead to itself."""
        forest = self.forest
        order = np.append(forest.roots, np.column_stack([forest.left[splits], forest.right[splits]]))
        self.number = np.argsort(order)
        self.is_split = forest.feature[order] >= 0
        self.first_child = self.number[np.where(self.is_split, forest.left[order], order)]
        self.value = np.where(self.is_split, 0.0, forest.value[order])
        self.threshold = np.where(self.is_split, forest.threshold[order], np.inf)
        # Each column comes twice: with its gaps as +infinity, and then as -infinity.
        column = forest.feature[order] + forest.width * forest.missing_left[order]
        self.column_start = np.where(self.is_split, column, 0) * _BLOCK_ROWS
        self.on_codes = forest.is_categorical[order]
        if self.coded.size:
            nodes = order[self.on_codes]
            self.code_start = (np.cumsum(self.on_codes) - 1) * (len(self.codes) + 2)
            self.code_goes_right = self._codes_going_right(nodes).ravel()

    def _codes_going_right(self, nodes: Array) -> Array:
        """[nodes, ranks]: the codes that some set holds, then any other code, then a gap."""
        return ~self.forest.goes_left(nodes[:, None], np.append(self.codes, [0.5, np.nan])[None, :])

    def _prepare_tops(self, levels: list[Array], splits: Array) -> None:
        forest = self.forest
        trees = forest.tree_of[splits]
        top = splits[np.arange(len(trees)) - np.searchsorted(trees, trees) < _EXITS - 1]
        in_top = np.zeros(len(forest.feature), dtype=bool)
        in_top[top] = True
        levels = [nodes[in_top[nodes]] for nodes in levels[:_EXITS]]

        exits_below, first_exit = np.ones(len(in_top), dtype=int), np.zeros(len(in_top), dtype=int)
        for nodes in reversed(levels):
            exits_below[nodes] = exits_below[forest.left[nodes]] + exits_below[forest.right[nodes]]
        for nodes in levels:
            first_exit[forest.left[nodes]] = first_exit[nodes]
            first_exit[forest.right[nodes]] = first_exit[nodes] + exits_below[forest.left[nodes]]
        ends = np.concatenate([forest.roots, forest.left[top], forest.right[top]])
        ends = ends[~in_top[ends]]
        exits = self.number[ends[np.lexsort((first_exit[ends], forest.tree_of[ends]))]]
        starts = np.append(0, np.cumsum(exits_below[forest.roots]))

        word = np.min_scalar_type(2 ** int(exits_below.max()) - 1)
        left_exits = (1 << exits_below[forest.left[top]].astype(word)) - 1
        spared = ~(left_exits << first_exit[top].astype(word))
        for column in np.unique(forest.feature[top]).tolist():
            self.cuts[column] = np.unique(forest.threshold[top[forest.feature[top] == column]])
        group_count = -(-len(forest.roots) // _TREES_PER_GROUP)
        for members in np.array_split(np.arange(len(forest.roots)), group_count):
            first, last = members[0], members[-1] + 1
            part = slice(*np.searchsorted(forest.tree_of[top], [first, last]))
            tables = {}
            for column in np.unique(forest.feature[top[part]]).tolist():
                own = forest.feature[top[part]] == column
                tables[column] = self._table(column, top[part][own], spared[part][own], members)
            group_exits = exits[starts[first] : starts[last]]
            self.groups.append(_Group(tables, group_exits, starts[first:last] - starts[first]))

    def _table(self, column: int, nodes: Array, spared: Array, members: Array) -> tuple[Array, Array]:
        forest = self.forest
        trees, everything = forest.tree_of[nodes] - members[0], np.iinfo(spared.dtype).max
        if column in self.coded:
            table = np.full((len(self.codes) + 2, len(members)), everything, dtype=spared.dtype)
            place, rank = np.nonzero(self._codes_going_right(nodes))
            np.bitwise_and.at(table, (rank, trees[place]), spared[place])
            return np.arange(len(table)), table
        cuts, places = np.unique(forest.threshold[nodes], return_inverse=True)
        table = np.full((len(cuts) + 2, len(members)), everything, dtype=spared.dtype)
        np.bitwise_and.at(table, (places + 1, trees), spared)
        np.bitwise_and.accumulate(table[:-1], out=table[:-1])
        right = ~forest.missing_left[nodes]
        np.bitwise_and.at(table[-1], trees[right], spared[right])
        rows = np.append(np.searchsorted(cuts, self.cuts[column]), [len(cuts), len(cuts) + 1])
        return rows.astype(np.int16), table

    def _ranks(self, column: int, values: Array) -> Array:
        if column in self.coded:
            known = np.isin(values, self.codes)
            return np.where(known, np.searchsorted(self.codes, values), len(self.codes) + np.isnan(values))
        return np.searchsorted(np.append(self.cuts[column], np.inf), values)  # NaN sorts after infinity

    def _add_block(self, x: Array, totals: Array) -> None:
        count = len(x)
        needs_walk = not self.groups or any(self.is_split[group.exits].any() for group in self.groups)
        columns = self._walk_columns(x) if needs_walk else x
        if not self.groups:
            for root in self.number[self.forest.roots]:
                self._walk(columns, np.arange(count), np.full(count, root), totals)
        ranks = {column: self._ranks(column, x[:, column]) for column in self.cuts}
        for group in self.groups:
            places = self._exit_places(group, ranks, count)
            if not self.is_split[group.exits].any():
                totals += self.value[group.exits].take(places) @ np.ones(places.shape[1])
                continue
            # A few trees at a time, so that their nodes stay in the cache.
            step = _CACHED_ITEMS // count
            for first in range(0, places.shape[1], step):
                nodes = group.exits.take(places[:, first : first + step].T)
                self._walk(columns, np.tile(np.arange(count), len(nodes)), nodes.ravel(), totals)

    def _exit_places(self, group: _Group, ranks: dict[int, Array], count: int) -> Array:
        """[rows, trees] places in `group.exits`."""
        places = np.tile((group.starts - bool(group.tables)).astype(np.int16), (count, 1))
        lookups = [(table, rows.take(ranks[column])) for column, (rows, table) in group.tables.items()]
        step = _CACHED_ITEMS // len(group.starts)
        for first in range(0, count if lookups else 0, step):
            block = slice(first, first + step)
            words, *others = (table.take(rows[block], axis=0) for table, rows in lookups)
            for other in others:
                words &= other
            places[block] += np.bitwise_count(words ^ (words - 1))
        return places

    def _walk_columns(self, x: Array) -> Array:
        columns = np.empty((2, x.shape[1], _BLOCK_ROWS))
        np.fmin(x.T, np.inf, out=columns[0, :, : len(x)])
        np.fmax(x.T, -np.inf, out=columns[1, :, : len(x)])
        for column in self.coded:
            columns[:, column, : len(x)] = self._ranks(column, x[:, column])
        return columns.ravel()

    def _walk(self, columns: Array, rows: Array, nodes: Array, totals: Array) -> None:
        while nodes.size:
            for _ in range(_LEVELS_PER_SWEEP):
                x = columns.take(self.column_start.take(nodes) + rows)
                right = x > self.threshold.take(nodes)
                if self.coded.size:
                    at = np.flatnonzero(self.on_codes.take(nodes))
                    right[at] = self.code_goes_right[self.code_start[nodes[at]] + x[at].astype(int)]
                nodes = self.first_child.take(nodes) + right
            at_split = self.is_split.take(nodes)
            if np.count_nonzero(at_split) < _SHARE_WORTH_A_SWEEP * len(nodes):
                walking = np.flatnonzero(at_split)
                totals += np.bincount(rows, self.value.take(nodes), len(totals))
                rows, nodes = rows.take(walking), nodes.take(walking)
