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
_FINALISTS = 2
_STANDARD_ERRORS = 1.5
_LARGEST_HANDICAP = 1.1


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
    choice: Choice
    predictions: Array
    """Out of fold, in the target's unit."""
    gain: float
    searched: bool


def select(plan: Plan, sample: Sample, spread: Spread = starmap) -> Selected:
    """Take a first look at every candidate, search the most promising in full, and fit the winner."""
    contest = _Contest(plan, sample, spread)
    if len(plan.candidates) > 1:
        for candidate in plan.candidates:
            contest.enter(candidate, searched=False)
    for candidate in contest.finalists():
        contest.enter(candidate, searched=True)
    while contest.trials:
        winner = contest.winner()
        if not contest.trials[winner].searched:
            contest.enter(winner, searched=True)
        try:
            return contest.deliver(winner, sample)
        except TooLargeError as error:
            contest.withdraw(winner, error)
    name, smallest = min(contest.too_large.items(), key=lambda item: item[1].args)
    raise ShearcastError(f"Cannot fit {plan.heading} with {name}: {smallest}. Raise --flash.")


class _Contest:
    """All candidates meet the same rows in the same folds, and are compared in the target's unit."""

    def __init__(self, plan: Plan, sample: Sample, spread: Spread) -> None:
        self.plan, self.spread, self.all_rows = plan, spread, len(sample)
        self.sample = sample.at_most(MOST_SEARCH_ROWS, plan.seed)
        self.folds = assign_folds(self.sample.groups, plan.folds, np.random.default_rng([plan.seed, 1]))
        self.trials: dict[Candidate, _Trial] = {}
        self.too_large: dict[str, TooLargeError] = {}

    def enter(self, candidate: Candidate, searched: bool) -> None:
        try:
            self.trials[candidate] = self._trial(candidate, searched)
        except TooLargeError as error:
            self.withdraw(candidate, error)

    def withdraw(self, candidate: Candidate, error: TooLargeError) -> None:
        self.trials.pop(candidate, None)
        self.too_large[candidate.recipe.name] = error

    def finalists(self) -> list[Candidate]:
        """The best candidate of each of the best few learners."""
        best: dict[str, Candidate] = {}
        for candidate in self._ranked() or self.plan.candidates[:1]:
            best.setdefault(candidate.recipe.learner, candidate)
        return list(best.values())[:_FINALISTS]

    def winner(self) -> Candidate:
        """The candidate with the least error, unless a power law is as good to within the noise.

        On a noisy table the least of thirty errors is mostly luck. The log-log line, which is the usual
        form of a soil correlation, then tends to do better on a new site.
        """
        best, *others = self._ranked()
        least, sizes = self._squared_errors(best), np.bincount(self.sample.groups)
        for line in (c for c in others if (c.recipe.name, c.form.name) == ("plsr", "log-log")):
            excess = self._squared_errors(line) - least
            standard_error = np.linalg.norm(excess - sizes * excess.sum() / sizes.sum())
            if excess.sum() <= min(
                _STANDARD_ERRORS * standard_error, (_LARGEST_HANDICAP**2 - 1) * least.sum()
            ):
                return line
        return best

    def deliver(self, winner: Candidate, sample: Sample) -> Selected:
        if winner not in self.trials:
            raise self.too_large[winner.recipe.name]
        recipe, form, plan, trial = winner.recipe, winner.form, self.plan, self.trials[winner]
        rows = sample.at_most(recipe.most_rows, plan.seed)
        fit = recipe.fit(form.apply(rows, trial.gain), trial.choice.settings, plan.seed, plan.flash)
        order = dict.fromkeys([winner, *self._ranked()]) if len(plan.candidates) > 1 else {}
        remaining = {candidate.recipe.name for candidate in self.trials}
        return Selected(
            estimator=form.wrap(fit.estimator, rows),
            candidate=winner,
            settings=fit.settings,
            rows=len(rows),
            leaderboard=tuple(map(self._entry, order)),
            convergence=fit.convergence or trial.choice.convergence,
            flash_curve=trial.choice.flash_curve,
            too_large=tuple(name for name in self.too_large if name not in remaining),
        )

    def _trial(self, candidate: Candidate, searched: bool) -> _Trial:
        recipe, form, plan = candidate.recipe, candidate.form, self.plan
        for other, trial in self.trials.items():
            # Before any search, a salp swarm and a random search are the same XGBoost.
            twin = (other.recipe.learner, other.form) == (recipe.learner, form)
            if twin and not searched and recipe.searches_settings_only:
                return trial
        options = candidate.options if searched else candidate.first_look
        final_rows = min(self.all_rows, recipe.most_rows)
        sample = form.apply(self.sample)
        task = Task(sample, self.folds, options, plan.seed, plan.flash, final_rows, self.spread)
        choice = recipe.search(task)
        predictions = choice.predictions
        if predictions is None:
            # A lone candidate with a plain target has no rival to be compared with, and no gain to find.
            needed = len(plan.candidates) > 1 or form.log_target
            predictions = recipe.cross_predict(task, choice.settings) if needed else sample.y
        return _Trial(choice, *form.restore(predictions, self.sample.y), searched)

    def _squared_errors(self, candidate: Candidate) -> Array:
        """Summed for each group."""
        return np.bincount(self.sample.groups, (self.sample.y - self.trials[candidate].predictions) ** 2)

    def _ranked(self) -> list[Candidate]:
        return sorted(self.trials, key=lambda candidate: self._squared_errors(candidate).sum())

    def _entry(self, candidate: Candidate) -> Entry:
        trial = self.trials[candidate]
        error, score = (float(metric(self.sample.y, trial.predictions)) for metric in (rmse, r2))
        return Entry(candidate.recipe.name, candidate.form.name, error, score, trial.searched)
