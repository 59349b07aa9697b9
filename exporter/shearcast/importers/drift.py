"""XGBoost adds its trees in float32, which drops the tiny leaves of late trees. An exact sum keeps them."""

from dataclasses import replace

import numpy as np

from shearcast.model import Forest, Model, Probes

_WORTH_MENDING = 0.2  # as a share of the tolerance


def without_drift(model: Model, training: Probes) -> Model:
    """The model with its leaves rounded as a float32 sum rounds them, where that brings it closer."""

    def worst(candidate: Model) -> float:
        return float(candidate.error_share(candidate.evaluate(training.rows).values, training.answers).max())

    if "xgboost" not in model.provenance["libraries"] or (error := worst(model)) < _WORTH_MENDING:
        return model
    largest = np.abs(model.trace(training.rows)).max(axis=0)
    steps = []
    for step, writes in model.wiring():
        if isinstance(step.stage, Forest):
            # The rows with the largest sums lose most, and lose it in steps of this size.
            unit = float(np.spacing(np.float32(largest[writes.start])))
            step = replace(step, stage=replace(step.stage, value=np.round(step.stage.value / unit) * unit))
        steps.append(step)
    rounded = replace(model, steps=tuple(steps))
    return rounded if worst(rounded) < error else model
