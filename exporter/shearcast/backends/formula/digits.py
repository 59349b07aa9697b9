"""The fewest digits with which a printed model still meets the tolerance."""

from dataclasses import fields, replace
from typing import Any

import numpy as np

from shearcast.errors import UnsupportedError
from shearcast.model import Model, Stage
from shearcast.model.numbers import Decimals
from shearcast.model.sampling import spread_rows

_DIGITS = range(6, 16)  # a spreadsheet keeps 15
_SHARE_OF_TOLERANCE = 0.1  # the rest is a margin for rows not tried here


def shorten(model: Model) -> tuple[Model, int]:
    """The model with its constants rounded, and their significant digits."""
    rows = spread_rows(model, 2000)
    if model.probes is not None:
        rows = np.vstack([rows, model.probes.rows])
    exact = model.evaluate(rows).values
    for digits in _DIGITS:
        steps = tuple(replace(step, stage=_rounded(step.stage, Decimals(digits))) for step in model.steps)
        printed = replace(model, steps=steps)
        if model.error_share(printed.evaluate(rows).values, exact).max() <= _SHARE_OF_TOLERANCE:
            return printed, digits
    raise UnsupportedError(
        f"This model's weights cancel so closely that {_DIGITS[-1]} printed digits do not reproduce it. "
        "Leave out the formula format."
    )


def _rounded(stage: Any, grid: Decimals) -> Stage:
    values = {field.name: getattr(stage, field.name) for field in fields(stage)}
    constants = {name: value for name, value in values.items() if isinstance(value, np.ndarray | float)}
    return replace(stage, **{name: grid.nearest(np.asarray(value))[()] for name, value in constants.items()})
