"""Which inputs an extreme learning machine can do without: backward elimination by Monte Carlo trials."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from shearcast.errors import ShearcastError
from shearcast.model import Array
from shearcast.progress import Progress, silent
from shearcast.tables import Dataset
from shearcast.training.elm import monte_carlo
from shearcast.training.recipes.base import Sample
from shearcast.training.scaling import far_out
from shearcast.training.studies.base import Study, Subject, require_at_least, run_all, subject_of
from shearcast.training.studies.drawing import (
    BLUE,
    GREY,
    ORANGE,
    Plot,
    label,
    one_above_another,
    whole_numbers,
)
from shearcast.training.workers import workers

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Scores = dict[str, Array]
"""R, RMSE and MAE -> the held-out value in each run."""

_VOTERS = ("Mean R", "Best R", "Mean RMSE", "Best RMSE", "Mean MAE", "Best MAE")


@dataclass(frozen=True, eq=False)
class _Round:
    removed: str
    votes: int
    left: list[int]
    scores: Scores


def backward_elimination(
    dataset: Dataset,
    target: str | None = None,
    *,
    neurons: int = 20,
    runs: int = 1000,
    seed: int = 0,
    jobs: int = 1,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> Study:
    """Each round tries the inputs without each one in turn, and removes the one that is missed least."""
    subject = subject_of(dataset, target, seed)
    if len(subject.inputs) < 2:
        raise ShearcastError(f"Elimination needs two or more inputs, and has only {subject.inputs[0]}.")
    require_at_least(2, "a number of runs", runs)
    require_at_least(1, "a number of neurons", neurons)

    def trials(choices: list[list[int]], activity: str) -> list[Scores]:
        return run_all(
            elm_scores, [(subject.sample, c, neurons, runs, seed) for c in choices], activity, progress
        )

    left, ballots = list(range(len(subject.inputs))), []
    with workers(jobs, scheduler):
        rounds = [_Round("", 0, left, trials([left], "Trying all the inputs")[0])]
        while len(left) > 1:
            choices = [[other for other in left if other != column] for column in left]
            scores = trials(choices, f"Removing one of {len(left)} inputs")
            ballot = pd.DataFrame(map(_indicators, scores))
            chosen, votes = vote(ballot)
            ballot.insert(0, "Without", [subject.inputs[column] for column in left])
            ballot.insert(0, "Round", len(rounds))
            ballots.append(ballot.assign(Votes=votes))
            rounds.append(
                _Round(subject.inputs[left[chosen]], votes[chosen], choices[chosen], scores[chosen])
            )
            left = choices[chosen]
    return _study(subject, rounds, pd.concat(ballots, ignore_index=True), neurons)


def elm_scores(sample: Sample, columns: list[int], neurons: int, runs: int, seed: int) -> Scores:
    scores = monte_carlo(sample.X[:, columns], sample.y, neurons, runs=runs, groups=sample.groups, seed=seed)
    return {"R": scores["pearson_r"], "RMSE": scores["rmse"], "MAE": scores["mae"]}


def _indicators(scores: Scores) -> dict[str, float]:
    indicators: dict[str, float] = {}
    for name, values in scores.items():
        best = values.max() if name == "R" else values.min()
        indicators |= {f"Mean {name}": values.mean(), f"SD {name}": values.std(ddof=1), f"Best {name}": best}
    return indicators


def vote(ballot: pd.DataFrame) -> tuple[int, Array]:
    """The position of the row that most indicators find best, and each row's votes. Ties go to mean RMSE."""
    losses = np.column_stack([-ballot[name] if name.endswith(" R") else ballot[name] for name in _VOTERS])
    votes = np.bincount(losses.argmin(axis=0), minlength=len(ballot))
    return int(np.lexsort((ballot["Mean RMSE"], -votes))[0]), votes


def convergence(values: Array) -> Array:
    """The mean of the first n runs as a share of the mean of all, for each n."""
    means = values.cumsum() / np.arange(1, len(values) + 1)
    return means / (means[-1] or np.nan)


def _study(subject: Subject, rounds: list[_Round], ballots: pd.DataFrame, neurons: int) -> Study:
    table = pd.DataFrame(
        {"Round": number, "Removed": round_.removed, "Votes": f"{round_.votes} of 6" if number else ""}
        | {"Inputs left": len(round_.left)}
        | {name: value for name, value in _indicators(round_.scores).items() if not name.startswith("Best")}
        for number, round_ in enumerate(rounds)
    )
    best = int(table["Mean RMSE"].argmin())
    curves = pd.DataFrame({name: convergence(values) for name, values in rounds[best].scores.items()})
    curves.insert(0, "Runs", curves.index + 1)
    runs, settled = len(curves), max(curves["Runs"][(curves["RMSE"] - 1).abs() > 0.01], default=0) + 1
    order = [round_.removed for round_ in rounds[1:]] + [subject.inputs[rounds[-1].left[0]]]
    findings = [
        f"Scores of {subject.target} by {neurons} neurons, on the held-out 30 % of {runs:,} "
        f"splits {subject.splitting}.",
        f"From least to most needed: {', '.join(order)}.",
        f"The mean RMSE is lowest with {', '.join(subject.inputs[column] for column in rounds[best].left)}. "
        "The same splits chose those inputs, so their score flatters them.",
        f"Their running mean RMSE stays within 1 % of its last value from run {settled:,} on."
        + (" That is late: use more runs." if settled > runs / 2 else ""),
    ]
    findings += [
        f"{name} may rank too low: the ELM scales it by its range, which its far-out values stretch."
        for name, cells in zip(subject.inputs, far_out(subject.sample.X).T, strict=True)
        if cells.any()
    ]
    plot = Plot(partial(_draw, table, curves, best, subject.target), 4.2 + 0.32 * len(table))
    return Study(table, {"votes": ballots, "convergence": curves}, findings, plot, subject.notes)


def _draw(table: pd.DataFrame, curves: pd.DataFrame, best: int, target: str, figure: "Figure") -> None:
    top, bottom = one_above_another(figure, (figure.get_figheight() - 2.8, 2.8))
    top.suptitle(f"Held-out scores of {label(target, 60)} as inputs are removed (mean and SD)", size="medium")
    row = top.subplots(1, 3, sharey=True)
    lower = bottom.subplots()
    for axes, name, colour in zip(row, ("R", "RMSE", "MAE"), (BLUE, ORANGE, GREY), strict=True):
        axes.errorbar(
            table[f"Mean {name}"],
            table["Round"],
            xerr=table[f"SD {name}"],
            fmt="o-",
            color=colour,
            elinewidth=0.8,
        )
        axes.axhspan(best - 0.4, best + 0.4, color="0.93", zorder=0)
        axes.set_xlabel(name)
        lower.plot(curves["Runs"], curves[name], color=colour, label=name, linewidth=1.2)
    row[0].set_yticks(table["Round"], ["all inputs", *(label(f"− {name}") for name in table["Removed"][1:])])
    row[0].invert_yaxis()
    lower.axhspan(0.99, 1.01, color="0.93", zorder=0, label="±1 %")
    lower.set(
        title="Convergence for the shaded set of inputs", xlabel="Runs", ylabel="Running mean / final mean"
    )
    lower.set_ylim(0.85, 1.15)
    lower.legend(ncols=4)
    whole_numbers(lower)
