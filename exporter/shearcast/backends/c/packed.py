"""A forest as one stream of bits and a short loop that walks it: the small form.

A tree is a header, then its nodes in preorder. A split holds its lane, its threshold's code and the number
of splits on its left; that count is all it takes to skip left subtrees and to know a leaf.
"""

import numpy as np

from shearcast.backends.c import bitstream, literals
from shearcast.backends.c.lanes import Lane
from shearcast.backends.c.layout import best_layout
from shearcast.backends.c.leaves import per_tree, splits_below
from shearcast.backends.text import render
from shearcast.model import Array, Forest
from shearcast.model.forest import LEAF

_WIDTH_BITS = 5
_BYTES_OF_WALKING = 170


class Packed:
    def __init__(self, name: str, forest: Forest, lanes: list[Lane]) -> None:
        self.name, self.forest = name, forest
        self.below = splits_below(forest)
        self.size_bits = int(self.below.max()).bit_length()
        self.layout = best_layout(lanes, int(self.below[forest.left[forest.splits]].max()).bit_length())
        self._choose_leaves()
        headers = (self.size_bits + _WIDTH_BITS) * len(forest.roots) / 8
        self.estimated_bytes = _BYTES_OF_WALKING + self.layout.bytes + headers + self.leaf_bytes

    def _choose_leaves(self) -> None:
        """Each leaf less its tree's least or, if smaller, its place in a table of the distinct leaves."""
        forest = self.forest
        values = forest.value.astype(np.int64)
        least = per_tree(forest, np.minimum, values)
        direct = (values - least[forest.tree_of], int(least.sum()), None)
        table = np.unique(values[forest.leaves])
        listed = (np.searchsorted(table, values), int(table[0]) * len(forest.roots), table - table[0])

        def cost(option: tuple[Array, int, Array | None]) -> float:
            stored, _, table = option
            table_bytes = 0 if table is None else 12 + len(table) * literals.narrowest(table)[1]
            return float(self._widths(stored)[forest.tree_of[forest.leaves]].sum() / 8 + table_bytes)

        self.leaves, self.start, self.leaf_table = best = min([direct, listed], key=cost)
        self.leaf_bits, self.leaf_bytes = self._widths(self.leaves), cost(best)

    def _widths(self, stored: Array) -> Array:
        return np.frexp(per_tree(self.forest, np.maximum, stored))[1].astype(np.int64)

    def _split_records(self) -> Array:
        forest, layout = self.forest, self.layout
        lane_of, codes = np.zeros((2, len(forest.feature)), dtype=np.int64)
        for number, page in enumerate(layout.pages):
            lane_of[page.lane.nodes], codes[page.lane.nodes] = number, page.codes[page.lane.ranks]
        on_left = self.below[np.where(forest.feature == LEAF, 0, forest.left)]
        return lane_of | on_left << layout.lane_bits | codes << (layout.lane_bits + layout.count_bits)

    def _stream(self) -> tuple[str, int]:
        """Its definition, and its length in bits."""
        forest, header_bits, split_bits = self.forest, self.size_bits + _WIDTH_BITS, self.layout.split_bits
        strides = self.leaf_bits + split_bits
        lengths = header_bits + self.below[forest.roots] * strides + self.leaf_bits
        starts, total = np.cumsum(lengths) - lengths, int(lengths.sum())
        places = np.zeros(len(forest.feature), dtype=np.int64)
        places[forest.roots] = starts + header_bits
        for nodes in forest.levels():
            left, stride = forest.left[nodes], strides[forest.tree_of[nodes]]
            places[left] = places[nodes] + split_bits
            places[forest.right[nodes]] = places[nodes] + (self.below[left] + 1) * stride
        headers = self.leaf_bits | self.below[forest.roots] << _WIDTH_BITS
        fields = np.append(headers, np.where(forest.feature == LEAF, self.leaves, self._split_records()))
        return bitstream.definition(f"{self.name}_stream", fields, np.append(starts, places), total), total

    def _tables(self) -> list[str]:
        layout, name = self.layout, self.name
        tables = [page.lane.ranked_value(name)[0] for page in layout.computed]
        if layout.ranked:
            tables.append(literals.keys(f"{name}_cuts", np.concatenate([p.lane.cuts for p in layout.ranked])))
        if (leaves := self.leaf_table) is not None:
            tables.append(literals.table(f"{name}_leaves", leaves, literals.narrowest(leaves)[0]))
        if sets := [page.lane.cuts for page in layout.categories]:
            width = max(members.shape[1] for members in sets)
            rows = np.vstack([np.pad(members, [(0, 0), (0, width - members.shape[1])]) for members in sets])
            tables.append(literals.table(f"{name}_sets", np.packbits(rows, 1, "little"), "uint8_t"))
        return tables

    def source(self, parameters: str, input_names: list[str]) -> str:
        stream, total_bits = self._stream()
        counts = np.array([len(input_names), *(len(page.codes) for page in self.layout.ranked)])
        return render(
            "c/packed.c.j2",
            packed=self,
            name=self.name,
            layout=self.layout,
            parameters=parameters,
            inputs=input_names,
            tables=[stream, *self._tables()],
            row_type=literals.narrowest(counts)[0],
            first_type=literals.narrowest(np.array([0, *(page.first for page in self.layout.coded)]))[0],
            one_load_bits=bitstream.ONE_LOAD_BITS,
            width_bits=_WIDTH_BITS,
            total_bits=total_bits,
            start=self.start % 2**32,
        )
