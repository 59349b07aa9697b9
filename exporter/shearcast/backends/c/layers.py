"""A model's steps regrouped as the C computes them, whatever the arithmetic.

Scale and Dense steps cost nothing until a function or an output needs their result, so any run of them
becomes one weighted sum.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from shearcast.model import Array, Dense, Forest, Kernel, Map, Model, Scale


class Read(NamedTuple):
    """A numeric input, or the natural logarithm of that input plus `shift`."""

    input: int
    fill: float | None = None
    log: bool = False
    shift: float = 0.0


@dataclass(frozen=True)
class Result:
    """One of the values that a layer leaves in its array."""

    layer: "Layer"
    position: int


Source = Read | Result
_Value = tuple[dict[Source, float], float]  # terms and a constant


@dataclass(frozen=True, eq=False)
class Sums:
    """sources @ weights + bias."""

    sources: tuple[Source, ...]
    weights: Array
    bias: Array

    def scaled(self, gain: float, offset: float | Array = 0.0) -> "Sums":
        return Sums(self.sources, self.weights * gain, self.bias * gain + offset)


@dataclass(frozen=True, eq=False)
class Neurons:
    """A function of each sum: tanh, relu, exp, log, power or signed_square."""

    sums: Sums
    function: str
    degree: int = 1

    @property
    def title(self) -> str:
        return f"A {self.function.replace('_', ' ')} layer of {len(self.sums.bias)}".replace("A e", "An e")


@dataclass(frozen=True, eq=False)
class Radial:
    """exp(-|sums - vector|^2) for each vector, @ weights."""

    sums: Sums
    vectors: Array
    weights: Array

    @cached_property
    def largest_partial_sum(self) -> Array:
        """For each result, a bound on the sum over any first few vectors, at any point.

        A sum of kernels nowhere exceeds its norm in the kernel's own space, sqrt(w'Kw). Weights of both
        signs make that far less than their total size.
        """
        squared = largest = np.zeros(self.weights.shape[1])
        for count, (vector, weight) in enumerate(zip(self.vectors, self.weights, strict=True)):
            earlier = np.exp(-((self.vectors[:count] - vector) ** 2).sum(axis=1)) @ self.weights[:count]
            squared = squared + weight * (weight + 2 * earlier)
            largest = np.maximum(largest, squared)
        return np.sqrt(largest)


@dataclass(frozen=True, eq=False)
class Trees:
    """A forest's leaves added up, without its base."""

    step: int
    forest: Forest
    inputs: dict[int, int]
    """Forest column -> the model input that it reads as it is."""
    sums: Sums
    """The forest's other columns, in order."""

    @property
    def computed(self) -> list[int]:
        return [column for column in range(self.forest.width) if column not in self.inputs]


Layer = Neurons | Radial | Trees


@dataclass(frozen=True, eq=False)
class Outcome:
    """An output: one sum, or gain * exp(sum) + offset, which spans too many decades for fixed point."""

    sums: Sums
    exp: bool = False
    gain: float = 1.0
    offset: float = 0.0


@dataclass(frozen=True, eq=False)
class Program:
    reads: tuple[Read, ...]
    layers: tuple[Layer, ...]
    outcomes: tuple[Outcome, ...]

    @property
    def trees(self) -> list[Trees]:
        return [layer for layer in self.layers if isinstance(layer, Trees)]


def regroup(model: Model) -> Program:
    values: list[_Value] = [({Read(index): 1.0}, 0.0) for index in range(len(model.inputs))]
    layers: list[Layer] = []

    def results(layer: Layer, constants: Array, gain: float = 1.0) -> list[_Value]:
        layers.append(layer)
        return [({Result(layer, position): gain}, constant) for position, constant in enumerate(constants)]

    for number, step in enumerate(model.steps):
        read = [values[value] for value in step.reads]
        match stage := step.stage:
            case Scale():
                if stage.fill is not None:
                    read = [
                        _filled(model, *pair) for pair in zip(step.reads, stage.fill.tolist(), strict=True)
                    ]
                values += map(_scaled, read, stage.gain, stage.offset)
            case Dense():
                values += _mixed(read, stage)
            case Map(function="log") if all(map(_is_plain_input, read)):
                values += map(_logged, read)
            case Map(function="logistic"):
                values += results(Neurons(_sums(read).scaled(0.5), "tanh"), np.full(len(read), 0.5), 0.5)
            case Map():
                values += results(Neurons(_sums(read), stage.function, stage.degree), np.zeros(len(read)))
            case Kernel():
                gain, centre = np.sqrt(stage.gamma), stage.vectors.mean(axis=0)
                vectors = (stage.vectors - centre) * gain
                values += results(
                    Radial(_sums(read).scaled(gain, -centre * gain), vectors, stage.weights), stage.bias
                )
            case Forest():
                inputs = {
                    column: value for column, value in enumerate(step.reads) if value < len(model.inputs)
                }
                computed = _sums([value for column, value in enumerate(read) if column not in inputs])
                values += results(Trees(number, stage, inputs, computed), np.array([stage.base]))
    return _without_dead_layers(layers, tuple(_outcome(values[result]) for result in model.results))


def _filled(model: Model, index: int, fill: float) -> _Value:
    column = model.inputs[index]
    return {Read(index, fill if column.allow_missing or column.missing_band else None): 1.0}, 0.0


def _scaled(value: _Value, gain: float, offset: float) -> _Value:
    return {source: weight * gain for source, weight in value[0].items()}, value[1] * gain + offset


def _mixed(read: list[_Value], stage: Dense) -> list[_Value]:
    rows: dict[Source, Array] = {}
    for (terms, _), weights in zip(read, stage.weights, strict=True):
        for source, weight in terms.items():
            rows[source] = rows.get(source, 0.0) + weight * weights
    constants = np.array([constant for _, constant in read]) @ stage.weights + stage.bias
    return [
        ({source: row[j] for source, row in rows.items()}, constant) for j, constant in enumerate(constants)
    ]


def _is_plain_input(value: _Value) -> bool:
    (source, weight), *others = value[0].items()
    return not others and isinstance(source, Read) and not source.log and weight > 0


def _logged(value: _Value) -> _Value:
    """Taken straight from the float's bits, a logarithm is as exact for 0.001 as for 1,000."""
    ((source, weight),) = value[0].items()
    assert isinstance(source, Read)
    return {source._replace(log=True, shift=float(value[1] / weight)): 1.0}, float(np.log(weight))


def _sums(values: list[_Value]) -> Sums:
    rows: dict[Source, Array] = {}
    for column, (terms, _) in enumerate(values):
        for source, weight in terms.items():
            if source not in rows:
                rows[source] = np.zeros(len(values))
            rows[source][column] = weight
    weights = np.array(list(rows.values())).reshape(len(rows), len(values))
    return Sums(tuple(rows), weights, np.array([constant for _, constant in values]))


def _outcome(value: _Value) -> Outcome:
    (source, gain), *others = value[0].items()
    if not others and gain and isinstance(source, Result):
        layer, column = source.layer, [source.position]
        if isinstance(layer, Neurons) and layer.function == "exp":
            exponent = replace(
                layer.sums, weights=layer.sums.weights[:, column], bias=layer.sums.bias[column]
            )
            return Outcome(
                exponent.scaled(1.0, np.log(abs(gain))), True, float(np.sign(gain)), float(value[1])
            )
    return Outcome(_sums([value]))


def _without_dead_layers(layers: list[Layer], outcomes: tuple[Outcome, ...]) -> Program:
    needed = [source for outcome in outcomes for source in outcome.sums.sources]
    live: list[Layer] = []
    for layer in reversed(layers):
        if any(isinstance(source, Result) and source.layer is layer for source in needed):
            live.insert(0, layer)
            needed = [*layer.sums.sources, *needed]
    reads = tuple(dict.fromkeys(source for source in needed if isinstance(source, Read)))
    return Program(reads, tuple(live), outcomes)
