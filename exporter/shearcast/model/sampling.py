"""The domain every artifact must accept, and seeded rows over it."""

import numpy as np

from shearcast.model.arrays import Array
from shearcast.model.columns import Input
from shearcast.model.model import Model
from shearcast.model.numbers import FLOAT32, SPREADSHEET, TYPED


def domain(column: Input) -> tuple[float, float]:
    """The training range widened by its own width each side. Beyond it an artifact may refuse."""
    if column.categories:
        return min(column.categories.values()), max(column.categories.values())
    width = (column.high - column.low) or abs(column.high) or 1.0
    low = column.low - width
    if column.floor is not None:
        # A logarithm has no bound near its floor, so on that side the widening is by ratio.
        near, far = column.low - column.floor, column.high - column.floor
        # Near a floor other than zero, a float32 input no longer fixes the logarithm well.
        low = max(low, column.floor + near * (1 / 16 if column.floor else min(near / far, 1 / 16)))
    low, high = SPREADSHEET.nearest(np.array([low, column.high + width]))  # 26.2, not 26.200000000000003
    return TYPED.down(low), TYPED.up(high)


def draw(column: Input, count: int, rng: np.random.Generator, limits: tuple[float, float]) -> Array:
    """Values between `limits`, none missing. A logged input is spread over its decades too."""
    if column.categories:
        return rng.choice(list(column.categories.values()), count).astype(float)
    values = rng.uniform(*limits, count)
    if column.floor is not None:
        near, far = np.log(np.subtract(limits, column.floor))
        by_ratio = column.floor + np.exp(rng.uniform(near, far, count))
        values = np.where(rng.random(count) < 0.5, by_ratio, values)
    return values


def draw_in_range(column: Input, count: int, rng: np.random.Generator) -> Array:
    """Every other value is from around the quartiles, where the samples are."""
    values = draw(column, count, rng, (column.low, column.high))
    if column.quartiles:
        first, _, third = column.quartiles
        usual = np.clip([2 * first - third, 2 * third - first], column.low, column.high)
        values[::2] = draw(column, len(values[::2]), rng, tuple(usual))
    return values


def spread_rows(model: Model, count: int) -> Array:
    """Rows on which to measure a back end's rounding: the stored probes inside the domain, then `count` more.

    Half of those are in the training range and half anywhere in the domain, its corners included. All are
    decimals that a float32 prints as, and the model gives a number for each.
    """
    rng = np.random.default_rng(0)
    columns = []
    for column in model.inputs:
        limits = domain(column)
        inside = draw_in_range(column, count // 2, rng)
        anywhere = draw(column, count - count // 2, rng, limits)
        anywhere[::8] = rng.choice(limits, len(anywhere[::8]))
        values = np.concatenate([inside, anywhere])
        columns.append(np.where(column.allow_missing & (rng.random(count) < 0.1), np.nan, values))
    rows = np.column_stack(columns)
    if model.probes is not None:
        rows = np.vstack([model.probes.rows[in_domain(model, model.probes.rows)], rows])
    rows = FLOAT32.nearest(rows)
    return rows[(np.abs(model.evaluate(rows).values) < np.finfo(np.float32).max).all(axis=1)]


def in_domain(model: Model, rows: Array) -> Array:
    """Per row, whether each input is missing or inside its domain."""
    inside = np.ones(len(rows), dtype=bool)
    for column, values in zip(model.inputs, rows.T, strict=True):
        low, high = domain(column)
        inside &= ~((values < low) | (values > high)) | column.is_sentinel(values)
    return inside
