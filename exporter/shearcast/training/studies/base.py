"""What the studies share: their result, their rows, and how they spread their work."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from shearcast.errors import ShearcastError
from shearcast.progress import Progress
from shearcast.tables import Dataset
from shearcast.training import checks
from shearcast.training.recipes.base import Sample
from shearcast.training.studies.drawing import Plot
from shearcast.training.workers import spread

MOST_ROWS = 2000
"""A study repeats its fits hundreds of times, so from a larger table it takes a sample."""
METRIC_TITLES = {
    "r2": "R2",
    "pearson_r": "R",
    "pearson_r2": "Pearson R2",
    "rmse": "RMSE",
    "mae": "MAE",
    "vaf": "VAF [%]",
    "relative_error": "relative error [%]",
}


@dataclass(frozen=True, eq=False)
class Study:
    table: pd.DataFrame
    """The result at a glance."""
    details: dict[str, pd.DataFrame]
    """Further tables, by name."""
    findings: list[str]
    plot: Plot
    notes: Sequence[str] = ()
    """What was done to the data, and what looks wrong in it."""


@dataclass(frozen=True, eq=False)
class Subject:
    """One target of a dataset, ready to be fitted."""

    sample: Sample
    inputs: list[str]
    target: str
    splitting: str
    """Which rows stay together, such as "grouped by Site"."""
    notes: list[str]


def subject_of(dataset: Dataset, target: str | None, seed: int) -> Subject:
    """`target` is a heading, and may be None when the dataset has only one."""
    headings = list(dataset.targets)
    if target is None and len(headings) == 1:
        target = headings[0]
    if target is None or target not in headings:
        raise ShearcastError(f"Name the target to study: one of {', '.join(headings)}.")
    notes = list(dataset.notes)
    dataset = checks.usable(dataset, notes)
    notes += checks.far_out_values(dataset)
    groups, splitting = checks.row_groups(dataset, [])
    sample = Sample(dataset.inputs.to_numpy(float), dataset.targets[target].to_numpy(float), groups)
    if len(sample) > MOST_ROWS:
        notes.append(f"The study used a random {MOST_ROWS:,} of the {len(sample):,} rows, to save time.")
    return Subject(sample.at_most(MOST_ROWS, seed), list(dataset.inputs), target, splitting, notes)


def run_all(
    function: Callable[..., Any], calls: list[tuple[Any, ...]], activity: str, progress: Progress
) -> list[Any]:
    progress(activity, 0.0)
    results = []
    for result in spread(function, calls):
        results.append(result)
        progress(activity, len(results) / len(calls))
    return results


def require_at_least(least: int, what: str, *counts: int) -> None:
    if not counts or min(counts) < least:
        raise ShearcastError(f"A study needs {what} of {least} or more.")
