"""scikit-learn's estimators that hold other estimators."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.compose import ColumnTransformer, TransformedTargetRegressor
from sklearn.ensemble import VotingRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection._search import BaseSearchCV
from sklearn.multioutput import MultiOutputRegressor
from sklearn.pipeline import Pipeline

from shearcast.importers import tracing
from shearcast.importers.signals import Signals, affine, through, unbiased


def final_regressors(estimator: Any) -> list[Any]:
    """The estimators inside this one that do the predicting."""
    if isinstance(estimator, FrozenEstimator):
        members = [estimator.estimator]
    elif isinstance(estimator, Pipeline):
        members = [estimator[-1]]
    elif isinstance(estimator, TransformedTargetRegressor):
        members = [estimator.regressor_]
    elif isinstance(estimator, VotingRegressor | MultiOutputRegressor):
        members = estimator.estimators_
    elif hasattr(estimator, "best_estimator_"):
        members = [estimator.best_estimator_]
    else:
        return [estimator]
    return [final for member in members for final in final_regressors(member)]


def first_step(estimator: Any) -> Any:
    """The estimator inside this one that knows the names and number of its columns."""
    if isinstance(estimator, Pipeline):
        steps = [step for _, step in estimator.steps if step not in (None, "passthrough")]
        return first_step(steps[0]) if steps else estimator
    inner = getattr(estimator, "best_estimator_", getattr(estimator, "regressor_", None))
    return estimator if inner is None else first_step(inner)


@tracing.regressor.register(Pipeline)
def _pipeline(pipeline: Pipeline, signals: Signals) -> Signals:
    for _, step in pipeline.steps[:-1]:
        signals = tracing.transform(step, signals)
    return tracing.predict(pipeline[-1], signals)


@tracing.transformer.register(Pipeline)
def _inner_pipeline(pipeline: Pipeline, signals: Signals) -> Signals:
    for _, step in pipeline.steps:
        signals = tracing.transform(step, signals)
    return signals


@tracing.target_transformer.register(Pipeline)
def _target_pipeline(pipeline: Pipeline, signals: Signals) -> Signals:
    for _, step in reversed(pipeline.steps):
        signals = tracing.inverse_transform(step, signals)
    return signals


@tracing.transformer.register(ColumnTransformer)
def _columns(columns: ColumnTransformer, signals: Signals) -> Signals:
    results: Signals = []
    for name, step, _ in columns.transformers_:
        chosen = [signals[index] for index in columns._transformer_to_input_indices[name]]
        if step != "drop" and chosen:
            part = tracing.transform(step, chosen)
            if name in (columns.transformer_weights or {}):
                weight = affine(columns.transformer_weights[name], 0.0)
                part = [signal.then(weight) for signal in part]
            results += part
    return [replace(signal, sparse=bool(columns.sparse_output_)) for signal in results]


@tracing.regressor.register(TransformedTargetRegressor)
def _transformed_target(estimator: TransformedTargetRegressor, signals: Signals) -> Signals:
    return tracing.inverse_transform(estimator.transformer_, tracing.predict(estimator.regressor_, signals))


@tracing.regressor.register(MultiOutputRegressor)
def _side_by_side(estimator: Any, signals: Signals) -> Signals:
    return [output for member in estimator.estimators_ for output in tracing.predict(member, signals)]


@tracing.regressor.register(VotingRegressor)
def _vote(vote: VotingRegressor, signals: Signals) -> Signals:
    given = np.ones(len(vote.estimators)) if vote.weights is None else np.array(vote.weights, dtype=float)
    weights = given[[member != "drop" for _, member in vote.estimators]]
    return through(_side_by_side(vote, signals), unbiased(weights[:, None] / weights.sum()))


@tracing.regressor.register(BaseSearchCV)
def _search_without_a_winner(search: Any, signals: Signals) -> Signals:
    tracing.refuse(f"a {type(search).__name__} with refit=False, which keeps no model")


@tracing.regressor.register(FrozenEstimator)
def _frozen_regressor(frozen: FrozenEstimator, signals: Signals) -> Signals:
    return tracing.predict(frozen.estimator, signals)


@tracing.transformer.register(FrozenEstimator)
def _frozen_transformer(frozen: FrozenEstimator, signals: Signals) -> Signals:
    return tracing.transform(frozen.estimator, signals)
