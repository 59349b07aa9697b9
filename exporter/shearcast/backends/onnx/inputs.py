"""The first part of a graph: the inputs as the steps read them, and the rows to refuse."""

from collections.abc import Sequence

import numpy as np

from shearcast.backends.onnx.graph import INPUT, Graph, Precision
from shearcast.model import Array, Input
from shearcast.model.numbers import FLOAT32

_FLOAT32_EXPONENTS = np.arange(-45, 39)


class Inputs:
    """Writes the inputs to the graph as its first values."""

    def __init__(self, graph: Graph, columns: Sequence[Input], dtype: np.dtype) -> None:
        self.graph, self.columns, self.dtype = graph, columns, dtype
        values = graph.transpose(graph.cast(INPUT, dtype, graph.dtype))
        self._given = values
        if any(column.missing_band for column in columns):
            low, high = np.transpose([column.missing_band or (1.0, -1.0) for column in columns])
            in_band = graph.add(
                "And",
                graph.add("Greater", values, self._limits("sentinel_start", np.nextafter(low, -np.inf))),
                graph.add("LessOrEqual", values, self._limits("sentinel_end", high)),
            )
            values = graph.add("Where", in_band, graph.constant("missing", np.nan), values)
        self._with_gaps = values
        if graph.precision is Precision.EXACT and dtype == np.float32:
            values = printed_decimals(graph, values)
        graph.write(values, len(columns))

    def cuts(self, thresholds: Array) -> Array:
        """For each t, the number to compare an input with in the graph for the answer to x <= t."""
        if self.dtype == np.float64:
            return thresholds
        with np.errstate(over="ignore", invalid="ignore"):
            last, first = FLOAT32.around(thresholds)
            if self.graph.precision is Precision.SINGLE:
                return last.astype(np.float32)
            # Between the two whether the graph reads them as they are or as their decimals.
            below, above = (
                np.maximum(last, last.astype(np.float32)),
                np.minimum(first, first.astype(np.float32)),
            )
            return np.where(np.isfinite(above), below / 2 + above / 2, below)

    def faults(self) -> list[tuple[str, int]]:
        """Tensors, with their heights, that hold a NaN or an infinity in the column of each row to refuse."""
        graph, height = self.graph, len(self.columns)
        faults = [(self._where_given(self._given, list(range(height))), height)]
        if floored := [index for index, column in enumerate(self.columns) if column.floor is not None]:
            floors = self._limits("floor", np.array([self.columns[index].floor for index in floored]))
            # The logarithm of the height above the floor is finite only where that is positive.
            logs = graph.add("Log", graph.add("Sub", graph.rows(self._given, floored, height), floors))
            faults.append((self._where_given(logs, floored), len(floored)))
        for index, column in enumerate(self.columns):
            if column.categories:
                matches = is_each_category(graph, column, graph.rows(self._given, [index], height))
                count = graph.product(graph.constant("ones", np.ones((1, len(column.categories)))), matches)
                faults.append((self._where_given(graph.add("Log", count), [index]), 1))
        return faults

    def _where_given(self, tensor: str, indices: list[int]) -> str:
        """`tensor`, which has a row for each of those inputs, with 0 where one is missing and may be."""
        graph, allowed = self.graph, [self.columns[index].allow_missing for index in indices]
        if not any(allowed):
            return tensor
        excused = graph.add("IsNaN", graph.rows(self._with_gaps, indices, len(self.columns)))
        if not all(allowed):
            excused = graph.add("And", excused, graph.column("may_be_missing", allowed, bool))
        return graph.add("Where", excused, graph.constant("zero", 0.0), tensor)

    def _limits(self, stem: str, limits: Array) -> str:
        return self.graph.column(stem, self.cuts(limits))


def is_each_category(graph: Graph, column: Input, codes: str) -> str:
    """[categories, N]: 1 in the row of the category that each code stands for."""
    known = graph.column("codes", list(column.categories.values()))
    return graph.cast(graph.add("Equal", known, codes), bool, graph.dtype)


def printed_decimals(graph: Graph, values: str) -> str:
    """For float32 values held as doubles: the shortest decimal that rounds to each, so 0.1 for 0.1f."""
    decades = graph.add(
        "Mul", graph.add("Log", graph.add("Abs", values)), graph.constant("log_e", np.log10(np.e))
    )
    decades = graph.add("Sub", decades, graph.constant("first_decade", _FLOAT32_EXPONENTS[0]))
    last = graph.constant("last_decade", len(_FLOAT32_EXPONENTS) - 1, np.int64)
    decade = graph.add(
        "Clip", graph.cast(decades, float, np.int64), graph.constant("zero", 0, np.int64), last
    )
    best = values
    for digits in (9, 8, 7, 6):  # six digits always survive float32, so they include every shorter decimal
        places = digits - 1 - _FLOAT32_EXPONENTS
        # Only positive powers of ten are exact: multiply by one table and divide by the other.
        up, down = (
            graph.add(
                "Gather", graph.constant("powers", [float(10 ** max(int(p), 0)) for p in powers]), decade
            )
            for powers in (places, -places)
        )
        whole = graph.add("Round", graph.add("Div", graph.add("Mul", values, up), down))
        decimal = graph.add("Div", graph.add("Mul", whole, down), up)
        stored = graph.cast(decimal, float, np.float32)
        best = graph.add(
            "Where", graph.add("Equal", stored, graph.cast(values, float, np.float32)), decimal, best
        )
    return best
