"""The Model and its reference prediction."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from shearcast.files import PathLike
from shearcast.model.arrays import Array, require, set_array
from shearcast.model.columns import Input, Output, Status
from shearcast.model.forest import Forest
from shearcast.model.rows import as_matrix
from shearcast.model.size import require_within_limits
from shearcast.model.stages import Dense, Kernel, Scale, Stage

TOLERANCE = 1e-5
_VALUES_PER_BLOCK = 1 << 19  # bounds the memory of a prediction, and keeps it in cache


@dataclass(frozen=True, eq=False)
class Step:
    """A stage and the values it reads. Values are numbered: the inputs, then each step's results."""

    stage: Stage
    reads: tuple[int, ...]

    @cached_property
    def columns(self) -> slice | tuple[int, ...]:
        """`reads` as an index that copies nothing where they lie side by side."""
        run = range(self.reads[0], self.reads[0] + len(self.reads))
        return slice(run.start, run.stop) if tuple(self.reads) == tuple(run) else self.reads


@dataclass(frozen=True, eq=False)
class Probes:
    """Rows with the original estimator's answers. NaN in a row is a missing input."""

    rows: Array
    answers: Array

    def __post_init__(self) -> None:
        set_array(self, "answers", (len(set_array(self, "rows", (None, None), gaps=True)), None))


@dataclass(frozen=True, eq=False)
class Prediction:
    values: Array
    """[rows, outputs]; NaN where the row is refused."""
    status: Array
    """A Status for each row."""


@dataclass(frozen=True, eq=False)
class Model:
    """Inputs, a straight line of array steps, and the values among their results that are the outputs.

    Any step may read any earlier value, so one model holds several chains and can join them.
    """

    inputs: tuple[Input, ...]
    outputs: tuple[Output, ...]
    steps: tuple[Step, ...]
    results: tuple[int, ...]
    """The number of the value that is each output."""
    provenance: dict[str, Any] = field(default_factory=dict)
    """Plain JSON data about where the model came from. No prediction depends on it."""
    probes: Probes | None = None
    """Generated rows, stored with the model."""
    training_probes: Probes | None = None
    """The training rows. They are checked while the model is in memory, and never stored."""

    def __post_init__(self) -> None:
        stages = [step.stage for step in self.steps]
        require_within_limits(
            len(self.inputs),
            nodes=sum(len(stage.feature) for stage in stages if isinstance(stage, Forest)),
            weights=sum(stage.weights.size for stage in stages if isinstance(stage, Dense | Kernel))
            + sum(stage.vectors.size for stage in stages if isinstance(stage, Kernel)),
        )
        for kind, columns in [("input", self.inputs), ("output", self.outputs)]:
            names = [column.name for column in columns]
            require(names, f"a model needs at least one {kind}")
            twice = [name for name, count in Counter(names).items() if count > 1]
            require(not twice, f"more than one {kind} is named {', '.join(map(repr, twice))}")
        for number, (step, writes) in enumerate(self.wiring()):
            self._check_step(step, writes.start, f"step {number} ({type(step.stage).__name__})")
        cautions, name = self.provenance.get("cautions", []), self.provenance.get("name", "")
        require(
            isinstance(cautions, list | tuple) and isinstance(name, str), "its cautions or name are not text"
        )
        require(len(self.results) == len(self.outputs), "each output needs one result")
        computed = range(len(self.inputs), self.value_count)
        require(all(value in computed for value in self.results), "an output is not the result of a step")
        for probes in filter(None, (self.probes, self.training_probes)):
            widths = (probes.rows.shape[1], probes.answers.shape[1])
            require(widths == (len(self.inputs), len(self.outputs)), "the probes do not match the columns")

    def _check_step(self, step: Step, available: int, where: str) -> None:
        stage = step.stage
        require(stage.width_in and stage.width_out, f"{where} is empty")
        require(len(step.reads) == stage.width_in, f"{where} needs {stage.width_in} values to read")
        require(all(0 <= value < available for value in step.reads), f"{where} reads a value not yet made")
        raw = [self.inputs[value] for value in step.reads if value < len(self.inputs)]
        if isinstance(stage, Forest):
            # Back ends rely on this: a set is tested exactly where a column holds categories.
            coded = np.array([v < len(self.inputs) and bool(self.inputs[v].categories) for v in step.reads])
            agree = coded[stage.feature[stage.splits]] == stage.is_categorical[stage.splits]
            require(agree.all(), f"{where} splits a category by a threshold, or a number by a set")
        elif isinstance(stage, Scale) and stage.fill is not None:
            require(len(raw) == len(step.reads), f"{where} fills values that are not inputs")
        else:
            gaps = [column.name for column in raw if column.allow_missing or column.missing_band]
            require(not gaps, f"{where} has no rule for a missing {', '.join(gaps)}")

    def wiring(self) -> Iterator[tuple[Step, range]]:
        """Each step, with the numbers of the values it writes."""
        start = len(self.inputs)
        for step in self.steps:
            yield step, range(start, start + step.stage.width_out)
            start += step.stage.width_out

    @cached_property
    def value_count(self) -> int:
        return len(self.inputs) + sum(step.stage.width_out for step in self.steps)

    def predict(self, rows: Any) -> Array:
        """Shape [rows] for one output, else [rows, outputs]. A refused row gives NaN."""
        values = self._run(rows, with_range=False).values
        return values[:, 0] if len(self.outputs) == 1 else values

    def evaluate(self, rows: Any) -> Prediction:
        """The outputs, and for each row whether it is in range, outside it or refused."""
        return self._run(rows, with_range=True)

    @np.errstate(all="ignore")
    def _run(self, rows: Any, with_range: bool) -> Prediction:
        matrix = as_matrix(rows, self.inputs)
        values = np.empty((len(matrix), len(self.outputs)))
        status = np.zeros(len(matrix), dtype=np.int8)
        has_rules = any(column.categories or column.floor is not None for column in self.inputs)
        for start in range(0, len(matrix), self._block_rows):
            span = slice(start, start + self._block_rows)
            block = np.asfortranarray(matrix[span])
            if with_range or has_rules or not np.isfinite(block).all():
                status[span] = self.input_status(block).max(axis=1)
            values[span] = self.trace(block)[:, self.results]
        status[~np.isfinite(values).all(axis=1)] = Status.REFUSED
        values[status == Status.REFUSED] = np.nan
        return Prediction(values, status)

    def input_status(self, matrix: Array) -> Array:
        """A Status for every cell."""
        return np.array([column.status(x) for column, x in zip(self.inputs, matrix.T, strict=True)]).T

    def trace(self, matrix: Array, stop: int | None = None) -> Array:
        """Every numbered value for each row, or those below `stop`, with no check of the inputs."""
        values = np.empty((len(matrix), self.value_count), order="F")
        values[:, : len(self.inputs)] = matrix
        for index, column in enumerate(self.inputs):
            if column.missing_band:
                values[column.is_sentinel(values[:, index]), index] = np.nan
        with np.errstate(all="ignore"):
            for step, writes in self.wiring():
                if stop is not None and writes.start >= stop:
                    break
                values[:, writes.start : writes.stop] = step.stage.apply(values[:, step.columns])
        return values[:, :stop]

    @cached_property
    def _block_rows(self) -> int:
        widths = [len(step.stage.vectors) for step in self.steps if isinstance(step.stage, Kernel)]
        return max(16, _VALUES_PER_BLOCK // max([32, self.value_count, *widths]))

    def allowed_error(self, reference: Array) -> Array:
        """The contract's tolerance for each of the [rows, outputs] reference values."""
        return TOLERANCE * np.maximum(np.abs(reference), [output.magnitude for output in self.outputs])

    def error_share(self, values: Array, reference: Array) -> Array:
        """Each error as a share of its tolerance: above 1 fails. A value that is NaN gives infinity."""
        with np.errstate(all="ignore"):
            share = np.abs(values - reference) / self.allowed_error(reference)
        return np.where(values == reference, 0.0, np.where(np.isnan(share), np.inf, share))

    @cached_property
    def fingerprint(self) -> str:
        """A short hash of everything that decides a prediction."""
        from shearcast.model import file

        return file.fingerprint(self)

    def save(self, path: PathLike) -> None:
        from shearcast.model import file

        file.save(self, path)
