"""How the small form stores each split's threshold, chosen for the fewest bytes.

A split holds a lane's number and a code. The code is the threshold's rank in a table, which suits thresholds
that many splits share; or the threshold itself, as steps of a decimal grid or as a key. A lane whose codes
span more than their width allows becomes several pages, each with a lane number of its own.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise, product

import numpy as np

from shearcast.backends.c import decimals
from shearcast.backends.c.bitstream import ONE_LOAD_BITS
from shearcast.backends.c.decimals import Code
from shearcast.backends.c.lanes import Lane
from shearcast.model import Array

# Bytes of code and of table rows. A page is charged more than its row, for the time it takes.
_RANK_BYTES, _CODE_BYTES, _DECIMAL_BYTES, _RANKED_PAGE, _CODED_PAGE, _OTHER_LANE = 76, 50, 90, 8, 16, 24
_EXTRA_PAGES = 32  # each takes stack
_WIDEST_CODE = 28
_CHARGE_PER_EXTRA_LOAD = 1.05


@dataclass(frozen=True, eq=False)
class Page:
    lane: Lane
    codes: Array
    """For each of the lane's cuts, less `first`."""
    first: int = 0
    code: Code | None = None
    """None if the codes are ranks."""


@dataclass(frozen=True, eq=False)
class Layout:
    coded: list[Page]
    ranked: list[Page]
    computed: list[Page]
    categories: list[Page]
    count_bits: int
    code_bits: int

    @property
    def pages(self) -> list[Page]:
        """In the order of their lane numbers."""
        return [*self.coded, *self.ranked, *self.computed, *self.categories]

    @property
    def lane_bits(self) -> int:
        return (len(self.pages) - 1).bit_length()

    @property
    def split_bits(self) -> int:
        return self.lane_bits + self.count_bits + self.code_bits

    @property
    def fine_bits(self) -> int:
        """Of the decimal codes; 0 if there are none."""
        return max((page.code.fine_bits for page in self.coded if page.code), default=0)

    @property
    def bytes(self) -> float:
        size = sum(len(page.lane.nodes) for page in self.pages) * self.split_bits / 8
        size += _CODE_BYTES * bool(self.coded) + _DECIMAL_BYTES * bool(self.fine_bits)
        size += _CODED_PAGE * len(self.coded) + _RANK_BYTES * bool(self.ranked)
        size += sum(_RANKED_PAGE + 4 * len(page.codes) for page in self.ranked)
        size += sum(_OTHER_LANE + 8 * len(page.codes) for page in self.computed)
        return size + sum(_OTHER_LANE + page.lane.cuts.size / 8 for page in self.categories)


def best_layout(lanes: list[Lane], count_bits: int) -> Layout:
    def cost(layout: Layout) -> float:
        extra_loads = (layout.split_bits > ONE_LOAD_BITS) + (layout.split_bits > 32)
        return layout.bytes * _CHARGE_PER_EXTRA_LOAD**extra_loads

    return min(_layouts(lanes, count_bits), key=cost)


def _layouts(lanes: list[Lane], count_bits: int) -> Iterator[Layout]:
    numbers = [lane for lane in lanes if lane.input is not None and not lane.is_category]
    computed = [Page(lane, np.arange(len(lane.cuts))) for lane in lanes if lane.input is None]
    categories, sets = [], 0  # their sets share one table, and a set's number takes the place of the code
    for lane in (lane for lane in lanes if lane.is_category):
        categories.append(Page(lane, sets + np.arange(len(lane.cuts))))
        sets += len(lane.cuts)
    narrowest = max([1, sets, *(len(page.codes) for page in computed)]).bit_length()

    codable = [lane for lane in numbers if lane.missing_left is None]
    keys = {lane: Code(0, 0, 0, lane.cuts) for lane in codable}
    choices = [
        {lane: decimals.find_code(lane.cuts, fine_bits) or keys[lane] for lane in codable}
        for fine_bits in range(1, decimals.MAX_FINE_BITS + 1)
    ]
    for bits in range(narrowest, _WIDEST_CODE + 1):
        by_rank = {lane: _pages(lane, None, bits, _EXTRA_PAGES) for lane in numbers}
        for codes, most_pages in [({}, 0), *product([keys, *choices], (1, 2, 4, 8))]:
            by_code = {lane: _pages(lane, code, bits, most_pages) for lane, code in codes.items()}
            chosen = [by_code.get(lane) or by_rank[lane] for lane in numbers]
            pages = [page for pages in chosen for page in pages]
            if all(chosen) and len(pages) <= len(numbers) + _EXTRA_PAGES:
                coded, ranked = [p for p in pages if p.code], [p for p in pages if not p.code]
                yield Layout(coded, ranked, computed, categories, count_bits, bits)


def _pages(lane: Lane, code: Code | None, bits: int, most: int) -> list[Page]:
    """Empty if it would take more than `most`. The largest code of a page is kept for inputs beyond it."""
    codes = np.arange(len(lane.cuts)) if code is None else code.cuts
    starts = [0]
    while starts[-1] < len(codes):
        if len(starts) > most:
            return []
        starts.append(int(np.searchsorted(codes, codes[starts[-1]] + 2**bits - 1)))
    pages = []
    for start, stop in pairwise(starts):
        here = (lane.ranks >= start) & (lane.ranks < stop)
        part = replace(
            lane, nodes=lane.nodes[here], ranks=lane.ranks[here] - start, cuts=lane.cuts[start:stop]
        )
        pages.append(Page(part, codes[start:stop] - codes[start], int(codes[start]), code))
    return pages
