"""Studies that vary one setting and repeat a fit on random splits: neurons, training share, population."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit
from sklearn.tree import DecisionTreeRegressor

from shearcast.errors import ShearcastError
from shearcast.model import Array
from shearcast.progress import Progress, silent
from shearcast.tables import Dataset
from shearcast.training.metrics import all_metrics
from shearcast.training.recipes import RECIPES
from shearcast.training.recipes.base import Options, Sample
from shearcast.training.splits import random_splits
from shearcast.training.studies.base import (
    METRIC_TITLES,
    Study,
    Subject,
    require_at_least,
    run_all,
    subject_of,
)
from shearcast.training.studies.drawing import BLUE, ORANGE, Plot, label, whole_numbers
from shearcast.training.studies.elimination import elm_scores
from shearcast.training.workers import workers

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_TREES = 100  # as in scikit-learn's default forest
_ANY_FLASH = 2**40


def neuron_count(
    dataset: Dataset,
    target: str | None = None,
    *,
    recipe: str = "elm",
    neurons: Sequence[int] | None = None,
    runs: int | None = None,
    seed: int = 0,
    jobs: int = 1,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> Study:
    """The held-out scores of "elm" or "bpnn" by the size of its hidden layer. Defaults are its paper's."""
    subject = subject_of(dataset, target, seed)
    paper = _paper_settings(recipe, ("elm", "bpnn"), subject)
    sizes = sorted(set(paper["neurons"] if neurons is None else neurons))
    runs = paper["repeats"] if runs is None else runs
    require_at_least(1, "numbers of neurons", *sizes)
    splits = _splits(subject, 0.7, runs, seed)
    with workers(jobs, scheduler):
        if recipe == "elm":
            calls = [(subject.sample, list(range(len(subject.inputs))), size, runs, seed) for size in sizes]
            scores = pd.concat(map(pd.DataFrame, run_all(elm_scores, calls, "Fitting networks", progress)))
        else:
            scores, _ = _networks(subject, recipe, [paper | {"neurons": n} for n in sizes], splits, progress)
    return _sweep(subject, "Neurons", sizes, scores, f"{RECIPES[recipe].title}, on 70/30 splits")


def training_share(
    dataset: Dataset,
    target: str | None = None,
    *,
    percents: Sequence[int] = range(30, 91, 10),
    runs: int = 20,
    seed: int = 0,
    jobs: int = 1,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> Study:
    """The scores of a default random forest by the share of rows that it is trained on."""
    subject, percents = subject_of(dataset, target, seed), sorted(set(percents))
    if not percents or percents[0] < 1 or percents[-1] > 99:
        raise ShearcastError("A training share must be from 1 to 99 percent.")
    calls = [
        (subject.sample, *split) for share in percents for split in _splits(subject, share / 100, runs, seed)
    ]
    with workers(jobs, scheduler):
        scores = pd.DataFrame(run_all(_forest_scores, calls, "Growing forests", progress))
    return _sweep(
        subject, "Training share [%]", percents, scores, f"random forest of {_TREES} trees, on splits"
    )


def population_size(
    dataset: Dataset,
    target: str | None = None,
    *,
    recipe: str = "wdo-ann",
    sizes: Sequence[int] = (10, 25, 50, 75, 100, 200, 300, 400, 500),
    iterations: int = 1000,
    runs: int = 3,
    seed: int = 0,
    jobs: int = 1,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> Study:
    """The scores of "wdo-ann" or "sfla-ann", without a polish, by the size of the optimiser's population."""
    subject, sizes = subject_of(dataset, target, seed), sorted(set(sizes))
    paper = _paper_settings(recipe, ("wdo-ann", "sfla-ann"), subject)
    require_at_least(1, "populations", *sizes)
    require_at_least(1, "a number of iterations", iterations)
    candidates = [paper | {"population": size, "iterations": iterations} for size in sizes]
    with workers(jobs, scheduler):
        scores, losses = _networks(subject, recipe, candidates, _splits(subject, 0.8, runs, seed), progress)
    curves = pd.DataFrame(np.reshape(losses, (len(sizes), runs, -1)).mean(axis=1).T, columns=map(str, sizes))
    method = f"{RECIPES[recipe].title} for {iterations:,} iterations, on 80/20 splits"
    return _sweep(subject, "Population", sizes, scores, method, curves.reset_index(names="Iteration"))


def _paper_settings(recipe: str, allowed: tuple[str, ...], subject: Subject) -> Options:
    if recipe not in allowed:
        raise ShearcastError(f"This study is of the recipe {' or '.join(allowed)}, not {recipe!r}.")
    defaults = RECIPES[recipe].defaults("paper", len(subject.inputs))
    # A recipe lists the values to search; where there is one, it is the setting.
    return {name: v[0] if isinstance(v, tuple) and len(v) == 1 else v for name, v in defaults.items()}


def _splits(subject: Subject, share: float, runs: int, seed: int) -> list[tuple[Array, int]]:
    """Each run's training rows and seed. Every value of a setting gets the same, for a fair comparison."""
    require_at_least(2, "a number of runs", runs)
    rng = np.random.default_rng(seed)
    seeds = rng.integers(2**31, size=runs).tolist()
    return list(zip(random_splits(subject.sample.groups, share, runs, rng), seeds, strict=True))


def _networks(
    subject: Subject,
    recipe: str,
    candidates: list[Options],
    splits: list[tuple[Array, int]],
    progress: Progress,
) -> tuple[pd.DataFrame, list[Array]]:
    calls = [(subject.sample, *split, recipe, settings) for settings in candidates for split in splits]
    scores, losses = zip(*run_all(_network_scores, calls, "Fitting networks", progress), strict=True)
    return pd.DataFrame(scores), list(losses)


def _network_scores(
    sample: Sample, training: Array, seed: int, recipe: str, settings: Options
) -> tuple[dict[str, float], Array]:
    network = RECIPES[recipe].fit(sample.take(np.flatnonzero(training)), settings, seed, _ANY_FLASH).estimator
    return _scores(sample.y, network.predict(sample.X), training), network.loss_curve_


def _forest_scores(sample: Sample, training: Array, seed: int) -> dict[str, float]:
    """Bags the trees itself: RandomForestRegressor spends much of its time on copying and checking."""
    X, random = np.ascontiguousarray(sample.X, dtype=np.float32), np.random.RandomState(seed)
    tree, rows, predicted = (
        DecisionTreeRegressor(random_state=random),
        np.flatnonzero(training),
        np.zeros(len(X)),
    )
    for _ in range(_TREES):
        weights = np.bincount(rows[random.randint(len(rows), size=len(rows))], minlength=len(X)).astype(float)
        predicted += tree.fit(X, sample.y, weights, check_input=False).tree_.predict(X).ravel() / _TREES
    return _scores(sample.y, predicted, training)


def _scores(measured: Array, predicted: Array, training: Array) -> dict[str, float]:
    return {
        prefix + METRIC_TITLES[name]: value
        for prefix, rows in [("", ~training), ("training ", training)]
        for name, value in all_metrics(measured[rows], predicted[rows]).items()
    }


def _sweep(
    subject: Subject,
    setting: str,
    values: Sequence[int],
    scores: pd.DataFrame,
    method: str,
    curves: pd.DataFrame | None = None,
) -> Study:
    """`scores` has a row for each run of the first value, then of the second, and so on."""
    runs = len(scores) // len(values)
    scores = scores.reset_index(drop=True)
    scores.insert(0, setting, np.repeat(values, runs))
    grouped = scores.groupby(setting)
    columns: dict[str, pd.Series] = {}
    for name in ("R", "RMSE", "MAE"):
        columns |= {f"Mean {name}": grouped[name].mean(), f"SD {name}": grouped[name].std()}
    columns |= {
        f"Mean {name}": grouped[name].mean() for name in ("training R", "training RMSE") if name in scores
    }
    table = pd.DataFrame(columns).reset_index()

    best = int(table["Mean RMSE"].argmin())
    errors = scores["RMSE"].to_numpy().reshape(len(values), runs)
    excess = errors - errors[best]
    # A paired t-test at 5 %.
    close = excess.mean(axis=1) <= stdtrit(runs - 1, 0.975) * excess.std(axis=1, ddof=1) / np.sqrt(runs)
    rivals = [str(value) for value, tied in zip(values, close, strict=True) if tied and value != values[best]]
    findings = [
        f"Held-out scores of {subject.target}, over {runs:,} runs each: {method} {subject.splitting}.",
        f"{setting}: the mean RMSE is lowest at {values[best]}."
        + (f" These runs cannot tell that from {', '.join(rivals)}." if rivals else ""),
    ]
    details = {"runs": scores} | ({} if curves is None else {"convergence": curves})
    plot = Plot(partial(_draw, scores, setting, subject.target, curves), 3.2 if curves is None else 6.4)
    return Study(table, details, findings, plot, subject.notes)


def _draw(
    scores: pd.DataFrame, setting: str, target: str, curves: pd.DataFrame | None, figure: "Figure"
) -> None:
    names: list[Any] = ["R", "RMSE", "MAE"]
    grid = figure.subplot_mosaic([names] if curves is None else [names, ["curves"] * 3])
    figure.suptitle(f"Scores of {label(target, 60)} (mean and SD)", size="medium")
    grouped = scores.groupby(setting)
    means, spreads = grouped.mean(), grouped.std()
    for name in names:
        for column, rows, colour in [(name, "held out", BLUE), (f"training {name}", "training", ORANGE)]:
            if column in means:
                grid[name].errorbar(
                    means.index,
                    means[column],
                    spreads[column],
                    fmt="o-",
                    color=colour,
                    label=rows,
                    elinewidth=0.8,
                )
        grid[name].set(xlabel=setting, ylabel=name)
        whole_numbers(grid[name])
    figure.legend(*grid["R"].get_legend_handles_labels(), loc="outside upper right", ncols=2)
    if curves is not None:
        _draw_curves(grid["curves"], curves, setting)


def _draw_curves(axes: "Axes", curves: pd.DataFrame, setting: str) -> None:
    from matplotlib import colormaps

    values = curves.columns[1:]
    for value, colour in zip(values, colormaps["viridis"](np.linspace(0.9, 0, len(values))), strict=True):
        axes.plot(curves["Iteration"], curves[value], color=colour, label=value, linewidth=1.2)
    axes.set(xlabel="Iteration", ylabel="Mean training RMSE")
    # The first few iterations lie far above the rest, and would flatten them.
    later = curves[values][len(curves) // 50 :].to_numpy()
    margin = 0.05 * np.ptp(later) or 1.0
    axes.set_ylim(later.min() - margin, later.max() + margin)
    axes.legend(title=setting, ncols=3)
    whole_numbers(axes)
