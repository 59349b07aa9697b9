"""The statements of the predict function: what the integer and floating-point lowerings have in common."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from shearcast.backends.c import literals
from shearcast.backends.c.bitstream import ShortWeights
from shearcast.backends.c.curves import Curve
from shearcast.backends.c.layers import Layer, Program, Read, Result, Source, Sums
from shearcast.backends.c.names import Names
from shearcast.backends.text import render
from shearcast.model import Array

_UNROLL_UP_TO = 16
_BYTES_PER_TERM, _BYTES_PER_LAYER = 12, 160


class Run(NamedTuple):
    """Sources that lie side by side in one array."""

    array: str
    start: int
    length: int
    first_weight: int


class Weights(NamedTuple):
    """Of a layer's sums, in the numbers that the C holds."""

    weights: Array
    bias: Array
    short: ShortWeights | None = None


@dataclass
class Body:
    program: Program
    names: Names
    fast: bool
    number: str
    """The C type of the values between layers: int32_t, float or double."""
    tables: list[str] = field(default_factory=list)
    statements: list[str] = field(default_factory=list)
    curves: dict[str, Curve] = field(default_factory=dict)
    estimated_bytes: int = 0

    @property
    def total_bytes(self) -> int:
        return self.estimated_bytes + sum(4 * curve.rows.size for curve in self.curves.values())

    def name(self, layer: Layer) -> str:
        return f"layer{self.program.layers.index(layer) + 1}"

    def add(self, template: str, **context: Any) -> None:
        text = render(f"c/{template}.c.j2", number=self.number, fast=self.fast, **context)
        self.statements.append(text.rstrip("\n"))
        self.estimated_bytes += _BYTES_PER_LAYER

    def add_table(self, name: str, values: Array, about: str) -> None:
        self.tables.append(f"/* {about} */\n{literals.table(name, values, self.number)}")
        self.estimated_bytes += values.size * (8 if self.number == "double" else 4)

    def add_reads(
        self, convert: Callable[[Read, str, Any], str], arguments: list[Any], fills: list[str]
    ) -> None:
        """Fill x[]. `convert` writes a read, given the C for its input and for its argument."""
        reads, values = self.program.reads, []
        for read, argument, fill in zip(reads, arguments, fills, strict=True):
            given = f"inputs[{self.names.inputs[read.input]}]"
            value = convert(read, given, argument)
            values.append(value if read.fill is None else f"is_nan({given}) ? {fill} : {value}")
        alike = [reads[0]._replace(input=index, fill=None) for index in range(len(reads))]
        if self.fast or len(reads) < 3 or list(reads) != alike:
            self.add("reads", values=values, count=len(reads), each=None)
            self.estimated_bytes += 48 * len(reads)
            return
        argument = arguments[0]
        if len(set(arguments)) > 1:
            argument = "input_tops[i]"
            about = "For each input, a biased float exponent that no accepted value reaches."
            self.tables.append(
                f"/* {about} */\n{literals.table('input_tops', np.array(arguments), 'uint8_t')}"
            )
        self.add("reads", values=None, count=len(reads), each=convert(reads[0], "inputs[i]", argument))

    def add_sums(self, name: str, sums: Sums, table: Weights, about: str, **context: Any) -> None:
        """A loop over weighted sums. `context` gives the `target` and the `expression` in z for each."""
        weights, bias, short = table
        runs, count = self._runs(sums.sources), len(bias)
        is_square = count > 1 and len(runs) == 1 and weights.shape == (count, count) and not short
        diagonal = is_square and np.count_nonzero(weights) == np.count_nonzero(np.diag(weights))
        if short:
            self.add_table(
                f"{name}_biases", bias, f"{about}: its biases, then its weights of {short.bits} bits each."
            )
            self.tables += short.definitions(name)
            self.estimated_bytes += short.bytes
        else:
            rows = np.column_stack([bias, np.diag(weights) if diagonal else weights.T])
            self.add_table(f"{name}_weights", rows, f"{about}: each row is a bias, then weights.")
        unroll = _UNROLL_UP_TO if self.fast else 1
        self.estimated_bytes += sum(_BYTES_PER_TERM * min(run.length, unroll + 2) for run in runs)
        context |= {"count": count, "runs": runs, "diagonal": diagonal, "unroll": unroll, "short": short}
        self.add("sums", name=name, about=about, **context)

    def add_radial(self, name: str, vectors: Array, weights: Array, **context: Any) -> None:
        about = "Each row is a support vector's coordinates, then its weight for each result."
        self.add_table(f"{name}_vectors", np.column_stack([vectors, weights]), about)
        count, width = vectors.shape
        unrolled = self.fast and width <= _UNROLL_UP_TO
        self.estimated_bytes += _BYTES_PER_TERM * width * unrolled
        self.add(
            "radial",
            name=name,
            count=count,
            width=width,
            results=weights.shape[1],
            unrolled=unrolled,
            **context,
        )

    def _runs(self, sources: tuple[Source, ...]) -> list[Run]:
        runs: list[Run] = []
        for number, source in enumerate(sources):
            if isinstance(source, Result):
                array, index = self.name(source.layer), source.position
            else:
                array, index = "x", self.program.reads.index(source)
            if runs and runs[-1].array == array and runs[-1].start + runs[-1].length == index:
                runs[-1] = runs[-1]._replace(length=runs[-1].length + 1)
            else:
                runs.append(Run(array, index, 1, number + 1))
        return runs


@dataclass(frozen=True, eq=False)
class Lowered:
    body: Body
    outputs: Array
    """What this arithmetic gives for the trial rows: bit for bit in fixed point, closely otherwise."""
