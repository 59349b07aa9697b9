"""The one split rule: a forest's splits, moved from the signals it reads to the values they come from."""

from dataclasses import replace

import numpy as np

from shearcast.errors import UnsupportedError
from shearcast.importers.bisection import LARGEST, crossing
from shearcast.importers.features import Feature
from shearcast.importers.signals import TO_FLOAT32, Blank, Result, Signal, Source
from shearcast.model import Array, Forest
from shearcast.model.forest import LEAF

_ROUNDING = 1e-12
"""How far two ways of computing a value in float64 may differ, as a share of its size."""


def fold(
    forest: Forest, signals: tuple[Signal, ...], features: dict[Source, Feature]
) -> tuple[Forest, list[Source | Result]]:
    """The same forest on the origins of the signals that it splits, and those origins."""
    origins: dict[Source | Result, int] = {}
    columns, threshold = forest.feature.copy(), forest.threshold.copy()
    left, right = forest.left.copy(), forest.right.copy()
    missing_left = np.zeros(len(columns), dtype=bool)
    sets: dict[tuple[int, ...], int] = {}
    set_of = np.full(len(columns), -1)

    by_column = forest.splits[np.argsort(forest.feature[forest.splits], kind="stable")]
    used, starts = np.unique(forest.feature[by_column], return_index=True)
    for index, nodes in zip(used, np.split(by_column, starts)[1:], strict=True):
        signal = signals[index]
        feature = features[signal.origin] if isinstance(signal.origin, Source) else None
        columns[nodes] = origins.setdefault(signal.origin, len(origins))
        if feature is None:
            refuse_sentinels(signal)
        else:
            missing_left[nodes] = _gap_goes_left(forest, nodes, signal, feature)
        if feature is not None and feature.labels is not None:
            codes = np.array(list(feature.input.categories.values()))
            sides = forest.goes_left(nodes[:, None], signal.exact(feature.labels)[None, :])
            set_of[nodes] = [sets.setdefault(tuple(sorted(codes[s].tolist())), len(sets)) for s in sides]
            threshold[nodes] = 0.0
            continue
        threshold[nodes] = _thresholds(signal, threshold[nodes])
        if not signal.rises:
            left[nodes], right[nodes], missing_left[nodes] = right[nodes], left[nodes], ~missing_left[nodes]

    folded = replace(
        forest,
        width=max(len(origins), 1),
        feature=np.where(forest.feature == LEAF, LEAF, columns),
        threshold=threshold,
        left=left,
        right=right,
        missing_left=missing_left,
        category_set=set_of if sets else None,
        category_sets=tuple(sets),
    )
    return folded, list(origins) or [next(iter(features))]


def _thresholds(signal: Signal, levels: Array) -> Array:
    if isinstance(signal.origin, Result) and TO_FLOAT32 not in signal.operations:
        # A threshold may be a training value itself, which rounding must not push over it.
        finite = np.abs(levels) < LARGEST
        levels = levels + finite * _ROUNDING * np.abs(levels[finite]).max(initial=0.0)
    distinct, places = np.unique(levels, return_inverse=True)
    found = crossing(signal, distinct)
    # Only a gap takes the other side of these, even where the signal overflows.
    found = np.where(np.abs(distinct) == LARGEST, distinct if signal.rises else -distinct, found)
    return found[places]


def _gap_goes_left(forest: Forest, nodes: Array, signal: Signal, feature: Feature) -> Array:
    column = feature.input
    if not (column.allow_missing or column.missing_band):
        return np.zeros(len(nodes), dtype=bool)
    gap = np.array([feature.gap], dtype=float if feature.labels is None else object)
    sides = forest.goes_left(nodes, signal.exact(gap))
    if column.missing_band:
        marked = forest.goes_left(nodes, signal.exact(np.array(column.missing_band[:1])))
        if (sides != marked).any():
            options = " and ".join(op.option for op in signal.operations if isinstance(op, Blank))
            raise UnsupportedError(
                f"Column {column.name!r} has two kinds of gap that the model treats differently: "
                f"NaN, and the value marked by {options or 'another part of the model'}. Use one of them."
            )
    return sides


def refuse_sentinels(signal: Signal) -> None:
    for operation in signal.operations:
        if isinstance(operation, Blank):
            raise UnsupportedError(f"{operation.option} is supported on inputs, not on computed values.")
