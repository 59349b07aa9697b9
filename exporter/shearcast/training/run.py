"""A whole training run: nested cross-validation to measure the method, then one last fit to deliver."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import starmap
from typing import Any

import numpy as np
from joblib import cpu_count

from shearcast.conversion import convert
from shearcast.model import Array, Output
from shearcast.progress import Progress, silent
from shearcast.tables import Dataset
from shearcast.training import checks, evidence
from shearcast.training.metrics import all_metrics
from shearcast.training.plan import Plan, make_plans
from shearcast.training.recipes.base import Sample
from shearcast.training.recipes.forest import MOST_ROWS_A_TREE, Forest
from shearcast.training.result import OutputTraining, Training
from shearcast.training.selection import MOST_SEARCH_ROWS, Selected, select
from shearcast.training.settings import Settings
from shearcast.training.splits import assign_folds, fold_rows
from shearcast.training.workers import Spread, spread, workers

_MOST_DEFAULT_JOBS = 3  # each takes about 300 MiB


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
        model = convert(
            [choice.estimator for choice in selected],
            X,
            inputs=list(dataset.inputs),
            outputs=list(dataset.targets),
        )

    columns: list[Output] = []
    outputs, bounds = [], []
    for column, plan, choice, y, predicted in zip(
        model.outputs, plans, selected, Y.T, held_out.T, strict=True
    ):
        by_ratio = choice.candidate.form.log_target
        accuracy = evidence.accuracy(y, predicted, folds, groups, method)
        columns.append(
            replace(column, accuracy=accuracy, interval=evidence.conformal_interval(y, predicted, by_ratio))
        )
        bounds.append(evidence.held_out_bounds(y, predicted, folds, by_ratio))
        coverage = float(np.mean((bounds[-1][0] <= y) & (y <= bounds[-1][1])))
        outputs.append(_summary(plan, choice, all_metrics(y, predicted), coverage))
        notes += _limits_met(plan, choice, len(y))
    provenance = model.provenance | _provenance(outputs, selected, settings, len(X))
    model = replace(model, outputs=tuple(columns), provenance=provenance)
    lower, upper = np.transpose(bounds, (1, 2, 0))
    return Training(
        model, dataset, settings, folds, held_out, lower, upper, tuple(outputs), tuple(dict.fromkeys(notes))
    )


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
    # Quick searches are too short to divide, so they run side by side. A paper's is divided among the workers.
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
    for done, ((_, _, test, _), result) in enumerate(
        zip(calls, outer(_select_or_test, calls), strict=True), 1
    ):
        if test is None:
            selected.append(result)
        else:
            held_out[test, len(selected) - 1] = result
        progress(activity, done / len(calls))
    return selected, held_out


def _select_or_test(plan: Plan, sample: Sample, test: Array | None, inner: Spread) -> Selected | Array:
    if test is None:
        return select(plan, sample, inner)
    others = sample.take(np.delete(np.arange(len(sample)), test))
    return select(plan, others, inner).estimator.predict(sample.X[test])


def _summary(plan: Plan, choice: Selected, metrics: dict[str, float], coverage: float) -> OutputTraining:
    return OutputTraining(
        heading=plan.heading,
        recipe=choice.candidate.recipe.name,
        form=choice.candidate.form.name,
        chosen=choice.settings,
        leaderboard=choice.leaderboard,
        convergence=choice.convergence,
        flash_curve=choice.flash_curve,
        flash_budget=plan.flash,
        metrics=metrics,
        coverage=coverage,
    )


def _limits_met(plan: Plan, choice: Selected, rows: int) -> Iterator[str]:
    recipe = choice.candidate.recipe
    if rows > MOST_SEARCH_ROWS:
        yield f"Settings were chosen on a random {MOST_SEARCH_ROWS:,} of the {rows:,} rows, to save time."
    if choice.rows < rows:
        yield f"{recipe.name} does not scale to {rows:,} rows, so {plan.heading} was fitted to a random {choice.rows:,}."
    if isinstance(recipe, Forest) and rows > MOST_ROWS_A_TREE:
        yield f"Each tree for {plan.heading} was grown on its own random {MOST_ROWS_A_TREE:,} rows."
    if choice.too_large:
        yield f"Left out {', '.join(choice.too_large)} for {plan.heading}: too large for {plan.flash:,} bytes of flash."


def _provenance(
    outputs: list[OutputTraining], selected: list[Selected], settings: Settings, rows: int
) -> dict[str, Any]:
    """The model's card. It says nothing of the rows, the sites, the file or the machine."""
    cards, phrases = {}, []
    for output, choice in zip(outputs, selected, strict=True):
        fitted = f"all {rows:,} rows" if choice.rows == rows else f"a random {choice.rows:,} of {rows:,} rows"
        form = "" if output.form == "plain" else f" ({output.form})"
        subject = f"{output.heading} by " if len(outputs) > 1 else ""
        phrases.append(f"{subject}{choice.candidate.recipe.title}{form}, refitted on {fitted} after testing")
        cards[output.heading] = {
            "recipe": output.recipe,
            "form": output.form,
            "settings": output.chosen,
            "refitted_on": fitted,
            "held_out": output.metrics | {"interval_coverage": output.coverage},
        }
    card = {
        "effort": settings.effort,
        "seed": settings.seed,
        "rows": rows,
        "flash": settings.flash,
        "outputs": cards,
    }
    given = {"name": settings.name, "cautions": list(settings.cautions)}
    return {"description": "; ".join(phrases), "training": card} | {
        key: value for key, value in given.items() if value
    }
