"""Choosing and fitting one output's model, from nothing but the rows it is given."""

from dataclasses import dataclass
from itertools import starmap
from typing import Any

import numpy as np

from shearcast.errors import ShearcastError
from shearcast.model import Array
from shearcast.training.metrics import r2, rmse
from shearcast.training.plan import Candidate, Plan
from shearcast.training.recipes.base import Choice, Options, Sample, Task, TooLargeError
from shearcast.training.result import Curve, Entry, FlashPoint
from shearcast.training.splits import assign_folds
from shearcast.training.workers import Spread

MOST_SEARCH_ROWS = 1500
_FINALISTS = 3


@dataclass(frozen=True, eq=False)
class Selected:
    estimator: Any
    candidate: Candidate
    settings: Options
    rows: int
    """How many it was fitted to."""
    leaderboard: tuple[Entry, ...]
    convergence: Curve | None
    flash_curve: tuple[FlashPoint, ...]
    too_large: tuple[str, ...]
    """The recipes that could not meet the flash budget."""


@dataclass(frozen=True, eq=False)
class _Trial:
    candidate: Candidate
    choice: Choice
    gain: float = 1.0
    entry: Entry | None = None

    @property
    def error(self) -> float:
        return self.entry.rmse if self.entry else 0.0


def select(plan: Plan, sample: Sample, spread: Spread = starmap) -> Selected:
    """Take a first look at every candidate, search the most promising in full, and fit the best."""
    contest = _Contest(plan, sample, spread)
    looks = contest.first_looks() if len(plan.candidates) > 1 else []
    finalists = _best_of_each_learner(looks)[:_FINALISTS] if looks else list(plan.candidates[:1])
    searched = _ranked([contest.trial(candidate, searched=True) for candidate in finalists])
    for winner in searched:
        recipe, form = winner.candidate.recipe, winner.candidate.form
        rows = sample.at_most(recipe.most_rows, plan.seed)
        try:
            fit = recipe.fit(form.apply(rows, winner.gain), winner.choice.settings, plan.seed, plan.flash)
        except TooLargeError as error:
            contest.too_large[recipe.name] = error
            continue
        trials = [*searched, *(look for look in looks if look.candidate not in finalists)]
        trials = [
            trial
            for trial in trials
            if trial is winner or trial.candidate.recipe.name not in contest.too_large
        ]
        return Selected(
            form.wrap(fit.estimator, rows),
            winner.candidate,
            fit.settings,
            len(rows),
            tuple(trial.entry for trial in trials if trial.entry and looks),
            fit.convergence or winner.choice.convergence,
            next((trial.choice.flash_curve for trial in searched if trial.choice.flash_curve), ()),
            tuple(contest.too_large),
        )
    name, smallest = min(contest.too_large.items(), key=lambda item: item[1].args)
    raise ShearcastError(f"Cannot fit {plan.heading} with {name}: {smallest}. Raise --flash.")


class _Contest:
    """All candidates meet the same rows in the same folds, and are compared in the target's unit."""

    def __init__(self, plan: Plan, sample: Sample, spread: Spread) -> None:
        self.plan, self.spread, self.all_rows = plan, spread, len(sample)
        self.sample = sample.at_most(MOST_SEARCH_ROWS, plan.seed)
        self.folds = assign_folds(self.sample.groups, plan.folds, np.random.default_rng([plan.seed, 1]))
        self.too_large: dict[str, TooLargeError] = {}

    def first_looks(self) -> list[_Trial]:
        return _ranked([self.trial(candidate, searched=False) for candidate in self.plan.candidates])

    def trial(self, candidate: Candidate, searched: bool) -> _Trial | None:
        recipe, form, plan = candidate.recipe, candidate.form, self.plan
        options = candidate.options if searched else candidate.first_look
        final_rows = min(self.all_rows, recipe.most_rows)
        task = Task(
            form.apply(self.sample), self.folds, options, plan.seed, plan.flash, final_rows, self.spread
        )
        try:
            choice = recipe.search(task)
            if len(plan.candidates) == 1 and not form.log_target:
                return _Trial(candidate, choice)  # nothing to compare with, and no gain to find
            predictions: Array = (
                recipe.cross_predict(task, choice.settings)
                if choice.predictions is None
                else choice.predictions
            )
        except TooLargeError as error:
            self.too_large[recipe.name] = error
            return None
        y = self.sample.y
        predictions, gain = form.restore(predictions, y)
        entry = Entry(
            recipe.name, form.name, float(rmse(y, predictions)), float(r2(y, predictions)), searched
        )
        return _Trial(candidate, choice, gain, entry)


def _ranked(trials: list[_Trial | None]) -> list[_Trial]:
    return sorted(filter(None, trials), key=lambda trial: trial.error)


def _best_of_each_learner(ranked: list[_Trial]) -> list[Candidate]:
    best: dict[str, Candidate] = {}
    for trial in ranked:
        best.setdefault(trial.candidate.recipe.learner, trial.candidate)
    return list(best.values())
