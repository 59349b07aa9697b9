"""A forest as a table of rules, one per leaf, which one SUMIFS adds up.

Nested IFs would stop at 64 levels and 8,192 characters, and repeat every tree for every sample. Here each
value is first placed in a numbered band between the forest's cuts, so that the rules compare whole numbers:
SUMIFS takes its criteria as text, which would round a decimal.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from shearcast.backends.excel import limits
from shearcast.backends.excel.book import FIRST_LISTED_ROW, RIGHT, Book, Sheet
from shearcast.backends.excel.ledger import Column, Table, span
from shearcast.model import Array, Forest, Input
from shearcast.model.boxes import Boxes, leaf_boxes
from shearcast.model.numbers import SPREADSHEET, Decimals

_TOO_LARGE = 1e308  # Excel holds no such constant; a split there only parts numbers from missing values


@dataclass(frozen=True)
class Feature:
    """A value that a forest reads."""

    symbol: str
    cell: Column
    source: Input | None
    """None for a computed value."""
    labels: Table | None

    @property
    def categories(self) -> dict[str, int]:
        return self.source.categories if self.source else {}

    @property
    def may_be_missing(self) -> bool:
        return bool(self.source and (self.source.allow_missing or self.source.missing_band))


class Rules:
    """Writes a forest's Rules and Cuts sheets. `add_band(label, formula)` makes a column of Working."""

    def __init__(
        self, book: Book, forest: Forest, features: Sequence[Feature], add_band: Callable[[str, str], Column]
    ) -> None:
        used = {index: features[index] for index in np.unique(forest.feature[forest.splits]).tolist()}
        _check_size(book, len(forest.leaves), list(used.values()))
        self.sheet = book.add_sheet("Rules", landscape=True)
        self._cut_sheet = book.add_sheet("Cuts")
        self._forest, self._add_band = forest, add_band
        self._table = [("Tree", forest.tree_of[forest.leaves] + 1), ("Value", forest.value[forest.leaves])]
        self._cuts: list[tuple[str, Array]] = []
        self._bands: list[Column] = []
        self._conditions: list[str] = []
        boxes = leaf_boxes(forest, {i: list(f.categories.values()) for i, f in used.items() if f.categories})
        for index, feature in used.items():
            (self._add_category if feature.categories else self._add_number)(index, feature, boxes)
        self._write_rules()
        _write_cuts(self._cut_sheet, self._cuts)

    def total(self) -> str:
        """The formula for the sum of the values of the rules that a sample meets."""
        if not self._bands:
            return f"SUM({self._area(1)})"
        # SUMIFS would take an error for one more criterion, and give 0.
        sound = f"COUNT({span(self._bands)})={len(self._bands)}"
        return f"IF({sound},SUMIFS({self._area(1)},{','.join(self._conditions)}),NA())"

    def intact(self) -> str:
        """A test that no condition was overtyped. Probes meet too few of a rule's edges to show that."""
        areas = [self._area(0), *([self._area(2, len(self._table) - 2)] if self._bands else [])]
        total = sum(int(cells.sum()) for _, cells in (self._table[0], *self._table[2:]))
        return f"SUM({','.join(areas)})={total}"

    def _area(self, column: int, columns: int = 1) -> str:
        return self.sheet.area(FIRST_LISTED_ROW, column, len(self._forest.leaves), columns)

    def _add_column(self, heading: str, cells: Array) -> str:
        self._table.append((heading, cells.astype(int)))
        return self._area(len(self._table) - 1)

    def _add_category(self, index: int, feature: Feature, boxes: Boxes) -> None:
        assert feature.labels
        first = len(self._table)
        for label, allowed in zip(feature.categories, boxes.allowed[index].T, strict=True):
            self._add_column(f"{feature.symbol}: {label}", allowed)
        number = f"MATCH({feature.cell},{feature.labels.column(1)},0)"
        if feature.may_be_missing:
            self._add_column(f"{feature.symbol} missing", boxes.missing[:, index])
            number = f'IF({feature.cell}="",{len(feature.categories) + 1},{number})'
        self._bands.append(self._add_band(f"Label of {feature.symbol}", number))
        self._conditions.append(f"INDEX({self._area(first, len(self._table) - first)},0,{self._bands[-1]}),1")

    def _add_number(self, index: int, feature: Feature, boxes: Boxes) -> None:
        forest, value = self._forest, feature.cell
        thresholds = np.unique([-np.inf, *forest.threshold[forest.feature == index], np.inf])
        edges, edge_of = np.unique(cuts_for(thresholds), return_inverse=True)
        self._cuts.append((feature.symbol, edges[1:-1]))
        number = "1"
        if len(edges) > 2:
            # This counts the cuts below the value. formualizer's MATCH is only good to 1e-12.
            cuts = self._cut_sheet.area(FIRST_LISTED_ROW + 1, len(self._cuts), len(edges) - 2)
            number = f"1+INDEX(FREQUENCY({cuts},{value}),1)"
        # The test for a missing value also passes on an error, which FREQUENCY may skip.
        band = self._add_band(f"Band of {feature.symbol}", f'IF({value}="",0,{number})')
        self._bands.append(band)

        def edge(bounds: Array) -> Array:
            return edge_of[np.searchsorted(thresholds, bounds[:, index])]

        lowest = self._add_column(f"{feature.symbol} from", edge(boxes.above) + 1)
        highest = self._add_column(f"{feature.symbol} to", edge(boxes.up_to))
        if feature.may_be_missing:
            # Band 0 is let through both limits, and has to meet the flag instead.
            flags = self._add_column(f"{feature.symbol} missing", boxes.missing[:, index])
            self._conditions.append(f'{lowest},"<="&IF({band}=0,{len(edges)},{band}),{highest},">="&{band}')
            self._conditions.append(f'{flags},">="&IF({band}=0,1,0)')
        else:
            self._conditions.append(f'{lowest},"<="&{band},{highest},">="&{band}')

    def _write_rules(self) -> None:
        note = (
            "A rule for each leaf of each tree. It applies when each of a sample's bands (see "
            f'{self._cut_sheet.name}) lies from "from" to "to", and there is a 1 under its label, or under '
            '"missing" for a missing input. A sample meets one rule of each tree; their values are added.'
        )
        self.sheet.start_list("Rules", note, [heading for heading, _ in self._table])
        self.sheet.finish_with_numbers([cells.tolist() for _, cells in self._table])


def cuts_for(thresholds: Array) -> Array:
    """Halfway between the 14-digit numbers either side of each threshold, which every engine tells apart."""
    cuts = np.copysign(np.inf, thresholds)
    held = np.abs(thresholds) < _TOO_LARGE
    last, first = SPREADSHEET.around(thresholds[held])
    cuts[held] = Decimals(15).nearest(last / 2 + first / 2)
    return cuts


def _check_size(book: Book, leaves: int, features: Sequence[Feature]) -> None:
    conditions = sum(1 if f.categories else 2 + f.may_be_missing for f in features)
    width = 2 + sum((len(f.categories) or 2) + f.may_be_missing for f in features)
    limits.require_at_most(
        conditions, limits.MAX_CONDITIONS, "conditions in a tree's rule", "Use fewer inputs"
    )
    book.reserve_list(leaves, width, "rules")


def _write_cuts(sheet: Sheet, cuts: Sequence[tuple[str, Array]]) -> None:
    note = (
        "Each band starts at the value shown and ends where the next starts. A missing input is in band 0. "
        "Each cut is moved off the tree's threshold in its 15th digit, so that a value typed on the "
        "threshold takes the same side in every spreadsheet program."
    )
    sheet.start_list("Cuts", note, ["Band", *(symbol for symbol, _ in cuts)], least_width=19)
    bands = 1 + max((len(values) for _, values in cuts), default=0)
    sheet.page.write_column(FIRST_LISTED_ROW, 0, range(1, bands + 1))
    for column, (_, values) in enumerate(cuts, start=1):
        sheet.put(FIRST_LISTED_ROW, column, "lowest", RIGHT)
        sheet.page.write_column(FIRST_LISTED_ROW + 1, column, values.tolist())
