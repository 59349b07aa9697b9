"""Traced signals to a Model's steps: each step once, and none that no output needs."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from shearcast.errors import UnsupportedError
from shearcast.importers.bisection import LARGEST, preimage
from shearcast.importers.features import Feature
from shearcast.importers.folding import fold, refuse_sentinels
from shearcast.importers.signals import (
    IS_MISSING,
    Affine,
    Fill,
    Node,
    Result,
    Signal,
    Signals,
    Source,
    upstream,
)
from shearcast.importers.trees import join, stump
from shearcast.model import Forest, Map, Scale, Stage, Step


def lower(outputs: Signals, features: dict[Source, Feature]) -> tuple[tuple[Step, ...], tuple[int, ...]]:
    """The steps, and the number of the value that is each output."""
    program = _Program(features)
    for node in upstream(outputs, split_on_only=True)[0]:
        program.add_node(node)
    results = program.values_of(outputs)
    return tuple(program.steps), tuple(results)


class _Program:
    def __init__(self, features: dict[Source, Feature]) -> None:
        self.features = features
        self.steps: list[Step] = []
        self.count = len(features)
        self.numbers: dict[Source | Result, int] = {source: n for n, source in enumerate(features)}
        self.made: dict[tuple[object, ...], int] = {}
        """Per-column results by what they are made of, so that chains share a scaler."""

    def add_node(self, node: Node) -> None:
        if isinstance(node.stage, Forest):
            forest, origins = fold(node.stage, node.reads, self.features)
            writes = self.emit(forest, [self.numbers[origin] for origin in origins])
        else:
            writes = self.emit(node.stage, self.values_of(list(node.reads)))
        self.numbers.update({Result(node, column): number for column, number in enumerate(writes)})

    def emit(self, stage: Stage, reads: list[int]) -> range:
        self.steps.append(Step(stage, tuple(reads)))
        self.count += stage.width_out
        return range(self.count - stage.width_out, self.count)

    def values_of(self, signals: Signals) -> list[int]:
        """Carry out what is pending, all columns abreast: a Scale, then a Map, and so on by turns."""
        values, fills, plans = map(list, zip(*map(self._plan, signals), strict=True))
        for turn in range(max(map(len, plans))):
            groups: dict[object, dict[tuple[object, ...], None]] = defaultdict(dict)
            keys = {}
            for column, plan in enumerate(plans):
                fill = fills[column] if turn == 0 else None
                if turn < len(plan) and (plan[turn] != Affine() or fill is not None):
                    key = keys[column] = (values[column], plan[turn], fill)
                    if key not in self.made:
                        # A Scale that fills may read only inputs.
                        groups[plan[turn] if turn % 2 else values[column] < len(self.features)][key] = None
            for group in groups.values():
                self._emit_group(list(group))
            values = [self.made[keys[c]] if c in keys else value for c, value in enumerate(values)]
        return values

    def _emit_group(self, keys: list[tuple[object, ...]]) -> None:
        reads, parts, fills = zip(*keys, strict=True)
        stage: Stage
        if isinstance(parts[0], str):
            stage = Map(parts[0], len(reads))
        elif all(fill is None for fill in fills):
            stage = Scale(*np.array(parts).T)
        else:
            gain, offset = np.array(parts).T
            stage = Scale(gain, offset, np.array([0.0 if fill is None else fill for fill in fills]))
        self.made.update(zip(keys, self.emit(stage, list(reads)), strict=True))

    def _plan(self, signal: Signal) -> tuple[int, float | None, list[Affine | str]]:
        """The value to start from, what fills its gaps, and the affine maps and functions that follow."""
        number = self.numbers[signal.origin]
        if not isinstance(signal.origin, Source):
            refuse_sentinels(signal)
            return number, None, _by_turns(signal.parts)
        feature = self.features[signal.origin]
        if feature.labels is not None or IS_MISSING in signal.operations:
            return self._tabulated(signal, feature), None, []
        return number, _raw_fill(signal, feature), _by_turns(signal.parts)

    def _tabulated(self, signal: Signal, feature: Feature) -> int:
        """A signal with a few values, such as a one-hot column, is a forest with a stump for each."""
        column = feature.input
        samples = np.array([column.high]) if feature.labels is None else feature.labels
        gaps = np.array([feature.gap] * bool(column.allow_missing or column.missing_band), samples.dtype)
        table = signal.exact(np.append(samples, gaps))
        if not np.isfinite(table).all():
            raise UnsupportedError(f"The model makes no number of some values of {column.name!r}.")
        key = (signal.origin, *table.tolist())
        if key not in self.made:
            # The commonest value needs no stump. A gap, which goes right at all of them, must be that one.
            levels, counts = np.unique(table, return_counts=True)
            base = table[-1] if gaps.size else levels[counts.argmax()]
            trees = [stump(LARGEST, level - base, 0.0) for level in levels if level != base]
            if feature.labels is not None:
                codes = np.array(list(column.categories.values()))
                members = [sorted(codes[table[: len(codes)] == level]) for level in levels if level != base]
                trees = [replace(t, codes_going_left={0: m}) for t, m in zip(trees, members, strict=True)]
            self.made[key] = self.emit(join(trees, 1, base), [self.numbers[signal.origin]])[0]
        return self.made[key]


def _by_turns(parts: list[Affine | str]) -> list[Affine | str]:
    """Affine, function, affine, ..., affine, with neighbouring affine maps merged."""
    plan: list[Affine | str] = []
    pending = Affine()
    for part in parts:
        if isinstance(part, str):
            plan += [pending, part]
            pending = Affine()
        else:
            pending = Affine(pending.gain * part.gain, pending.offset * part.gain + part.offset)
    return [*plan, pending]


def _raw_fill(signal: Signal, feature: Feature) -> float | None:
    """The input that gives what a gap gives."""
    column = feature.input
    if not (column.allow_missing or column.missing_band):
        return None
    gap = np.array([feature.gap])
    wanted = signal.exact(gap)[0]
    candidates = [feature.gap]
    for position, operation in enumerate(signal.operations):
        if isinstance(operation, Fill):
            candidates += preimage(signal.before(position), operation.value)[::-1]
    for candidate in candidates:
        if np.isclose(signal.curve(np.array([candidate]))[0], wanted, rtol=1e-7, atol=1e-12):
            return float(candidate)
    raise UnsupportedError(
        f"Column {column.name!r} has gaps, which the model does not fill with a value the column could take."
    )
