"""Lower a program to float or double: for boards with an FPU, and models too steep for 32-bit integers."""

import math
from typing import Any

import numpy as np

from shearcast.backends.c import literals
from shearcast.backends.c.body import Body, Lowered, Weights
from shearcast.backends.c.layers import Layer, Neurons, Radial, Read, Result, Sums, Trees
from shearcast.backends.c.leaves import Leaves
from shearcast.model import Array, Map

_EXPRESSIONS = {
    "tanh": "tanh_real(z)",
    "relu": "z < 0 ? 0 : z",
    "exp": "exp_real(z)",
    "log": "log_real(z)",
    "power": "power_real(z, {})",
    "signed_square": "z * (z < 0 ? -z : z)",
}


def constants(number: str) -> dict[str, Any]:
    """What the generated exp and log need. They are our own so that the C depends on no library."""
    is_float = number == "float"
    exp_terms, log_terms = (8, 5) if is_float else (14, 11)
    ln2_head = 0.693145751953125  # few enough bits that its product with a whole number is exact
    return {
        "exp_series": [literals.real(1 / math.factorial(n), number) for n in reversed(range(exp_terms))],
        "log_series": [literals.real(2 / (2 * n + 1), number) for n in reversed(range(log_terms))],
        "ln2": literals.real(math.log(2), number),
        "ln2_head": literals.real(ln2_head, number),
        "ln2_tail": literals.real(1.4286068203094173e-06, number),
        "log2_e": literals.real(1 / math.log(2), number),
        "root_2": literals.real(math.sqrt(2), number),
        "half": literals.real(0.5, number),
        "word": "uint32_t" if is_float else "uint64_t",
        "fraction_bits": 23 if is_float else 52,
        "bias": 127 if is_float else 1023,
        "exp_limit": 87 if is_float else 708,
    }


class FloatingPoint:
    def __init__(self, body: Body, leaves: dict[Trees, Leaves], rows: Array) -> None:
        self.body, self.leaves, self.rows = body, leaves, rows
        self.type: Any = np.float32 if body.number == "float" else np.float64
        self.values: dict[Read | Layer, Array] = {}

    def lower(self) -> Lowered:
        with np.errstate(all="ignore"):
            if self.body.program.reads:
                self._reads()
            for layer in self.body.program.layers:
                match layer:
                    case Neurons():
                        self.values[layer] = self._neurons(layer)
                    case Radial():
                        self.values[layer] = self._radial(layer)
                    case Trees():
                        self.values[layer] = self._trees(layer)
            return Lowered(
                self.body, np.column_stack([self._output(i) for i in range(len(self.body.program.outcomes))])
            )

    def _real(self, value: float) -> str:
        return literals.real(value, self.body.number)

    def _reads(self) -> None:
        fills = []
        for read in self.body.program.reads:
            fill = 1.0 if read.fill is None else read.fill
            column = np.append(self.rows[:, read.input], fill)
            x = np.where(np.isnan(column), fill, column).astype(self.type)
            x = np.log(x + read.shift) if read.log else x
            self.values[read] = x[:-1, None]
            fills.append(self._real(x[-1]))
        self.body.add_reads(self._read, [None] * len(fills), fills)

    def _read(self, read: Read, given: str, _: None) -> str:
        value = given if self.body.number == "float" else f"as_typed({given})"
        return f"log_real({value}{self._plus(read.shift)})" if read.log else value

    def _plus(self, constant: float) -> str:
        return f" {'-' if constant < 0 else '+'} {self._real(abs(constant))}" if constant else ""

    def _sums(self, name: str, sums: Sums, about: str, **context: Any) -> Array:
        self.body.add_sums(name, sums, Weights(sums.weights, sums.bias), about, **context)
        total = np.tile(sums.bias.astype(self.type), (len(self.rows), 1))
        for source, weights in zip(sums.sources, sums.weights.astype(self.type), strict=True):
            column = (
                self.values[source.layer][:, [source.position]]
                if isinstance(source, Result)
                else self.values[source]
            )
            total += column * weights
        return total

    def _neurons(self, layer: Neurons) -> Array:
        count = len(layer.sums.bias)
        expression = _EXPRESSIONS[layer.function].format(layer.degree)
        z = self._sums(self.body.name(layer), layer.sums, layer.title, target=None, expression=expression)
        if layer.function == "tanh":
            return np.sign(z) * (1 - 2 / (np.exp(2 * np.abs(z)) + 1))
        return Map(layer.function, count, layer.degree).apply(z)

    def _radial(self, layer: Radial) -> Array:
        name = self.body.name(layer)
        z = self._sums(f"{name}_point", layer.sums, "Scaled inputs", target=None, expression="z")
        self.body.add_radial(name, layer.vectors, layer.weights, bits=None)
        total = np.zeros((len(z), layer.weights.shape[1]), dtype=self.type)
        for vector, weights in zip(
            layer.vectors.astype(self.type), layer.weights.astype(self.type), strict=True
        ):
            total += np.outer(np.exp(-((z - vector) ** 2).sum(axis=1)), weights)
        return total

    def _trees(self, layer: Trees) -> Array:
        name, leaves = self.body.name(layer), self.leaves[layer]
        x = np.empty((len(self.rows), layer.forest.width))
        x[:, list(layer.inputs)] = self.rows[:, list(layer.inputs.values())]
        if layer.computed:
            about = "The values that the trees split on"
            x[:, layer.computed] = self._sums(
                f"{name}_values", layer.sums, about, target=None, expression="z"
            )
        self.body.add(
            "trees",
            name=name,
            layer=layer,
            cast=f"({self.body.number})",
            gain=self._real(leaves.unit),
            unit=leaves.unit,
        )
        return leaves.total(x).astype(self.type) * self.type(leaves.unit)

    def _output(self, index: int) -> Array:
        outcome, expression = self.body.program.outcomes[index], "z"
        if outcome.exp:
            expression = f"{'-' * (outcome.gain < 0)}exp_real(z){self._plus(outcome.offset)}"
        if self.body.number == "double":
            expression = f"(float)({expression})" if outcome.exp else "(float)z"
        context = {"target": f"outputs[{self.body.names.outputs[index]}]", "expression": expression}
        z = self._sums(
            f"output{index + 1}", outcome.sums, f"Output {index + 1}", may_overflow=True, **context
        )
        return (outcome.gain * np.exp(z) + outcome.offset if outcome.exp else z)[:, 0].astype(float)
