"""How a model's prediction depends on each input: importance and partial dependence."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from shearcast.model import Array, Input, Model, Status
from shearcast.model.rows import as_matrix
from shearcast.training.studies.base import Study, require_at_least
from shearcast.training.studies.drawing import BLUE, GREY, Plot, label, one_above_another, panels, rows_for

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_GRID_POINTS = 20
_SHUFFLES = 10
_MOST_BARS = 12
CAVEAT = (
    "This describes the model, not the soil: inputs that go together share their importance, and a curve "
    "passes through combinations of them that may not exist."
)


@dataclass(frozen=True, eq=False)
class Influence:
    model: Model
    change: Array
    """[inputs, outputs]: the mean absolute change in the prediction when that input is shuffled."""
    curves: dict[int, tuple[Array, Array]]
    """Input -> its values, and [values, outputs] of the mean prediction with the input held at each."""

    def ranking(self, output: int) -> list[int]:
        return np.argsort(-self.change[:, output], kind="stable").tolist()

    def plot(self, output: int, most_curves: int) -> Plot:
        shown = self.ranking(output)[:most_curves]
        heights = (0.7 + 0.36 * len(self.change[:_MOST_BARS]), 0.3 + 1.9 * rows_for(len(shown)))
        return Plot(partial(self._draw, output, shown, heights), sum(heights))

    def _draw(self, output: int, shown: list[int], heights: tuple[float, float], figure: "Figure") -> None:
        inputs, heading = self.model.inputs, label(self.model.outputs[output].heading, 50)
        top, bottom = one_above_another(figure, heights)
        bars, ranking = top.subplots(), self.ranking(output)[:_MOST_BARS][::-1]
        bars.barh(range(len(ranking)), self.change[ranking, output], height=0.7, color=BLUE)
        bars.set_yticks(range(len(ranking)), [label(inputs[index].heading, 40) for index in ranking])
        bars.set_xlabel(f"Mean change in {heading} when the input is shuffled")
        bottom.supylabel(f"Mean predicted {label(heading, 20)}", size="medium")
        for axes, index in zip(panels(bottom, len(shown), sharey=True), shown, strict=True):
            values, means = self.curves[index]
            if inputs[index].categories:
                axes.plot(means[:, output], "o", color=BLUE)
                names = [label(name, 12) for name in _as_written(inputs[index], values)]
                axes.set_xticks(range(len(names)), names, rotation=30, ha="right")
            else:
                axes.plot(values, means[:, output], "-" if len(values) > 5 else "o-", color=BLUE)
            axes.set_xlabel(label(inputs[index].heading, 24))
            axes.grid(axis="y", color=GREY, alpha=0.2)


def measure(model: Model, rows: Array, most_rows: int, most_curves: int, seed: int = 0) -> Influence:
    """On a sample of `rows`, which the model must accept, with curves for each output's strongest inputs."""
    rng = np.random.default_rng(seed)
    sample = rows[rng.permutation(len(rows))[:most_rows]]

    def predict_with(index: int, values: Array) -> Array:
        """[sets, rows, outputs], with that input replaced by each of the [sets, rows] `values`."""
        varied = np.tile(sample, (len(values), 1, 1))
        varied[:, :, index] = values
        return model.evaluate(varied.reshape(-1, rows.shape[1])).values.reshape(len(values), len(sample), -1)

    usual = model.evaluate(sample).values
    donors = rows[rng.integers(len(rows), size=(_SHUFFLES, len(sample)))]
    change = [
        np.nanmean(np.abs(predict_with(i, donors[..., i]) - usual), axis=(0, 1)) for i in range(rows.shape[1])
    ]
    influence = Influence(model, np.array(change), {})
    for index in sorted(
        {i for output in range(len(model.outputs)) for i in influence.ranking(output)[:most_curves]}
    ):
        values = _grid(model.inputs[index], rows[:, index])
        influence.curves[index] = values, np.nanmean(predict_with(index, values[:, None]), axis=1)
    return influence


def _grid(column: Input, values: Array) -> Array:
    """Even steps over the middle 90 % of the values, or the values themselves if they are few."""
    if column.categories:
        return np.array(list(column.categories.values()), dtype=float)
    values = values[~(np.isnan(values) | column.is_sentinel(values))]
    distinct = np.unique(values if values.size else [column.low, column.high])
    if len(distinct) <= _GRID_POINTS:
        return distinct
    low, high = np.percentile(values, [5, 95])
    return (
        np.linspace(low, high, _GRID_POINTS)
        if low < high
        else np.linspace(distinct[0], distinct[-1], _GRID_POINTS)
    )


def _as_written(column: Input, values: Array) -> list[Any]:
    return list(column.categories) or values.tolist()


def importance(model: Model, rows: Any, output: int = 0, *, seed: int = 0) -> Study:
    """Of the model's inputs to one of its outputs, on `rows` as `Model.predict` takes them."""
    matrix = as_matrix(rows, model.inputs)
    usable = matrix[model.evaluate(matrix).status != Status.REFUSED]
    require_at_least(2, "a number of rows that the model accepts", len(usable))
    influence = measure(model, usable, 500, len(model.inputs), seed)
    ranking, heading = influence.ranking(output), model.outputs[output].heading
    change = influence.change[ranking, output]
    table = pd.DataFrame(
        {
            "Input": [model.inputs[index].heading for index in ranking],
            f"Mean change in {heading}": change,
            "Share [%]": 100 * change / (change.sum() or 1),
        }
    )
    dependence = pd.DataFrame(
        (model.inputs[index].heading, value, mean)
        for index in ranking
        for values, means in [influence.curves[index]]
        for value, mean in zip(_as_written(model.inputs[index], values), means[:, output], strict=True)
    ).set_axis(["Input", "Value", f"Mean predicted {heading}"], axis=1)
    refused = len(matrix) - len(usable)
    return Study(
        table,
        {"dependence": dependence},
        ["Importance is how far the prediction moves when one input is shuffled among the rows.", CAVEAT],
        influence.plot(output, most_curves=12),
        [f"Left out {refused:,} of {len(matrix):,} rows, which the model refuses."] if refused else [],
    )
