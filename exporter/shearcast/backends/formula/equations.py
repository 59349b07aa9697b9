"""A model's equations, and how to write them out in any notation."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import count

import numpy as np

from shearcast.backends.layers import Layer, layers, symbols, written
from shearcast.model import Dense, Kernel, Map, Model, Scale

BREAK = "\t"
"""Stands for a space at which a long equation may go on to a new line."""

_EXP = Map("exp", 1)
_INTERVAL_DIGITS = 8


@dataclass(frozen=True)
class Term:
    factor: float
    symbol: str
    fill: float | None = None


@dataclass(frozen=True)
class Sum:
    """function(terms + constant)"""

    terms: list[Term]
    constant: float = 0.0
    function: Map | None = None

    def value(self, known: Mapping[str, float]) -> float:
        total = sum(term.factor * known[term.symbol] for term in self.terms) + self.constant
        with np.errstate(all="ignore"):
            return float(self.function.apply(np.array(total))) if self.function else total


@dataclass(frozen=True)
class Nearness:
    """exp(-gamma * squared distance to a support vector)"""

    gamma: float
    vector: list[tuple[str, float]]

    def value(self, known: Mapping[str, float]) -> float:
        return math.exp(-self.gamma * sum((known[name] - centre) ** 2 for name, centre in self.vector))


@dataclass(frozen=True)
class Limited:
    """min or max of a symbol and a sum"""

    function: str
    symbol: str
    other: Sum

    def value(self, known: Mapping[str, float]) -> float:
        return {"min": min, "max": max}[self.function](known[self.symbol], self.other.value(known))


Right = Sum | Nearness | Limited
Equations = dict[str, Right]


@dataclass(frozen=True)
class Section:
    title: str
    equations: Equations
    is_matrix: bool = False
    """Whether each equation is a row of one matrix product."""


class Notation:
    """Plain text. LaTeX and spreadsheet formulas override what they write differently."""

    times = " × "
    space = " "

    def number(self, value: float) -> str:
        return f"{value + 0.0:.15g}"

    def symbol(self, name: str) -> str:
        return name

    def filled(self, name: str, fill: float) -> str:
        return f"{self.operator('ifmissing')}({self.symbol(name)}, {self.number(fill)})"

    def call(self, function: Map | None, argument: str) -> str:
        return written(function, argument)

    def squared(self, argument: str) -> str:
        return f"({argument})^2"

    def operator(self, name: str) -> str:
        return name

    def expression(self, right: Right) -> str:
        if isinstance(right, Limited):
            arguments = f"{self.symbol(right.symbol)}, {self.expression(right.other)}"
            return f"{self.operator(right.function)}({arguments})"
        if isinstance(right, Sum):
            return self.call(right.function, self._sum(right.terms, right.constant))
        gaps = (
            self._sum([Term(1.0, name)], -centre).replace(BREAK, self.space) for name, centre in right.vector
        )
        distance = f"{BREAK}+{self.space}".join(map(self.squared, gaps))
        return self.call(_EXP, f"-{self.number(right.gamma)}{self.times}({distance})")

    def _sum(self, terms: list[Term], constant: float) -> str:
        parts = []
        for term in terms:
            value = self.symbol(term.symbol) if term.fill is None else self.filled(term.symbol, term.fill)
            factor = "" if abs(term.factor) == 1 else self.number(abs(term.factor)) + self.times
            parts.append((term.factor < 0, factor + value))
        if constant:
            parts.append((constant < 0, self.number(abs(constant))))
        (negative, first), *rest = parts
        return (
            "-" * negative
            + first
            + "".join(f"{BREAK}{'+-'[minus]}{self.space}{text}" for minus, text in rest)
        )


def lines(expression: str, terms: int) -> list[str]:
    parts = expression.split(BREAK)
    return [" ".join(parts[start : start + terms]) for start in range(0, len(parts), terms)]


def sections(model: Model) -> list[Section]:
    names = symbols(model)
    taken = set(names.values())
    kernel_names = (name for number in count(1) if (name := f"K{number}") not in taken)
    return [section for layer in layers(model) for section in _layer_sections(layer, names, kernel_names)]


def _layer_sections(layer: Layer, names: dict[int, str], kernel_names: Iterator[str]) -> Iterator[Section]:
    reads, writes = ([names[value] for value in values] for values in (layer.reads, layer.writes))
    stage = layer.stage
    rights: list[Sum]
    if isinstance(stage, Scale):
        fills = [None] * len(reads) if stage.fill is None else stage.fill.tolist()
        terms = map(Term, stage.gain.tolist(), reads, fills)
        rights = [Sum([term], offset) for term, offset in zip(terms, stage.offset.tolist(), strict=True)]
    elif isinstance(stage, Map):
        rights = [Sum([Term(1.0, name)], function=stage) for name in reads]
    else:
        assert isinstance(stage, Dense | Kernel)
        if isinstance(stage, Kernel):
            near: Equations = {
                next(kernel_names): Nearness(stage.gamma, list(zip(reads, vector, strict=True)))
                for vector in stage.vectors.tolist()
            }
            yield Section("Nearness to each support vector", near)
            reads = list(near)
        rights = [
            Sum(list(map(Term, weights, reads)), bias, layer.activation)
            for weights, bias in zip(stage.weights.T.tolist(), stage.bias.tolist(), strict=True)
        ]
    title = "Weighted sum" if isinstance(stage, Kernel) else layer.title
    yield Section(title, dict(zip(writes, rights, strict=True)), isinstance(stage, Dense) and len(writes) > 1)


def interval_sections(model: Model) -> list[Section]:
    names, found = symbols(model), []
    for output, value in zip(model.outputs, model.results, strict=True):
        if interval := output.interval:
            name, bounds = names[value], Equations()
            for bound in interval.ends:
                line = Sum([Term(_short(bound.gain), name)], _short(bound.offset))
                bounds[f"{name}.{bound.side}"] = Limited(bound.limit, name, line) if bound.limit else line
            found.append(Section(f"Prediction interval, {interval.level * 100:g} %", bounds))
    return found


def _short(value: float) -> float:
    return float(f"{value:.{_INTERVAL_DIGITS}g}")
