"""What is wrong or suspicious in a table, found before training on it."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from shearcast.errors import ShearcastError
from shearcast.model import Array
from shearcast.tables import Dataset
from shearcast.training.metrics import pearson_r
from shearcast.training.scaling import far_out
from shearcast.training.splits import group_codes

LEAST_ROWS = 20
"""The fewest whose residuals can bound a 90 % interval."""
_FEW_ROWS = 50
_FEW_GROUPS = 5
_LARGEST_VALUE = 1e15
_TELLTALE_CORRELATION = 0.98
_SHOWN = 3


def usable(dataset: Dataset, notes: list[str]) -> Dataset:
    """The dataset, or an error if no model can be made from it and measured."""
    rows = len(dataset.targets)
    if rows < LEAST_ROWS:
        lost = f" ({len(dataset.left_out)} more were left out)" if dataset.left_out else ""
        raise ShearcastError(
            f"{dataset.source} has {rows} usable rows{lost}. It takes at least {LEAST_ROWS} to fit a model "
            "and measure how wrong it is."
        )
    for heading, column in [*dataset.inputs.items(), *dataset.targets.items()]:
        if (huge := np.flatnonzero(~(column.abs() <= _LARGEST_VALUE))).size:
            place, value = dataset.places[huge[0]], column.iloc[huge[0]]
            raise ShearcastError(
                f"{dataset.source}, {place}: {heading} is {value:g}, which is no measurement."
            )
    if rows < _FEW_ROWS:
        notes.append(f"With only {rows} rows, the measured accuracy is itself rough.")
    return dataset


def row_groups(dataset: Dataset, notes: list[str]) -> tuple[Array, str]:
    """The codes of the rows that must stay together, and that rule in words."""
    rows, name = len(dataset.targets), dataset.group_name
    if dataset.groups is None:
        # A row entered twice must not be tested against its own copy.
        table = np.hstack([dataset.inputs, dataset.targets])
        return group_codes(np.unique(table, axis=0, return_inverse=True)[1], rows), "of shuffled rows"
    codes = group_codes(dataset.groups, rows)
    if (count := codes.max() + 1) < _FEW_GROUPS:
        notes.append(f"{name} has only {count} values, so the accuracy and interval for a new one are rough.")
    return codes, f"grouped by {name}"


def far_out_values(dataset: Dataset) -> Iterator[str]:
    for heading, column in [*dataset.inputs.items(), *dataset.targets.items()]:
        values = column.to_numpy()
        far = far_out(values)
        if far.any():
            rows = np.flatnonzero(far)
            worst = rows[np.argsort(-np.abs(values[rows] - np.median(values)), kind="stable")[:_SHOWN]]
            shown = ", ".join(f"{values[row]:g} ({dataset.places[row]})" for row in worst)
            more = f" and {len(rows) - _SHOWN} more" if len(rows) > _SHOWN else ""
            rest = f"{values[~far].min():g} to {values[~far].max():g}"
            yield f"Check {heading}: far outside the rest ({rest}) but kept: {shown}{more}."


def telltale_inputs(dataset: Dataset) -> Iterator[str]:
    """Inputs that rise or fall with a target almost exactly, as one worked out from it would."""

    def forms(table: pd.DataFrame) -> Array:
        values = table.to_numpy()
        # One far-out row would make any two columns look correlated.
        return np.array(
            [np.where(far_out(values), np.median(values, axis=0), values).T, table.rank().to_numpy().T]
        )

    inputs = forms(dataset.inputs)
    for target in dataset.targets:
        strength = np.abs(pearson_r(forms(dataset.targets[[target]]), inputs)).max(axis=0)
        for heading, correlation in zip(dataset.inputs, strength, strict=True):
            if correlation >= _TELLTALE_CORRELATION:
                yield (
                    f"{heading} all but determines {target} (correlation {correlation:.3f}). If it comes "
                    "from the same test, the accuracy is an illusion: leave it out with --inputs."
                )
