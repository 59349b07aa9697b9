"""A forest as one stream of bits and a short loop that walks it: the small form.

A tree is a header, then its nodes in preorder. A split holds its lane, its threshold's code and the number
of splits on its left; that count is all it takes to skip left subtrees and to know a leaf.
"""

from dataclasses import dataclass, replace

import numpy as np

from shearcast.backends.c import bitstream, decimals, literals
from shearcast.backends.c.decimals import DecimalCode
from shearcast.backends.c.lanes import Lane
from shearcast.backends.c.leaves import per_tree, splits_below
from shearcast.backends.text import render
from shearcast.model import Array, Forest
from shearcast.model.forest import LEAF

_WIDTH_BITS = 5
# Bytes of code and of each table row, for choosing between layouts.
_WALK_BYTES, _RANK_BYTES, _DECIMAL_BYTES, _RANK_ROW, _DECIMAL_ROW, _OTHER_LANE = 170, 76, 140, 3, 8, 24


@dataclass(frozen=True, eq=False)
class _Layout:
    """Lanes in the order of their numbers: coded, ranked, computed, categories."""

    coded: list[tuple[Lane, DecimalCode]]
    ranked: list[Lane]
    others: list[Lane]
    code_bits: int

    @property
    def lanes(self) -> list[Lane]:
        return [*(lane for lane, _ in self.coded), *self.ranked, *self.others]

    @property
    def lane_bits(self) -> int:
        return (len(self.lanes) - 1).bit_length()

    def bytes(self, splits: int) -> float:
        """Without the leaves and the counts, which no layout changes."""
        size = splits * (self.lane_bits + self.code_bits) / 8
        size += _DECIMAL_BYTES * bool(self.coded) + _DECIMAL_ROW * len(self.coded)
        size += _RANK_BYTES * bool(self.ranked) + sum(_RANK_ROW + 4 * len(lane.cuts) for lane in self.ranked)
        return size + sum(
            _OTHER_LANE + lane.cuts.nbytes // (8 if lane.is_category else 1) for lane in self.others
        )


def _best_layout(lanes: list[Lane], splits: int, count_bits: int) -> _Layout:
    numbers = [lane for lane in lanes if lane.input is not None and not lane.is_category]
    others = sorted((lane for lane in lanes if lane not in numbers), key=lambda lane: lane.is_category)
    # Lanes of categories share one table of sets, and a set's number takes the place of the code.
    needed = [
        sum(len(lane.cuts) for lane in others if lane.is_category),
        *(len(lane.cuts) for lane in others),
        1,
    ]
    layouts = []
    for fine_bits in range(1, decimals.MAX_FINE_BITS + 1):
        codes = {
            lane: decimals.find_code(lane.cuts, fine_bits) for lane in numbers if lane.missing_left is None
        }
        for bits in range(max(needed).bit_length(), 24):
            coded = [(lane, code) for lane, code in codes.items() if code and code.bits <= bits]
            for chosen in ([], coded):
                rest = [lane for lane in numbers if all(lane is not other for other, _ in chosen)]
                if sum(len(lane.cuts) >> bits for lane in rest) < 32:  # each lane takes stack
                    ranked = [page for lane in rest for page in _pages(lane, 2**bits - 1)]
                    layouts.append(_Layout(chosen, ranked, others, bits))

    def cost(layout: _Layout) -> tuple[bool, float]:
        needs_two_loads = layout.lane_bits + layout.code_bits + count_bits > bitstream.ONE_LOAD_BITS
        return needs_two_loads, layout.bytes(splits)

    return min(layouts, key=cost)


def _pages(lane: Lane, size: int) -> list[Lane]:
    """A lane with more cuts than a code can number, as several."""
    page_of = lane.ranks // size
    return [
        replace(
            lane,
            nodes=lane.nodes[page_of == page],
            ranks=lane.ranks[page_of == page] % size,
            cuts=lane.cuts[start : start + size],
        )
        for page, start in enumerate(range(0, len(lane.cuts), size))
    ]


class Packed:
    def __init__(self, name: str, forest: Forest, lanes: list[Lane]) -> None:
        self.name, self.forest = name, forest
        self.below = splits_below(forest)
        self.count_bits = int(self.below[forest.left[forest.splits]].max()).bit_length()
        self.size_bits = int(self.below.max()).bit_length()
        self.layout = _best_layout(lanes, len(forest.splits), self.count_bits)
        self.split_bits = self.layout.lane_bits + self.count_bits + self.layout.code_bits
        self._choose_leaves()
        self.estimated_bytes = (
            _WALK_BYTES
            + self.layout.bytes(len(forest.splits))
            + (self.count_bits * len(forest.splits) + (self.size_bits + _WIDTH_BITS) * len(forest.roots)) / 8
            + self.leaf_bytes
        )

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
        decimal, sets_before = dict(layout.coded), 0
        for number, lane in enumerate(layout.lanes):
            lane_of[lane.nodes] = number
            codes[lane.nodes] = (
                decimal[lane].cuts[lane.ranks] if lane in decimal else lane.ranks + sets_before
            )
            sets_before += len(lane.cuts) * lane.is_category
        on_left = self.below[np.where(forest.feature == LEAF, 0, forest.left)]
        return lane_of | on_left << layout.lane_bits | codes << (layout.lane_bits + self.count_bits)

    def _stream(self) -> tuple[str, int]:
        forest, header_bits = self.forest, self.size_bits + _WIDTH_BITS
        strides = self.leaf_bits + self.split_bits
        lengths = header_bits + self.below[forest.roots] * strides + self.leaf_bits
        starts = np.cumsum(lengths) - lengths
        places = np.zeros(len(forest.feature), dtype=np.int64)
        places[forest.roots] = starts + header_bits
        for nodes in forest.levels():
            left = forest.left[nodes]
            places[left] = places[nodes] + self.split_bits
            places[forest.right[nodes]] = (
                places[nodes] + (self.below[left] + 1) * strides[forest.tree_of[nodes]]
            )
        headers = self.leaf_bits | self.below[forest.roots] << _WIDTH_BITS
        fields = np.append(headers, np.where(forest.feature == LEAF, self.leaves, self._split_records()))
        total_bits = int(lengths.sum())
        places = np.append(starts, places)
        return bitstream.definition(
            f"{self.name}_stream", fields, places, total_bits, self._word_bits
        ), total_bits

    @property
    def _word_bits(self) -> int:
        widest = max(self.split_bits, self.leaf_bits.max(), self.size_bits + _WIDTH_BITS)
        return 32 if widest <= bitstream.ONE_LOAD_BITS else 64

    def source(self, parameters: str, input_names: list[str]) -> str:
        layout, name = self.layout, self.name
        stream, total_bits = self._stream()
        tables = [stream]
        if layout.ranked:
            tables.append(
                literals.keys(f"{name}_cuts", np.concatenate([lane.cuts for lane in layout.ranked]))
            )
        if self.leaf_table is not None:
            tables.append(
                literals.table(f"{name}_leaves", self.leaf_table, literals.narrowest(self.leaf_table)[0])
            )
        computed = [lane.ranked_value(name) for lane in layout.others if not lane.is_category]
        tables += [table for table, _ in computed]
        categories = [lane for lane in layout.others if lane.is_category]
        if categories:
            width = max(lane.cuts.shape[1] for lane in categories)
            sets = np.vstack(
                [np.pad(lane.cuts, [(0, 0), (0, width - lane.cuts.shape[1])]) for lane in categories]
            )
            tables.append(
                literals.table(f"{name}_sets", np.packbits(sets, axis=1, bitorder="little"), "uint8_t")
            )
        return render(
            "c/packed.c.j2",
            packed=self,
            name=name,
            layout=layout,
            parameters=parameters,
            inputs=input_names,
            tables=tables,
            computed=[rank for _, rank in computed],
            categories=categories,
            has_missing=any(lane.missing_left is not None for lane in layout.ranked),
            row_type=literals.narrowest(
                np.array([len(input_names), *(len(lane.cuts) for lane in layout.ranked)])
            )[0],
            word_bits=self._word_bits,
            width_bits=_WIDTH_BITS,
            total_bits=total_bits,
            start=self.start % 2**32,
        )
