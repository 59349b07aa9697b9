"""Work that a back end can leave out: tests for a NaN that cannot come, and needless affine steps."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from shearcast.model import Array, Dense, Forest, Input, Kernel, Model, Scale, Stage, Step


def may_be_nan(inputs: Sequence[Input], values: Sequence[int]) -> list[bool]:
    """For each numbered value, whether it can be NaN in a row that is not refused."""
    return [v >= len(inputs) or inputs[v].allow_missing or bool(inputs[v].missing_band) for v in values]


def splits_computed_values(model: Model) -> bool:
    """Whether a branch hangs on arithmetic, so that the last digit of a value can change an output."""
    return any(
        isinstance(step.stage, Forest) and max(step.reads) >= len(model.inputs) for step in model.steps
    )


def fuse_affine(model: Model) -> Model:
    """Only for computing with: the result has another fingerprint."""
    if splits_computed_values(model):
        return model
    while (fused := _fuse_one_pair(model)) is not None:
        model = fused
    return model


def _fuse_one_pair(model: Model) -> Model | None:
    for first, (producer, writes) in enumerate(model.wiring()):
        readers = [index for index, step in enumerate(model.steps) if any(v in writes for v in step.reads)]
        if len(readers) != 1 or any(value in writes for value in model.results):
            continue
        reader = model.steps[readers[0]]
        if reader.reads == tuple(writes) and (stage := _compose(producer.stage, reader.stage)):
            steps = list(model.steps)
            steps[readers[0]] = Step(stage, producer.reads)
            del steps[first]
            renumbered = tuple(Step(step.stage, _close_gap(step.reads, writes)) for step in steps)
            return replace(model, steps=renumbered, results=_close_gap(model.results, writes))
    return None


def _close_gap(values: tuple[int, ...], gone: range) -> tuple[int, ...]:
    return tuple(value - len(gone) if value >= gone.stop else value for value in values)


def _compose(first: Stage, second: Stage) -> Stage | None:
    """One stage that does both, where that is no more work than the two."""
    if isinstance(second, Scale):
        gain, offset = second.gain, second.offset
        if isinstance(first, Scale):
            return replace(first, gain=first.gain * gain, offset=first.offset * gain + offset)
        if isinstance(first, Dense | Kernel):
            return replace(first, weights=first.weights * gain, bias=first.bias * gain + offset)
        if isinstance(first, Forest):
            return replace(first, value=first.value * gain, base=float(first.base * gain[0] + offset[0]))
    if isinstance(second, Dense):
        if isinstance(first, Scale) and first.fill is None:
            return Dense(first.gain[:, None] * second.weights, _through(first.offset, second))
        if isinstance(first, Dense | Kernel):
            weights = _product(first.weights, second.weights)
            if weights.size <= first.weights.size + second.weights.size:
                return replace(first, weights=weights, bias=_through(first.bias, second))
    return None


def _through(constant: Array, stage: Dense) -> Array:
    return _product(constant[None, :], stage.weights)[0] + stage.bias


def _product(left: Array, right: Array) -> Array:
    # Not through BLAS, whose last digit depends on the processor and the number of threads.
    return np.einsum("ij,jk->ik", left, right)
