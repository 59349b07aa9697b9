"""A fitted estimator or a model file to a Model that has been checked against it."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from shearcast.conformance import probes
from shearcast.errors import DisagreementError, ShearcastError
from shearcast.importers import tracing
from shearcast.importers.composites import final_regressors
from shearcast.importers.features import Feature, new_source, settle
from shearcast.importers.lowering import lower
from shearcast.importers.original import Original, as_table, is_booster, with_estimator_interface
from shearcast.importers.regressors import keeps_training_rows
from shearcast.importers.signals import Signal, upstream
from shearcast.model import Array, Forest, Kernel, Model, Output, Probes, Status, split_unit
from shearcast.model.numbers import FLOAT32, SPREADSHEET

_TRAINING_PROBES = 2000
_USUAL_SENTINELS = (-999, -9999, -99999)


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
    table = as_table(X)
    named = hasattr(X, "columns") and not all(isinstance(name, int) for name in table.columns)
    headings = [str(name) for name in table.columns] if named else None
    originals = [
        Original.on(with_estimator_interface(each, missing), table.shape[1], headings) for each in estimators
    ]
    heading_at = _input_headings(originals, headings, inputs)
    cells = {position: table.iloc[:, position] for position in heading_at}
    if missing is None and any(is_booster(each, "xgboost") for each in estimators):
        _refuse_likely_sentinels(cells, heading_at)

    sources = {p: new_source(split_unit(heading_at[p])[0], cells[p]) for p in heading_at}
    results = [
        result
        for original in originals
        for result in tracing.predict(original.estimator, [Signal(sources[p]) for p in original.positions])
    ]
    signals = upstream(results)[1]
    uses = {p: [signal for signal in signals if signal.origin is sources[p]] for p in sources}
    features = {p: settle(sources[p], heading_at[p], cells[p], uses[p]) for p in sources}
    # A column that the estimator drops is no input, unless its position is all that identifies the others.
    kept = [p for p in sources if uses[p] or not named]
    steps, numbers = lower(results, {sources[p]: features[p] for p in kept})

    def ask(rows: Array) -> Array:
        return _answers(originals, features, dict(zip(kept, rows.T, strict=True)))

    training_rows = np.column_stack([features[p].values for p in kept])
    answers = _training_answers(ask, training_rows, len(results))
    model = Model(
        inputs=tuple(features[p].input for p in kept),
        outputs=_outputs(outputs, np.abs(answers).max(axis=0)),
        steps=steps,
        results=numbers,
    )
    model = replace(model, provenance=_provenance(model, [original.estimator for original in originals]))
    return _checked(model, ask, Probes(training_rows, answers))


def _input_headings(
    originals: list[Original], headings: list[str] | None, given: Sequence[str] | None
) -> dict[int, str]:
    """The heading of each column that is read, by its position in the table, in the estimators' order."""
    found: dict[int, str] = {}
    for original in originals:
        for index, position in enumerate(original.positions):
            own = original.names[index] if original.names else f"x{position}"
            has_unit = original.names and split_unit(own)[1]
            found.setdefault(position, headings[position] if headings and not has_unit else own)
    if given is None:
        return found
    given = _headings("inputs", given, len(found))
    by_name = {split_unit(heading)[0]: heading for heading in given}
    names = [split_unit(heading)[0] for heading in found.values()]
    if set(by_name) == set(names):
        given = [by_name[name] for name in names]
    for name, heading in zip(names, given, strict=True):
        if name in by_name and by_name[name] != heading:
            raise ShearcastError(f"`inputs` must follow the model's order, which is: {', '.join(names)}.")
    return dict(zip(found, given, strict=True))


def _headings(kind: str, given: Sequence[str], count: int) -> list[str]:
    headings = [given] if isinstance(given, str) else [str(heading) for heading in given]
    if len(headings) != count:
        raise ShearcastError(f"The model has {count} {kind}, but {len(headings)} names were given for them.")
    return headings


def _outputs(given: Sequence[str] | None, magnitudes: Array) -> tuple[Output, ...]:
    count = len(magnitudes)
    default = ["y"] if count == 1 else [f"y{index}" for index in range(count)]
    columns = map(split_unit, default if given is None else _headings("outputs", given, count))
    return tuple(
        Output(name=name, unit=unit, magnitude=float(magnitude))
        for (name, unit), magnitude in zip(columns, magnitudes, strict=True)
    )


def _refuse_likely_sentinels(cells: dict[int, pd.Series], headings: dict[int, str]) -> None:
    for position, column in cells.items():
        for value in column[column.isin(_USUAL_SENTINELS)].head(1):
            raise ShearcastError(
                f"Column {headings[position]!r} holds {value:g}, and an XGBoost Booster or file does not record "
                f"whether that marked a gap. Give missing={value:g} (--missing {value:g}) if it did, else nan."
            )


def _answers(originals: list[Original], features: dict[int, Feature], values: dict[int, Array]) -> Array:
    count = len(next(iter(values.values())))
    columns = {
        position: feature.for_estimator(values.get(position, np.resize(feature.values, count)))
        for position, feature in features.items()
    }
    return np.hstack([original.predict(columns) for original in originals])


def _training_answers(ask: Callable[[Array], Array], rows: Array, width: int) -> Array:
    answers = ask(rows)
    if answers.shape[1] != width:
        raise DisagreementError(f"The estimator gives {answers.shape[1]} outputs, but is built for {width}.")
    for row in np.flatnonzero(~np.isfinite(answers).all(axis=1))[:1]:
        raise ShearcastError(f"The estimator predicts {answers[row]} for row {row} of its training rows.")
    return answers


def _provenance(model: Model, estimators: list[Any]) -> dict[str, Any]:
    finals = [final for estimator in estimators for final in final_regressors(estimator)]
    finals = [getattr(final, "booster", final) if hasattr(final, "bare") else final for final in finals]
    stages = [step.stage for step in model.steps]
    counts = {
        "tree": sum(len(stage.roots) for stage in stages if isinstance(stage, Forest)),
        "support vector": sum(len(stage.vectors) for stage in stages if isinstance(stage, Kernel)),
    }
    names = " + ".join(dict.fromkeys(type(final).__name__ for final in finals))
    sizes = [f"{count:,} {what}{'s' * (count > 1)}" for what, count in counts.items() if count]
    packages = {kind.__module__.partition(".")[0] for final in finals for kind in type(final).__mro__}
    provenance: dict[str, Any] = {
        "description": ", ".join([names, *sizes]),
        "libraries": {
            name: sys.modules[package].__version__
            for package, name in [
                ("sklearn", "scikit-learn"),
                ("xgboost", "xgboost"),
                ("lightgbm", "lightgbm"),
            ]
            if package in packages
        },
    }
    if counts["support vector"] or any(map(keeps_training_rows, finals)):
        provenance["holds_training_rows"] = True
    return provenance


def _checked(model: Model, ask: Callable[[Array], Array], training: Probes) -> Model:
    """The model with its probes, once it agrees with the estimator on all of them."""

    def answered(rows: Array) -> Probes:
        rows = rows[model.input_status(rows).max(axis=1) != Status.REFUSED]
        answers = ask(rows)
        finite = np.isfinite(answers).all(axis=1)
        return _agreed(model, Probes(rows[finite], answers[finite]))

    _agreed(model, training)
    chosen = np.random.default_rng(0).permutation(len(training.rows))[:_TRAINING_PROBES]
    sample = training.rows[np.sort(chosen)]
    variants = [sample]
    for rounded in (FLOAT32.nearest(sample), SPREADSHEET.nearest(sample)):
        variants.append(rounded[((rounded != sample) & ~np.isnan(sample)).any(axis=1)])
    return replace(
        model,
        probes=answered(probes.generate(model, training.rows)),
        training_probes=answered(np.vstack(variants)),
    )


def _agreed(model: Model, expected: Probes) -> Probes:
    values = model.evaluate(expected.rows).values
    shares = model.error_share(values, expected.answers)
    if (shares <= 1).all():
        return expected
    row, output = np.unravel_index(shares.argmax(), shares.shape)
    cells = ", ".join(
        f"{c.name}={v!r}" for c, v in zip(model.inputs, expected.rows[row].tolist(), strict=True)
    )
    raise DisagreementError(
        f"The converted model does not agree with the original ({model.provenance['description']}) "
        f"on {(shares > 1).any(axis=1).sum():,} of {len(shares):,} rows. For {cells} the original gives "
        f"{model.outputs[output].name} = {expected.answers[row, output]:.9g} and the conversion "
        f"{values[row, output]:.9g}. The usual causes are a subclass with its own predict or transform, and "
        "a library release that predicts in a new way."
    )
