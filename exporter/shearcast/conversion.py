"""A fitted estimator or a model file to a Model that has been checked against it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from shearcast.conformance import probes
from shearcast.errors import DisagreementError, ShearcastError
from shearcast.files import PathLike
from shearcast.importers import saved
from shearcast.importers.description import provenance_of
from shearcast.importers.drift import without_drift
from shearcast.importers.features import new_source, settle
from shearcast.importers.headings import input_headings, output_headings
from shearcast.importers.lowering import lower
from shearcast.importers.original import (
    Original,
    as_table,
    columns_wanted,
    is_booster,
    refuse_likely_sentinels,
    with_estimator_interface,
)
from shearcast.importers.signals import upstream
from shearcast.importers.weights import PublishedNetwork
from shearcast.model import Array, Model, Output, Probes, Status, split_unit
from shearcast.model.numbers import FLOAT32, SPREADSHEET

RowSupplier = Callable[[list[str] | None, int, list[str]], pd.DataFrame]
"""Given the inputs' names if the file has them, their number, and the names of the categorical ones."""

_TRAINING_PROBES = 2000
_ROUNDING_AT_MOST = 20  # tolerances; a wrong branch misses by far more


def open_model(
    path: PathLike,
    *,
    rows: RowSupplier | None = None,
    allow_pickle: bool = False,
    outputs: Sequence[str] | None = None,
    missing: float | None = None,
) -> Model:
    """Open a model.json, a weight file, a saved XGBoost or LightGBM model, a skops file or a pickle.

    All but the first two need their training rows. `outputs` and `missing` are as for `convert`.
    """
    found = saved.read(Path(path), allow_pickle=allow_pickle)
    if isinstance(found, Model):
        if outputs or missing is not None:
            raise ShearcastError(
                f"{path} is a finished model, so --predicts and --missing do not apply to it."
            )
        return found
    if isinstance(found, PublishedNetwork):
        names = [column.heading for column in found.inputs]
        table = found.rows(rows(names, len(names), []) if rows else None)
        return convert(found, table, outputs=outputs or [c.heading for c in found.outputs], missing=missing)
    wanted = columns_wanted(with_estimator_interface(found, missing))
    if rows is None:
        raise ShearcastError(f"{path} does not hold its inputs' ranges. Give its training table with --data.")
    return convert(found, rows(*wanted), outputs=outputs or None, missing=missing)


@np.errstate(all="ignore")  # probes go to extremes on purpose, whatever the caller has numpy do about it
def convert(
    estimator: Any,
    X: Any,
    *,
    inputs: Sequence[str] | None = None,
    outputs: Sequence[str] | None = None,
    missing: float | None = None,
) -> Model:
    """Turn a fitted regressor, or a list of them side by side, into a Model that gives the same answers.

    X holds the training rows, as an array or a DataFrame, whose columns are matched by name. They set the
    ranges, and are never stored. `inputs` and `outputs` are headings such as "w [%]". `missing` is the value
    that marked a gap for an XGBoost Booster, which does not record it.
    """
    estimators = list(estimator) if isinstance(estimator, list | tuple) else [estimator]
    if not estimators:
        raise ShearcastError("The list of estimators is empty.")
    table = as_table(X)
    named = list(table.columns) != list(range(table.shape[1]))
    own_headings = [str(name) for name in table.columns] if named else None
    originals = [
        Original.on(with_estimator_interface(each, missing), table.shape[1], own_headings, issparse(X))
        for each in estimators
    ]
    # Everything about a column is kept under its position in the table.
    headings = input_headings(originals, own_headings, inputs)
    cells = {p: table.iloc[:, p] for p in headings}
    if missing is None and any(is_booster(each, "xgboost") for each in estimators):
        refuse_likely_sentinels(cells, headings)

    sources = {p: new_source(split_unit(headings[p])[0], cells[p]) for p in headings}
    results = [result for original in originals for result in original.traced(sources)]
    signals = upstream(results)[1]
    uses = {p: [signal for signal in signals if signal.origin is sources[p]] for p in sources}
    # A column that the estimator drops is no input, unless positions are all that identify the others.
    features = {
        p: settle(sources[p], headings[p], cells[p], uses[p]) for p in sources if uses[p] or not named
    }
    steps, numbers = lower(results, {sources[p]: feature for p, feature in features.items()})

    def ask(rows: Array) -> Array:
        columns = {p: features[p].for_estimator(values) for p, values in zip(features, rows.T, strict=True)}
        dropped = {p: cells[p].array[np.arange(len(rows)) % len(table)] for p in cells if p not in features}
        return np.hstack([original.predict(columns | dropped) for original in originals])

    training_rows = np.column_stack([feature.values for feature in features.values()])
    answers = ask(training_rows)
    model = Model(
        inputs=tuple(feature.input for feature in features.values()),
        outputs=_outputs(output_headings(outputs, len(results)), answers),
        steps=steps,
        results=numbers,
        provenance=provenance_of([original.estimator for original in originals], steps),
    )
    return _checked(model, ask, Probes(training_rows, answers))


def _outputs(headings: list[str], answers: Array) -> tuple[Output, ...]:
    if answers.shape[1] != len(headings):
        raise DisagreementError(f"The estimator gives {answers.shape[1]} outputs, not {len(headings)}.")
    for row in np.flatnonzero(~np.isfinite(answers).all(axis=1))[:1]:
        raise ShearcastError(f"The estimator predicts {answers[row]} for row {row} of its training rows.")
    return tuple(
        Output(name=name, unit=unit, magnitude=float(np.abs(values).max()))
        for (name, unit), values in zip(map(split_unit, headings), answers.T, strict=True)
    )


def _checked(model: Model, ask: Callable[[Array], Array], training: Probes) -> Model:
    """The model with its probes, once it agrees with the estimator on all of them."""

    def answered(rows: Array) -> Probes:
        rows = rows[model.input_status(rows).max(axis=1) != Status.REFUSED]
        return _agreed(model, rows, ask(rows))

    chosen = np.sort(np.random.default_rng(0).permutation(len(training.rows))[:_TRAINING_PROBES])
    sample = training.rows[chosen]
    model = without_drift(model, Probes(sample, training.answers[chosen]))
    _agreed(model, training.rows, training.answers)
    variants = [sample]
    for rounded in (FLOAT32.nearest(sample), SPREADSHEET.nearest(sample)):
        variants.append(rounded[((rounded != sample) & ~np.isnan(sample)).any(axis=1)])
    generated = probes.generate(model, training.rows)
    return replace(model, probes=answered(generated), training_probes=answered(np.vstack(variants)))


def _agreed(model: Model, rows: Array, answers: Array) -> Probes:
    values = model.evaluate(rows).values
    shares = model.error_share(values, answers)
    if (shares <= 1).all():
        return Probes(rows, answers)
    row, output = np.unravel_index(shares.argmax(), shares.shape)
    cells = ", ".join(f"{c.name}={v!r}" for c, v in zip(model.inputs, rows[row].tolist(), strict=True))
    cause = "The usual causes are a subclass with its own predict, and a library that predicts in a new way."
    if "xgboost" in model.provenance["libraries"] and shares.max() < _ROUNDING_AT_MOST:
        cause = "XGBoost's own float32 rounding is past the tolerance: lower n_estimators, or stop early."
    raise DisagreementError(
        f"The converted model does not agree with the original ({model.provenance['description']}) "
        f"on {(shares > 1).any(axis=1).sum():,} of {len(shares):,} rows. For {cells} the original gives "
        f"{model.outputs[output].name} = {answers[row, output]:.9g} and the conversion "
        f"{values[row, output]:.9g}. {cause}"
    )
