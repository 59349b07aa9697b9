"""A column on its way through an estimator: where it came from, and what has been done to it since.

Work on a single column is kept pending, so that a forest can fold it into its thresholds.
"""

import itertools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from shearcast.errors import ShearcastError, UnsupportedError
from shearcast.model import Array, Dense, Forest, Map, Scale, Stage
from shearcast.model.stages import FUNCTIONS


class Affine(NamedTuple):
    gain: float = 1.0
    offset: float = 0.0


@dataclass(frozen=True)
class Curve:
    """A monotone function."""

    exact: Callable[[Array], Array]
    """The library's own arithmetic, bit for bit: thresholds are found with it."""
    parts: tuple[Affine | str, ...] = ()
    """The same but for rounding, as affine maps and rising Map functions."""


@dataclass(frozen=True)
class Fill:
    """A missing value becomes `value`."""

    value: Any

    def exact(self, x: Array) -> Array:
        return np.where(pd.isna(x), np.array(self.value, dtype=x.dtype), x)


@dataclass(frozen=True)
class Blank:
    """`sentinel` becomes a missing value."""

    sentinel: Any
    option: str
    """What asked for it, for messages."""

    def exact(self, x: Array) -> Array:
        return np.where(x == self.sentinel, np.nan, x)


@dataclass(frozen=True)
class Lookup:
    """A label becomes a number."""

    table: dict[str, float]
    missing: float
    column: str

    def exact(self, x: Array) -> Array:
        try:
            return np.array([self.missing if pd.isna(v) else self.table[label_text(v)] for v in x], float)
        except KeyError as error:
            raise ShearcastError(
                f"Column {self.column!r} holds {error.args[0]!r}, which the model was not trained with. "
                f"It knows {', '.join(self.table)}."
            ) from None


Operation = Curve | Fill | Blank | Lookup

TO_FLOAT32 = Curve(lambda x: x.astype(np.float32).astype(float))
IS_MISSING = Curve(lambda x: pd.isna(x).astype(float))


def label_text(label: Any) -> str:
    """One spelling for a label, whether a table holds it as 2, 2.0 or "2"."""
    whole = isinstance(label, float | np.floating | bool | np.bool_) and float(label).is_integer()
    return str(int(label) if whole else label)


@dataclass(eq=False)
class Source:
    """An input column, and what tracing finds out about it."""

    name: str
    dtype_labels: list[Any] | None = None
    """The categories of its pandas dtype in the user's rows."""
    categorical: bool = False
    known_labels: Sequence[Any] = ()
    """The labels as the estimator holds them."""
    needs_category_dtype: bool = False


@dataclass(frozen=True, eq=False)
class Node:
    """A stage that reads signals. A Forest's splits are still as its library has them."""

    stage: Stage
    reads: tuple["Signal", ...]
    serial: int = field(default_factory=itertools.count().__next__)


class Result(NamedTuple):
    node: Node
    column: int


@dataclass(frozen=True, eq=False)
class Signal:
    origin: Source | Result
    operations: tuple[Operation, ...] = ()
    sparse: bool = False
    """Whether it travels in a sparse matrix, whose zeros XGBoost takes for missing values."""

    def then(self, operation: Operation) -> "Signal":
        return replace(self, operations=(*self.operations, operation))

    def before(self, position: int) -> "Signal":
        return replace(self, operations=self.operations[:position])

    def exact(self, values: Array) -> Array:
        """What the estimator makes of these values of the origin: numbers, labels or NaN."""
        with np.errstate(all="ignore"):
            for operation in self.operations:
                takes_labels = operation is IS_MISSING or not isinstance(operation, Curve)
                values = operation.exact(values if takes_labels else self._numbers(values))
        return self._numbers(values)

    def curve(self, values: Array) -> Array:
        """The same for numbers, leaving out the handling of missing values: a monotone function."""
        curves = tuple(operation for operation in self.operations if isinstance(operation, Curve))
        return replace(self, operations=curves).exact(values)

    @property
    def parts(self) -> list[Affine | str]:
        return [part for op in self.operations if isinstance(op, Curve) for part in op.parts]

    @property
    def rises(self) -> bool:
        return sum(part.gain < 0 for part in self.parts if isinstance(part, Affine)) % 2 == 0

    def _numbers(self, values: Array) -> Array:
        try:
            return np.asarray(values, dtype=float)
        except ValueError as error:
            assert isinstance(self.origin, Source)
            raise ShearcastError(
                f"Column {self.origin.name!r} holds text where the model takes numbers ({error})."
            ) from None


Signals = list[Signal]


def through(signals: Signals, *stages: Stage) -> Signals:
    """The signals after a chain of stages."""
    for stage in stages:
        if len(signals) != stage.width_in:
            raise ShearcastError(
                f"Part of the model takes {stage.width_in} columns, but gets {len(signals)}."
            )
        if isinstance(stage, Scale):
            if stage.fill is not None:
                signals = each(signals, map(Fill, stage.fill))
            signals = each(signals, map(affine, stage.gain, stage.offset))
        elif isinstance(stage, Map) and stage.function == "log":
            signals = [signal.then(Curve(FUNCTIONS["log"], ("log",))) for signal in signals]
        else:
            node = Node(stage, tuple(signals))
            signals = [Signal(Result(node, column)) for column in range(stage.width_out)]
    return signals


def unbiased(weights: Any) -> Dense:
    return Dense(weights, np.zeros(len(weights[0])))


def softplus(signal: Signal) -> Signal:
    """log(1 + exp(x)), as relu(x) + log(1 + exp(-|x|)), which cannot overflow."""
    positive = through([signal], Map("relu", 1))
    plus_one = Scale(np.ones(1), np.ones(1))
    rest = through([signal, *positive], unbiased([[1], [-2]]), Map("exp", 1), plus_one, Map("log", 1))
    return through(positive + rest, unbiased([[1], [1]]))[0]


def each(signals: Signals, operations: Iterable[Operation]) -> Signals:
    return [signal.then(operation) for signal, operation in zip(signals, operations, strict=True)]


def affine(gain: float, offset: float) -> Curve:
    gain, offset = float(gain), float(offset)
    return Curve(lambda x: x * gain + offset, (Affine(gain, offset),))


def as_category(signal: Signal, labels: Sequence[Any] = ()) -> Source:
    """Note that the estimator takes this signal for a category, and give the input it comes from."""
    if not isinstance(signal.origin, Source):
        raise UnsupportedError("The model takes a computed value for a category. Only an input can be one.")
    signal.origin.categorical = True
    if len(labels) and not signal.parts:
        signal.origin.known_labels = labels
    return signal.origin


def looked_up(signal: Signal, labels: Sequence[Any], numbers: Iterable[float]) -> Signal:
    """Each label becomes its number. A missing label among them says what a missing value becomes."""
    pairs = list(zip(labels, numbers, strict=True))
    table = {label_text(label): float(number) for label, number in pairs if not pd.isna(label)}
    missing = next((float(number) for label, number in pairs if pd.isna(label)), np.nan)
    source = as_category(signal, [label for label in labels if not pd.isna(label)])
    return signal.then(Lookup(table, missing, source.name))


def pandas_codes(signal: Signal, labels: Sequence[Any]) -> Signal:
    """A column of the category dtype, which the boosting libraries read by position among `labels`."""
    as_category(signal).needs_category_dtype |= not signal.operations
    return looked_up(signal, labels, range(len(labels)))


def upstream(outputs: Signals, *, split_on_only: bool = False) -> tuple[list[Node], Signals]:
    """The nodes behind `outputs` in the order they were made, and all the signals on the way."""
    nodes: set[Node] = set()
    signals = list(outputs)
    for signal in signals:
        if isinstance(signal.origin, Result) and (node := signal.origin.node) not in nodes:
            nodes.add(node)
            if split_on_only and isinstance(node.stage, Forest):
                signals += [node.reads[index] for index in np.unique(node.stage.feature[node.stage.splits])]
            else:
                signals += node.reads
    return sorted(nodes, key=lambda node: node.serial), signals
