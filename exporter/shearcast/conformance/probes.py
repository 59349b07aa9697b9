"""The rows on which a model and its artifacts are compared with the original."""

from collections.abc import Iterator

import numpy as np

from shearcast.conformance.split_probes import split_rows
from shearcast.model import Array, Input, Model
from shearcast.model.numbers import FLOAT32, TYPED, Decimals
from shearcast.model.sampling import domain, draw, draw_in_range

_LABORATORY_ROWS = 200
_WIDE_ROWS = 60
_CORNERS = 32
_LARGEST_ANSWER = 1e30


def generate(model: Model, training_rows: Array | None = None) -> Array:
    """Seeded rows that may be stored with the model. The first are in range and look like a laboratory's."""
    rng = np.random.default_rng(0)
    typical = np.column_stack([_laboratory_values(column, rng) for column in model.inputs])
    blocks = [typical, *_range_rows(model, rng), *_edge_rows(model, typical), *split_rows(model, rng)]
    rows = np.vstack(blocks) + 0.0  # no -0.0, so that equal rows have equal bytes
    rows[np.isnan(rows)] = np.nan
    # With one input there is nothing to hide: its thresholds and range are the model itself.
    private = training_rows if training_rows is not None and len(model.inputs) > 1 else rows[:0]
    both = np.vstack([np.where(np.isnan(private), np.nan, private + 0.0), rows])
    first = np.unique(
        np.ascontiguousarray(both).view(f"V{both.itemsize * both.shape[1]}"), return_index=True
    )[1]
    rows = both[np.sort(first[first >= len(private)])]
    return rows[(np.abs(model.evaluate(rows).values) < _LARGEST_ANSWER).all(axis=1)]


def refused_rows(model: Model, sound_row: Array) -> Array:
    """Rows that must never give a number: `sound_row` with one input spoilt."""
    rows = []
    for index, column in enumerate(model.inputs):
        spoilt = [np.inf, -np.inf] + ([] if column.allow_missing else [np.nan])
        if column.floor is not None:
            spoilt += [TYPED.down(column.floor), TYPED.down(column.floor - 1)]
        if column.categories:
            codes = set(column.categories.values())
            spoilt += [-2.0, min(codes) + 0.5, max(codes) + 1, min(set(range(len(codes) + 1)) - codes)]
        values = np.array(spoilt)
        rows.append(_varied(sound_row[None, :], index, values[~column.is_sentinel(values)]))
    return np.vstack(rows)


def _laboratory_values(column: Input, rng: np.random.Generator) -> Array:
    values = draw_in_range(column, _LABORATORY_ROWS, rng)
    if column.categories:
        return values
    # To a tenth of the step that a person would round to, as in 18.4 % or 2.154 Mg/m3.
    first, _, third = column.quartiles or (column.low, 0, column.high)
    return np.array([column.rounded(value, (third - first) / 10) for value in values])


def _range_rows(model: Model, rng: np.random.Generator) -> Iterator[Array]:
    """Corners of the training range and of the domain, and rows spread over the domain."""
    for limits in ([(c.low, c.high) for c in model.inputs], [domain(c) for c in model.inputs]):
        yield np.column_stack([[*ends, *rng.choice(ends, _CORNERS)] for ends in limits])
    wide = [draw(column, _WIDE_ROWS, rng, domain(column)) for column in model.inputs]
    yield np.column_stack(
        [v if c.categories else TYPED.nearest(v) for c, v in zip(model.inputs, wide, strict=True)]
    )


def _edge_rows(model: Model, typical: Array) -> Iterator[Array]:
    """One input at a time: on and just past each limit, far away, zero, and missing."""
    for index, column in enumerate(model.inputs):
        if column.categories:
            values = [float(code) for code in column.categories.values()]
        else:
            ends = np.array([column.low, column.high, *domain(column)])
            width = ends[3] - ends[2]
            far = Decimals(2).nearest(ends[:2, None] + np.outer([-width, width], [3, 1000])).ravel()
            values = [*ends, *far, 0.0, *FLOAT32.around(ends)[1], *-FLOAT32.around(-ends)[1]]
        if column.missing_band:
            values += TYPED.nearest(np.full(4, np.mean(column.missing_band))).tolist()
        values += [np.nan] * 8 * column.allow_missing
        yield _varied(np.roll(typical, 17 * index, axis=0), index, np.array(values))
    yield np.where([column.allow_missing for column in model.inputs], np.nan, typical[:4])


def _varied(base: Array, index: int, values: Array) -> Array:
    rows = np.resize(base, (len(values), base.shape[1]))
    rows[:, index] = values
    return rows
