"""A whole training run: nested cross-validation to measure the method, then one last fit to deliver."""

from dataclasses import replace
from itertools import starmap

import numpy as np
from joblib import cpu_count

from shearcast.conversion import convert
from shearcast.model import Array
from shearcast.progress import Progress, silent
from shearcast.tables import Dataset
from shearcast.training import card, checks, evidence
from shearcast.training.metrics import all_metrics
from shearcast.training.plan import Plan, make_plans
from shearcast.training.recipes.base import Sample
from shearcast.training.result import OutputTraining, Training
from shearcast.training.selection import Selected, select
from shearcast.training.settings import Settings
from shearcast.training.splits import assign_folds, fold_rows
from shearcast.training.workers import Spread, spread, workers

_MOST_DEFAULT_JOBS = 3  # each takes about 300 MiB
_WILDEST = 1e30  # a log target can overflow on a mistyped row, and the scores must stay finite


def train(dataset: Dataset, settings: Settings | None = None, progress: Progress = silent) -> Training:
    """Choose, measure and fit a model for each of the dataset's targets.

    The whole choice of recipe and settings is repeated without each fold, and only then shown that fold.
    """
    settings = settings or Settings()
    notes = list(dataset.notes)
    dataset = checks.usable(dataset, notes)
    plans = make_plans(dataset, settings, notes)
    notes += [*checks.far_out_values(dataset), *checks.telltale_inputs(dataset)]
    groups, kept_together = checks.row_groups(dataset, notes)
    folds = assign_folds(groups, plans[0].folds, np.random.default_rng(settings.seed))
    method = f"{folds.max() + 1} folds {kept_together}"

    X, Y = (np.ascontiguousarray(table, dtype=float) for table in (dataset.inputs, dataset.targets))
    samples = [Sample(X, y.copy(), groups) for y in Y.T]
    with workers(_jobs(settings, plans), settings.scheduler):
        selected, held_out = _select_all(plans, samples, folds, settings, progress)
        estimators = [choice.estimator for choice in selected]
        model = convert(estimators, X, inputs=list(dataset.inputs), outputs=list(dataset.targets))

    columns, outputs, bounds = [], [], []
    for index, (plan, choice) in enumerate(zip(plans, selected, strict=True)):
        y, predicted, by_ratio = Y[:, index], held_out[:, index], choice.candidate.form.log_target
        accuracy = evidence.accuracy(y, predicted, folds, groups, method)
        interval = evidence.conformal_interval(y, predicted, groups, by_ratio)
        columns.append(replace(model.outputs[index], accuracy=accuracy, interval=interval))
        bounds.append(evidence.held_out_bounds(y, predicted, folds, groups, by_ratio))
        outputs.append(_summary(plan, choice, y, predicted, bounds[-1]))
        notes += card.selection_notes(plan, choice, len(y))
        notes += card.accuracy_notes(plan.heading, accuracy, X, y, predicted)
    provenance = model.provenance | card.provenance(outputs, selected, settings, len(X))
    model = replace(model, outputs=tuple(columns), provenance=provenance)
    lower, upper = np.transpose(bounds, (1, 2, 0))
    distinct_notes = tuple(dict.fromkeys(notes))
    return Training(model, dataset, settings, folds, held_out, lower, upper, tuple(outputs), distinct_notes)


def _jobs(settings: Settings, plans: list[Plan]) -> int:
    if settings.jobs is not None:
        return settings.jobs
    # A worker takes seconds to start, which is as long as one quick recipe takes.
    long = settings.effort == "paper" or any(len(plan.candidates) > 4 for plan in plans)
    return min(cpu_count(), _MOST_DEFAULT_JOBS) if long else 1


def _select_all(
    plans: list[Plan], samples: list[Sample], folds: Array, settings: Settings, progress: Progress
) -> tuple[list[Selected], Array]:
    """Each output's model, and [rows, outputs] of held-out predictions."""
    # Quick searches are too short to divide, so they run side by side. A paper's is shared out.
    outer: Spread = starmap if settings.effort == "paper" else spread
    inner: Spread = spread if settings.effort == "paper" else starmap
    tests = [None, *(test for _, test in fold_rows(folds))]
    calls = [
        (plan, sample, test, inner) for plan, sample in zip(plans, samples, strict=True) for test in tests
    ]
    activity = f"Training {', '.join(plan.heading for plan in plans)}"
    progress(activity, 0.0)
    selected: list[Selected] = []
    held_out = np.empty((len(folds), len(plans)))
    for index, result in enumerate(outer(_select_or_test, calls)):
        if (test := calls[index][2]) is None:
            selected.append(result)
        else:
            held_out[test, len(selected) - 1] = result
        progress(activity, (index + 1) / len(calls))
    return selected, held_out


def _select_or_test(plan: Plan, sample: Sample, test: Array | None, inner: Spread) -> Selected | Array:
    if test is None:
        return select(plan, sample, inner)
    others = sample.take(np.delete(np.arange(len(sample)), test))
    estimator = select(plan, others, inner).estimator
    with np.errstate(over="ignore"):
        return estimator.predict(sample.X[test]).clip(-_WILDEST, _WILDEST)


def _summary(
    plan: Plan, choice: Selected, measured: Array, predicted: Array, bounds: Array
) -> OutputTraining:
    return OutputTraining(
        heading=plan.heading,
        recipe=choice.candidate.recipe.name,
        form=choice.candidate.form.name,
        chosen=choice.settings,
        leaderboard=choice.leaderboard,
        convergence=choice.convergence,
        flash_curve=choice.flash_curve,
        flash_budget=plan.flash,
        metrics=all_metrics(measured, predicted),
        coverage=float(np.mean((bounds[0] <= measured) & (measured <= bounds[1]))),
    )
