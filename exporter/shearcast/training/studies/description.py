"""Descriptive statistics and correlations."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from shearcast.tables import Dataset
from shearcast.training import checks
from shearcast.training.studies.base import Study, require_at_least
from shearcast.training.studies.drawing import BLUE, Plot, label, one_above_another, panels, rows_for

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_DRAWN = 16


def describe(dataset: Dataset) -> Study:
    """Of the inputs and targets, on the rows that a model would be trained on."""
    data = pd.concat([dataset.inputs, dataset.targets], axis=1)
    require_at_least(2, "a number of usable rows", len(data))
    pearson, spearman = data.corr(), data.rank().corr()
    statistics = {
        "Rows": data.count(),
        "Min": data.min(),
        "Q1": data.quantile(0.25),
        "Median": data.median(),
        "Q3": data.quantile(0.75),
        "Max": data.max(),
        "Mean": data.mean(),
        "SD": data.std(),
        "CV [%]": 100 * data.std() / data.mean().abs().replace(0, np.nan),
        "Skewness": data.skew(),
        "Excess kurtosis": data.kurt(),
    }
    findings = []
    for target in dataset.targets:
        strongest = spearman[target][list(dataset.inputs)].dropna().sort_values(key=abs, ascending=False)[:3]
        listed = [f"{name} {pearson[target][name]:+.2f} ({rank:+.2f})" for name, rank in strongest.items()]
        findings += [
            f"Strongest correlations with {target}, Pearson (Spearman): {', '.join(listed)}."
        ] * bool(listed)

    # The targets, and the inputs that go most closely with them.
    closeness = spearman[list(dataset.targets)].abs().max(axis=1).fillna(0)
    drawn = data.columns[data.columns.isin(closeness.nlargest(_MOST_DRAWN).index)]
    if len(drawn) < data.shape[1]:
        findings.append(f"The plot shows {len(drawn)} of the {data.shape[1]} columns.")
    heights = (1.6 * rows_for(len(drawn)), 1.5 + 0.45 * len(drawn))
    return Study(
        _with_names(pd.DataFrame(statistics)),
        {"pearson": _with_names(pearson), "spearman": _with_names(spearman)},
        findings,
        Plot(partial(_draw, data[drawn], pearson.loc[drawn, drawn], heights), sum(heights)),
        [*dataset.notes, *checks.far_out_values(dataset)],
    )


def _with_names(table: pd.DataFrame) -> pd.DataFrame:
    return table.reset_index(names="Column", allow_duplicates=True)


def _draw(data: pd.DataFrame, pearson: pd.DataFrame, heights: tuple[float, float], figure: "Figure") -> None:
    top, bottom = one_above_another(figure, heights)
    names = [label(name, 22) for name in data]
    for axes, name, values in zip(panels(top, len(names)), names, data.T.to_numpy(), strict=True):
        axes.hist(values, bins=20, color=BLUE)
        axes.set_xlabel(name)
    top.supylabel("Rows", size="medium")
    axes = bottom.subplots()
    axes.imshow(pearson, cmap="RdBu", vmin=-1, vmax=1, aspect="auto")
    axes.set_xticks(range(len(names)), names, rotation=90 if len(names) > 6 else 0)
    axes.set_yticks(range(len(names)), names)
    axes.set_title("Pearson correlation")
    axes.spines[:].set_visible(False)
    for (row, column), value in np.ndenumerate(pearson):
        text, colour = "" if np.isnan(value) else f"{value:.2f}", "white" if abs(value) > 0.6 else "black"
        axes.text(column, row, text, ha="center", va="center", color=colour, in_layout=False)
