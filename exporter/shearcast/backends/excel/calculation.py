"""Each layer of a model as a table on the Model sheet and columns on the Working sheet."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from shearcast.backends.excel import limits
from shearcast.backends.excel.book import FIRST_LISTED_ROW, Book, width_for
from shearcast.backends.excel.entries import Entries, add_entries
from shearcast.backends.excel.ledger import Column, Constants, Table, Working, span
from shearcast.backends.excel.rules import Feature, Rules
from shearcast.backends.layers import Layer, in_cell, layers, symbols, written
from shearcast.backends.text import one_line
from shearcast.model import Bound, Dense, Forest, Kernel, Map, Model, Scale

_SQUARES_TO_NOTHING = 1e-150


@dataclass(frozen=True)
class Calculation:
    """The columns of Working that the other sheets show."""

    entries: Entries
    predictions: list[Column]
    bounds: dict[int, tuple[Column, Column]]
    """For each output that has an interval."""
    status: Column
    rules: list[Rules]


def calculate(model: Model, book: Book, working: Working, constants: Constants) -> Calculation:
    entries = add_entries(model, working, constants)
    builder = _Builder(model, book, working, constants, entries)
    for number, layer in enumerate(layers(model), start=1):
        builder.add_layer(f"Step {number}. {layer.title}", layer)
    results = [builder.values[value] for value in model.results]
    done = working.add("Results", "Finished", f"COUNT({','.join(map(str, results))})={len(results)}")

    def add(label: str, formula: object) -> Column:
        return working.add("Results", label, f'IF({done},{formula},"")')

    titles = [one_line(output.name) for output in model.outputs]
    predictions = [add(title, result) for title, result in zip(titles, results, strict=True)]
    bounds = {}
    for index, output in enumerate(model.outputs):
        if interval := output.interval:
            table = constants.table(
                f"{interval.level * 100:g} % interval of {titles[index]}",
                "bound = prediction × gain + offset, but never past the prediction",
                ["Bound", "Gain", "Offset"],
                list(interval.ends),
            )
            lower, upper = (
                add(f"{titles[index]} {bound.side}", _bound(bound, predictions[index], table, row))
                for row, bound in enumerate(interval.ends)
            )
            table.show_sample([lower, upper])
            bounds[index] = lower, upper
    status = working.add("Results", "Status", entries.status(done))
    return Calculation(entries, predictions, bounds, status, builder.rules)


def start_constants(model: Model, book: Book) -> Constants:
    dense = [step.stage for step in model.steps if isinstance(step.stage, Dense)]
    limits.require_at_most(sum(stage.weights.size for stage in dense), limits.MAX_WEIGHTS, "weights")
    labels = [text for column in model.inputs for text in (column.name, *column.categories)]
    columns = max([5, *(stage.width_in + 2 for stage in dense)])
    return Constants(book.add_sheet("Model"), width_for(labels, 30, 40), columns)


def _bound(bound: Bound, prediction: Column, table: Table, row: int) -> str:
    line = _scaled(prediction, table, row)
    return f"{bound.limit.upper()}({prediction},{line})" if bound.limit else line


def _scaled(value: object, table: Table, row: int) -> str:
    return f"{value}*{table.cell(row, 0)}+{table.cell(row, 1)}"


class _Builder:
    def __init__(
        self, model: Model, book: Book, working: Working, constants: Constants, entries: Entries
    ) -> None:
        self.model, self.book, self.entries = model, book, entries
        self.working, self.constants = working, constants
        self.symbols = symbols(model)
        self.values = dict(enumerate(entries.values))
        self.rules: list[Rules] = []

    def add_layer(self, title: str, layer: Layer) -> None:
        match layer.stage:
            case Scale() as stage:
                table, formulas = self._scale(title, layer, stage)
            case Map() as stage:
                table, formulas = self._map(title, layer, stage)
            case Dense() as stage:
                table, formulas = self._dense(title, layer, stage)
            case Kernel() as stage:
                table, formulas = self._kernel(title, layer, stage)
            case Forest() as stage:
                table, formulas = self._forest(title, layer, stage)
        for value, formula in zip(layer.writes, formulas, strict=True):
            self.values[value] = self._add(
                title, self.symbols[value], formula, isinstance(layer.stage, Kernel)
            )
        table.show_sample([self.values[value] for value in layer.writes])

    def _add(self, title: str, label: str, formula: str, is_array: bool = False) -> Column:
        return self.working.add(title, label, f'IF({self.entries.usable},{formula},"")', is_array=is_array)

    def _table(self, title: str, note: str, layer: Layer, columns: dict[str, list]) -> Table:
        names = [self.symbols[value] for value in layer.writes]
        rows = list(zip(names, *columns.values(), strict=True))
        return self.constants.table(title, note, ["Value", *columns], rows)

    def _names_read(self, layer: Layer) -> list[str]:
        return [self.symbols[value] for value in layer.reads]

    def _side_by_side(self, title: str, layer: Layer) -> list[Column]:
        """The values a layer reads as one range, copied if they lie apart."""
        read = [self.values[value] for value in layer.reads]
        if (np.diff([column.index for column in read]) == 1).all():
            return read
        return [self._add(title, column.label, str(column)) for column in read]

    def _scale(self, title: str, layer: Layer, stage: Scale) -> tuple[Table, list[str]]:
        columns = {"Gain": stage.gain.tolist(), "Offset": stage.offset.tolist()}
        if stage.fill is not None:
            columns["x if missing"] = stage.fill.tolist()
        table = self._table(
            title, "value = x × gain + offset", layer, columns | {"x": self._names_read(layer)}
        )
        formulas = []
        for row, x in enumerate(self.values[value] for value in layer.reads):
            filled = x if stage.fill is None else f'IF({x}="",{table.cell(row, 2)},{x})'
            formulas.append(_scaled(filled, table, row))
        return table, formulas

    def _map(self, title: str, layer: Layer, stage: Map) -> tuple[Table, list[str]]:
        table = self._table(title, f"value = {written(stage, 'x')}", layer, {"x": self._names_read(layer)})
        return table, [in_cell(stage, str(self.values[value])) for value in layer.reads]

    def _dense(self, title: str, layer: Layer, stage: Dense) -> tuple[Table, list[str]]:
        table = self.constants.table(
            title,
            f"value = {written(layer.activation, 'sum of each weight × its column’s value + bias')}",
            ["Value", *(f"× {name}" for name in self._names_read(layer)), "Bias"],
            [
                (self.symbols[value], *weights, bias)
                for value, weights, bias in zip(
                    layer.writes, stage.weights.T.tolist(), stage.bias, strict=True
                )
            ],
        )
        read, width = span(self._side_by_side(title, layer)), stage.width_in
        sums = [
            f"SUMPRODUCT({table.cell(row, 0, width)},{read})+{table.cell(row, width)}"
            for row in range(table.rows)
        ]
        return table, [in_cell(layer.activation, total) for total in sums]

    def _kernel(self, title: str, layer: Layer, stage: Kernel) -> tuple[Table, list[str]]:
        count = len(stage.vectors)
        self.book.reserve_list(count, 1 + stage.width_in + stage.width_out, "support vectors")
        sheet = self.book.add_sheet("Vectors")
        headings = [
            "Vector",
            *self._names_read(layer),
            *(f"Weight for {self.symbols[v]}" for v in layer.writes),
        ]
        sheet.start_list(
            "Support vectors", f"The positions and weights for {title}.", headings, least_width=20
        )
        vectors = np.where(np.abs(stage.vectors) < _SQUARES_TO_NOTHING, 0.0, stage.vectors)
        sheet.finish_with_numbers([range(1, count + 1), *vectors.T.tolist(), *stage.weights.T.tolist()])

        note = (
            f"value = bias + sum over {sheet.name} of weight × exp(−gamma × squared distance to the vector)"
        )
        columns = {"Gamma": [stage.gamma] * stage.width_out, "Bias": stage.bias.tolist()}
        table = self._table(title, note, layer, columns)
        read = self._side_by_side(title, layer)
        listed = partial(sheet.area, FIRST_LISTED_ROW, rows=count)
        distance = "+".join(f"({listed(column)}-{x})^2" for column, x in enumerate(read, start=1))
        # formualizer's EXP takes no array, and LibreOffice's ^ gives an error where it should underflow to 0.
        # So that IFERROR hides only that, the values are first shown to be numbers that can be squared.
        sound = f"ISNUMBER(SUM({span(read)}^2))"
        formulas = []
        for row in range(table.rows):
            nearness = f"IFERROR(EXP(1)^(-{table.cell(row, 0)}*({distance})),0)"
            formulas.append(
                f"IF({sound},{table.cell(row, 1)}+SUM({listed(1 + len(read) + row)}*{nearness}),NA())"
            )
        return table, formulas

    def _forest(self, title: str, layer: Layer, stage: Forest) -> tuple[Table, list[str]]:
        inputs = dict(enumerate(self.model.inputs))
        features = [
            Feature(self.symbols[v], self.values[v], inputs.get(v), self.entries.labels.get(v))
            for v in layer.reads
        ]
        rules = Rules(self.book, stage, features, partial(self._add, title))
        self.rules.append(rules)
        note = f"value = base + sum of the values on {rules.sheet.name} whose conditions the sample meets"
        table = self._table(title, note, layer, {"Base": [stage.base], "Trees": [len(stage.roots)]})
        return table, [f"{table.cell(0, 0)}+{rules.total()}"]
