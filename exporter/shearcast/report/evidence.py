"""The plots of a training run."""

import base64
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from shearcast.model import Output
from shearcast.training.result import OutputTraining, Training
from shearcast.training.studies import influence
from shearcast.training.studies.drawing import BLUE, GREY, ORANGE, Plot, label, whole_numbers

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_POINTS = 1000
_INFLUENCE_ROWS = 100
_MOST_CURVES = 6


@dataclass(frozen=True)
class Picture:
    source: str
    """A data URL: as an image, nothing in it can act on the page."""
    caption: str


@dataclass(frozen=True)
class Evidence:
    column: Output
    result: OutputTraining
    fit: Picture
    search: Picture | None
    influence: Picture


def gather(training: Training) -> list[Evidence]:
    model = training.model
    rows = training.dataset.inputs[[column.heading for column in model.inputs]].to_numpy(float)
    measured = influence.measure(model, rows, _INFLUENCE_ROWS, _MOST_CURVES)
    caption = f"Importance and partial dependence of the strongest inputs. {influence.CAVEAT}"
    return [
        Evidence(
            column,
            result,
            _fit(training, index),
            _search(result),
            _picture(measured.plot(index, _MOST_CURVES), caption),
        )
        for index, (column, result) in enumerate(zip(model.outputs, training.outputs, strict=True))
    ]


def _picture(plot: Plot, caption: str) -> Picture:
    return Picture("data:image/svg+xml;base64," + base64.b64encode(plot.render("svg")).decode(), caption)


def _fit(training: Training, index: int) -> Picture:
    count = len(training.held_out)
    shown = np.random.default_rng(0).permutation(count)[:_MOST_POINTS]
    column = training.model.outputs[index]
    measured, predicted, lower, upper = (
        np.asarray(table, dtype=float)[shown, index]
        for table in (training.dataset.targets, training.held_out, training.lower, training.upper)
    )
    inside = (lower <= measured) & (measured <= upper)
    # A model of the logarithm errs by ratios, which only logarithmic axes show evenly.
    by_ratio = training.outputs[index].form in ("log target", "log-log") and predicted.min() > 0

    def draw(figure: "Figure") -> None:
        left, right = figure.subplots(1, 2)
        ends = np.linspace(min(measured.min(), predicted.min()), max(measured.max(), predicted.max()))
        span = np.linspace(predicted.min(), predicted.max())
        for axes, along, offset in [(left, ends, 0.0), (right, span, 1.0)]:
            if column.interval:
                bounds = [bound - offset * along for bound in column.interval.bounds(along)]
                axes.fill_between(
                    along,
                    *bounds,
                    color=BLUE,
                    alpha=0.1,
                    linewidth=0,
                    label=f"{column.interval.level:.0%} interval",
                )
            axes.plot(along, along - offset * along, color=GREY, linewidth=1)
            heights = measured - offset * predicted
            for rows, marker, colour, name in [
                (inside, "o", BLUE, "inside"),
                (~inside, "^", ORANGE, "outside"),
            ]:
                style = {"markersize": 3.5, "markeredgewidth": 0, "alpha": 0.6, "label": name}
                axes.plot(predicted[rows], heights[rows], marker, color=colour, **style)
            axes.set_xlabel(f"Predicted {label(column.heading, 40)}")
        left.set_ylabel(f"Measured {label(column.heading, 40)}")
        right.set_ylabel("Residual: measured − predicted")
        left.legend(loc="lower right")
        if by_ratio:
            left.loglog()
            _plain_log_ticks(left, "xy")
        left.set_ylim(*left.set_xlim())

    sample = f" A random {_MOST_POINTS:,} of the {count:,} rows are shown." if count > _MOST_POINTS else ""
    return _picture(
        Plot(draw, 4.0),
        "Each row was predicted by a model that never saw it. Below the line, the prediction is higher than "
        f"what was measured. The band is the delivered model's interval; each point is marked by one "
        f"sized without its own fold.{sample}",
    )


def _search(result: OutputTraining) -> Picture | None:
    parts = []
    if result.convergence and len(result.convergence.values) > 1:
        parts.append((_draw_convergence, "Convergence: the score at each step of the search."))
    if result.flash_curve:
        parts.append(
            (_draw_flash, "Accuracy against flash: the best forest of each size that the search saw.")
        )
    if not parts:
        return None
    is_log = result.form in ("log target", "log-log")

    def draw(figure: "Figure") -> None:
        for axes, (part, _) in zip(figure.subplots(1, len(parts), squeeze=False)[0], parts, strict=True):
            part(axes, result)

    captions = [caption for _, caption in parts] + ["Scores are of the logarithm."] * is_log
    return _picture(Plot(draw, 2.6), " ".join(captions))


def _draw_convergence(axes: "Axes", result: OutputTraining) -> None:
    curve = result.convergence
    assert curve is not None
    axes.step(range(1, len(curve.values) + 1), curve.values, where="post", color=BLUE)
    axes.set(xlabel=curve.step.capitalize(), ylabel=curve.score[0].upper() + curve.score[1:])
    whole_numbers(axes)


def _draw_flash(axes: "Axes", result: OutputTraining) -> None:
    sizes, errors = np.transpose([(point.flash / 1024, point.rmse) for point in result.flash_curve])
    axes.semilogx(sizes, errors, "o-", color=BLUE)
    axes.axvline(result.flash_budget / 1024, color=ORANGE, linestyle="--", label="budget")
    axes.set(xlabel="Flash [KiB]", ylabel="Cross-validated RMSE")
    axes.legend(frameon=True, framealpha=1, edgecolor="white")
    _plain_log_ticks(axes, "x")


def _plain_log_ticks(axes: "Axes", which: str) -> None:
    """20, 50, 100 in place of powers of ten."""
    from matplotlib.ticker import LogLocator

    for axis in (getattr(axes, f"{name}axis") for name in which):
        axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axis.set_major_formatter("{x:g}")
    axes.minorticks_off()
